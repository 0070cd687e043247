/* Runs a second default model over the later windows of a sample, on a thread of its own, while the
 * caller is busy with the earlier ones. The result does not depend on the number of cores. */
#ifndef BOUGH_ANALYSIS_CAUSES_FORERUNNER_H
#define BOUGH_ANALYSIS_CAUSES_FORERUNNER_H

#include "analysis/miss_model.h"
#include "analysis/subject.h"
#include "base/task.h"

struct forerunner {
    struct subject subject; /* A copy, only to scan. */
    struct scan scan;
    struct miss_model *model;
    uint64_t first_chunk;
    struct task task;
    bool has_arrived;
    ARRAY(uint8_t) missed;
    ARRAY(uint64_t) misses; /* Events, counted from the first chunk's start. */
    uint64_t events, events_told;
    size_t misses_told;
};

/* Takes the scan's chunks from place `first` on. It must stay in place until it is freed. */
void forerunner_start(struct forerunner *ahead, const struct subject *subject,
                      const struct scan *scan, size_t first);
/* As a model's `run`, for the next events of those chunks. */
void forerunner_tell(struct forerunner *ahead, size_t count, uint8_t *missed);
/* It may be zeroed. */
void forerunner_free(struct forerunner *ahead);

#endif
