/* The guest's system calls. Most go straight to the kernel; the rest concern the engine. */
#ifndef BOUGH_ENGINE_SYSCALLS_H
#define BOUGH_ENGINE_SYSCALLS_H

#include "engine/thread.h"

struct system_call {
    struct thread *thread;
    long number;
    uint64_t arguments[6];
    uint32_t block_instructions; /* Of the block that it ends. */
};

/* The thread's pc is just past the instruction. */
void run_system_call(struct thread *thread, uint32_t block_instructions);

/* Each of these returns the guest's result, or CALL_NOT_STARTED if it did nothing. */
long pass_to_kernel(struct system_call *call);

/* syscall_memory.c */
long emulate_mmap(struct system_call *call);
long emulate_munmap(struct system_call *call);
long emulate_mprotect(struct system_call *call);
long emulate_mremap(struct system_call *call);
long emulate_madvise(struct system_call *call);
long emulate_shmat(struct system_call *call);
long emulate_shmdt(struct system_call *call);
long emulate_resource_limit(struct system_call *call);

/* syscall_clone.c */
long emulate_clone(struct system_call *call);
long emulate_exit(struct system_call *call);

/* syscall_exec.c */
long emulate_exec(struct system_call *call);

/* proc_self.c: /proc/self/exe names the engine, and /proc/self/mem can change any code. */
extern char guest_executable[PAGE];
bool names_own_executable(const char *path);
long call_with_path(struct system_call *call, int path_argument);
long emulate_open(struct system_call *call, int path_argument);
long emulate_readlink(struct system_call *call, int path_argument);

#endif
