/* Turns each thread's buffer of words into chunks of a native trace. The caller holds the lock. */
#ifndef BOUGH_RUNTIME_TRACER_H
#define BOUGH_RUNTIME_TRACER_H

#include "runtime/runtime.h"

#include <sys/types.h>

enum { TRACKED_CALLS = 4096 };

/* What the tracer keeps for a thread. */
struct lane {
    struct buffer buffer;
    struct lane *next;
    pid_t tid;

    uint32_t thread; /* Its number in the trace; 0 if it is not in this one yet. */
    uint32_t last_word, depth;
    uint64_t conditionals, instructions;
    /* The words that made the open calls. One buffer can move the top this far either way. */
    uint32_t calls[BUFFER_WORDS + 1 + TRACKED_CALLS + BUFFER_WORDS + 1];
};

void tracer_begin_lane(struct lane *lane);
/* Leaves the buffer zeroed but marked full, so that nothing is added until its thread resets it. */
void tracer_drain(struct lane *lane);
void tracer_end_lane(struct lane *lane);
/* Ends the trace, once its lanes have ended. Any later word begins another. */
void tracer_finish(void);

/* For a forked child: these drop what belongs to the parent's trace. */
void tracer_forget_lane(struct lane *lane);
void tracer_forget(void);

#endif
