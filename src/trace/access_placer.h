/* Puts a thread's loads and stores among its branches. The trace stores the two apart, with clocks
 * that agree only roughly. But the code up to each branch is straight, so its accesses are the next
 * ones whose pcs rise within it. */
#ifndef BOUGH_TRACE_ACCESS_PLACER_H
#define BOUGH_TRACE_ACCESS_PLACER_H

#include "trace/source.h"

struct access_placer *access_placer_open(const struct bough_reader *reader,
                                         struct bough_error *error);
/* As bough_pass_next, for a pass with every fact. */
bool access_placer_next(struct access_placer *placer, struct bough_pass *pass,
                        const struct bough_batch **batch, struct bough_error *error);
void access_placer_close(struct access_placer *placer);

#endif
