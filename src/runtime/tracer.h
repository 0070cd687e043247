/* Turns each thread's buffer of words into chunks of a native trace. One caller at a time. */
#ifndef BOUGH_RUNTIME_TRACER_H
#define BOUGH_RUNTIME_TRACER_H

#include "runtime/runtime.h"

#include <sys/types.h>

enum { TRACKED_CALLS = 4096 };

/* What the tracer keeps for a thread. */
struct traced_thread {
    struct buffer buffer;
    struct traced_thread *next;
    pid_t tid;

    uint32_t number; /* In the trace; 0 if it is not in this one yet. */
    uint32_t last_word, depth;
    uint64_t conditionals, instructions;
    /* The words that made the open calls. One buffer can move the top this far either way. */
    uint32_t calls[BUFFER_WORDS + 1 + TRACKED_CALLS + BUFFER_WORDS + 1];
};

void tracer_begin_thread(struct traced_thread *thread);
/* Leaves the buffer zeroed but marked full, so that nothing is added until its thread resets it. */
void tracer_drain(struct traced_thread *thread);
/* The same in two steps. The first returns the count, and touches only the buffer. */
size_t tracer_move_words(struct traced_thread *thread, uint32_t *words);
void tracer_write(struct traced_thread *thread, const uint32_t *words, size_t count);
void tracer_end_thread(struct traced_thread *thread);
/* Ends the trace, once its threads have ended. Any later word begins another. */
void tracer_finish(void);

/* For a forked child: these drop what belongs to the parent's trace. */
void tracer_forget_thread(struct traced_thread *thread);
void tracer_forget(void);

#endif
