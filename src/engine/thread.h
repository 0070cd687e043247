/* A guest thread's context. %gs points at it whenever the thread runs.
 *
 * In the code cache every register holds the guest's value but r11, which is the ring's cursor;
 * the guest's r11 stays in `registers`. In the engine all of them are in `registers`. The vector
 * registers and %fs are the guest's throughout. */
#ifndef BOUGH_ENGINE_THREAD_H
#define BOUGH_ENGINE_THREAD_H

#define THREAD_REGISTER(number) (8 * (number))
#define THREAD_FLAGS 128
#define THREAD_CURSOR 136
#define THREAD_SCRATCH 144
#define THREAD_GUEST_GS 152
#define THREAD_RESUME 160
#define THREAD_STACK_TOP 168
#define THREAD_SELF 176
#define THREAD_EXIT 184
#define THREAD_INTERRUPTED 188
#define THREAD_STACK_BOUND 192

#define FLAG_ZERO 0x40
#define FLAG_TRAP 0x100
#define FLAG_DIRECTION 0x400
#define FLAG_RESUME 0x10000
#define FLAG_ALIGNMENT_CHECK 0x40000
#define INITIAL_FLAGS 0x202
/* Those that a program may change by editing a context: AC, OF, DF, TF, SF, ZF, AF, PF and CF. */
#define EDITABLE_FLAGS 0x40dd5

#define USER_CODE_SEGMENT 0x33
#define USER_DATA_SEGMENT 0x2b

/* What interruptible_call returns if a signal came first. The kernel keeps this errno to itself. */
#define CALL_NOT_STARTED (-513)

#ifndef __ASSEMBLER__

#include "engine/system.h"

#include <signal.h>

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    REGISTER_COUNT
};

enum { SIGNAL_LIMIT = 65 };

/* As the kernel has it, which is not as the C library does. */
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

struct ring {
    uint32_t slot;
    uint8_t *view; /* The slot's memory mapped again, with guards, for translated code. */
    uint8_t *_Atomic segment;
    /* While the thread is not recorded, its cursor runs round `scratch`, which nobody reads. */
    _Atomic bool is_quiet;
    uint8_t *scratch, *parked_cursor;
};

/* Each combination has its own translations. */
enum mode {
    MODE_RECORDS = 1,
    MODE_WATCHES = 2, /* Indirect branches test the stack pointer against the thread's bound. */
    MODE_SEEKS = 4,   /* The entries of --within's functions lead to the engine. */
    MODES = 8,
};

/* A call of one of those functions, or a signal's handler inside one. It lasts while the stack
 * pointer is between the two. */
struct scope {
    uint64_t floor, top;
    bool is_handler;
};

enum { MAX_SCOPES = 8 };
enum arrival { ARRIVES_DIRECTLY, ARRIVES_INDIRECTLY, ARRIVES_FROM_HANDLER };

struct thread_steering {
    uint32_t switches, marker_count, period; /* As it last saw them. */
    uint8_t arrival, depth;
    bool is_toggled;
    bool is_seamless; /* Nothing but a handler has run since it was last recorded. */
    struct scope scopes[MAX_SCOPES];
};

struct thread_signals {
    uint64_t mask; /* The guest's. */
    /* While a call such as sigsuspend has swapped the mask, the one to go back to. */
    bool mask_is_temporary;
    uint64_t lasting_mask;
    _Atomic uint64_t pending; /* Taken from the kernel and not yet given to the guest. */
    stack_t alternate_stack;
    struct signal_action *actions; /* Shared as the kernel would share them. */
    siginfo_t pending_info[SIGNAL_LIMIT];
};

/* The arguments of PR_SET_SYSCALL_USER_DISPATCH. */
struct user_dispatch {
    uint64_t mode, start, size, selector;
};

/* How far a thread is on its way out of the engine. */
enum course { COURSE_TRANSLATED, COURSE_LEAVING, COURSE_WAITING, COURSE_NATIVE };

struct thread {
    uint64_t registers[REGISTER_COUNT];
    uint64_t flags;
    uint8_t *cursor;  /* In the ring's view, while r11 does not hold it. */
    uint64_t scratch; /* A register that one instruction's translation has borrowed. */
    uint64_t guest_gs;
    uint64_t resume;
    uint64_t stack_top;
    struct thread *self;
    uint32_t exit;                /* The one by which it left the cache. */
    _Atomic uint32_t interrupted; /* A signal waits for the next block's beginning. */
    uint64_t
        stack_bound; /* The complement of the highest stack pointer that is inside its scope. */

    /* Where the guest goes on, whenever the engine is entered afresh. */
    uint64_t pc;
    uint8_t variant, mode;
    uint64_t
        hot_checked_pc; /* Of code that it has found to be hot and that checks its source; or 0. */

    _Atomic bool in_cache;
    bool has_stepped; /* Under the trap flag, it has begun an instruction since it last resumed. */
    bool freed_by_parent; /* A vfork child. */
    bool is_debugged;     /* Its parent will expect the real program after an exec. */
    bool resets_handlers; /* As it starts. */
    _Atomic uint8_t course;
    bool leaves_last, was_woken;
    uint32_t tid;
    struct thread *next; /* In the address space; guarded by the engine's lock. */
    struct ring ring;
    struct thread_steering steering;
    void *exec_memory;
    struct user_dispatch dispatch;
    struct memory_limit *limits; /* The process's. */
    /* For a process in another's address space. */
    struct signal_action own_actions[SIGNAL_LIMIT];
    struct memory_limit own_limits[MEMORY_LIMITS];
    struct thread_signals signals;
};

enum { EXEC_MEMORY_SIZE = 17 << 20 };

extern struct thread *all_threads;

static inline struct thread *current_thread(void)
{
    struct thread *thread;
    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
    return thread;
}

/* Returns NULL if there is no memory for it. */
struct thread *thread_create(uint32_t ring_slot);
/* Makes the caller this thread. Signals must be blocked, or not yet handled. */
void thread_adopt(struct thread *thread);
/* For the process that owns the address space: its first thread may end before the others. */
void thread_own_limits(struct thread *thread, const struct memory_limit *limits);
stack_t thread_signal_stack(const struct thread *thread);
/* Frees a thread that no longer runs. */
void thread_destroy(struct thread *thread);
/* Frees the calling thread and ends it. Signals must be blocked. */
_Noreturn void thread_exit(struct thread *thread, long status);

#endif
#endif
