/* The guest's system calls. Most go straight to the kernel; the rest concern the engine. */
#ifndef BOUGH_ENGINE_SYSCALLS_H
#define BOUGH_ENGINE_SYSCALLS_H

#include "engine/thread.h"

struct system_call {
    struct thread *thread;
    long number;
    uint64_t arguments[6];
    uint32_t block_instructions; /* Of the block that it ends. */
    const struct call_rule *rule;
};

/* What to do about one call. */
struct call_rule {
    long (*run)(struct system_call *call);
    uint8_t argument; /* The index of its path or its mask. */
    bool has_folder;  /* Before its path. */
    /* Whether it follows a link at the end of that path, by the argument at index `flags`. */
    uint8_t flags;
    uint32_t follows_if, follows_unless;
};

/* syscall_table.c. NULL for a call that goes straight to the kernel. */
const struct call_rule *rule_for(long number);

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
long emulate_brk(struct system_call *call);
long emulate_personality(struct system_call *call);

/* syscall_limits.c */
long emulate_resource_limit(struct system_call *call);
/* Lets the kernel see the guest's own limits, for an exec without the engine; or hides them. */
void limits_expose(const struct thread *thread, bool exposed);

/* syscall_job.c */
long emulate_get_group(struct system_call *call);
long emulate_setpgid(struct system_call *call);
long emulate_setsid(struct system_call *call);
long emulate_kill(struct system_call *call);
long emulate_wait4(struct system_call *call);
long emulate_fcntl(struct system_call *call);
long emulate_call_on_id(struct system_call *call);
long emulate_terminal_group(struct system_call *call);

/* syscall_dispatch.c */
long emulate_user_dispatch(struct system_call *call);
/* Whether the guest wants SIGSYS in place of this call, which it then gets. */
bool dispatches_to_guest(const struct system_call *call);

/* seccomp.c */
extern bool filter_forbids_engines;
long emulate_seccomp(struct system_call *call);

/* syscall_clone.c */
long emulate_clone(struct system_call *call);
long emulate_exit(struct system_call *call);

/* syscall_exec.c */
long emulate_exec(struct system_call *call);
/* For the programs that this thread executes. Returns whether that was a change. */
bool set_random_addresses(bool are_random);

/* proc_self.c */
extern char guest_executable[PAGE];
void note_executable(int fd);
void note_executable_mapping(uint64_t start, uint64_t end);
/* A path that leads to the program's file now. */
const char *own_executable(void);
/* `path`; or the program's, which may be put in `buffer`, if it is a recorded process's exe link.
 */
const char *past_exe_link(int folder, const char *path, char buffer[PAGE]);
/* For when any code of that thread's process may be written. */
void expect_code_changes(uint32_t tid);
long call_with_path(struct system_call *call);
long emulate_open(struct system_call *call);
long emulate_readlink(struct system_call *call);

#endif
