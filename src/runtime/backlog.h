/* Full buffers that wait for a thread of the runtime's own to trace them, so that the program need
 * not. While any waits, the tracer and the units are that thread's. The caller holds the lock. */
#ifndef BOUGH_RUNTIME_BACKLOG_H
#define BOUGH_RUNTIME_BACKLOG_H

#include "runtime/tracer.h"

/* Only where it is safe to make a thread. Does nothing if there is no core to spare. */
void backlog_start(void);
/* As tracer_drain, which it becomes once the backlog's thread has gone. */
void backlog_drain(struct traced_thread *thread);
/* Waits until nothing is left. */
void backlog_settle(void);
/* The same, and ends its thread for good. */
void backlog_stop(void);
/* For a forked child. */
void backlog_forget(void);

#endif
