/* HALT's own trace: a line for each event, with a number and a direction. */
#ifndef BOUGH_RUNTIME_MINIMAL_TRACE_H
#define BOUGH_RUNTIME_MINIMAL_TRACE_H

void minimal_trace_record(unsigned number, int condition);
void minimal_trace_call(void);
void minimal_trace_return(void);
void minimal_trace_flush(void);
void minimal_trace_finish(void);
/* Drops the lines that a forked child shares with its parent. */
void minimal_trace_forget(void);

#endif
