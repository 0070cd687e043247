/* One pass over a trace, for any number of consumers. It decodes once and works out once each fact
 * that they need. It owns the choice of streams, spans, regions and sampling windows, and the
 * threads and the progress display.
 *
 *     struct pass pass = {.subject = subject};
 *     pass_add(&pass, (struct consumer){NEEDS_MISSES, take, .context = &state});
 *     bool done = pass_run(&pass, error);
 *     pass_free(&pass);
 */
#ifndef BOUGH_ANALYSIS_PASS_H
#define BOUGH_ANALYSIS_PASS_H

#include "analysis/stack/call_stack.h"
#include "analysis/subject.h"
#include "timing/back_end.h"

/* Beside enum bough_fact. */
enum consumer_need {
    NEEDS_MISSES = 1 << 8,
    NEEDS_STACK = 1 << 9,
    NEEDS_CYCLES = 1 << 10, /* Met only if the trace holds its code. It brings the misses too. */
    NEEDS_STALLS = 1 << 11,
    /* It can do with events of kinds that it did not ask for, as those with the needs above must.
     * Otherwise they are taken out for it. */
    TAKES_ANY_EVENTS = 1 << 12,
    /* See trace/steps.h. Only for a pass of one consumer, over a subject that is not cut. */
    TAKES_STEPS = 1 << 13,
    /* It takes any events and no places, never ends the pass, and touches only its own state, so it
       can run beside the others. */
    KEEPS_TO_ITSELF = 1 << 14,
};

/* A cache miss, in the code that leads up to an event. */
struct event_miss {
    uint32_t event;       /* Less a slice's first_event, its index there. */
    uint32_t instruction; /* Since the event before, from 0. */
    struct cache_outcome outcome;
};

/* Consecutive, selected events of one stream. The arrays have an item for each. */
struct slice {
    struct bough_batch batch;
    bool follows_gap;    /* The stream starts here, or the events before were not selected. */
    uint64_t resumes_at; /* Then, the pc at which its code begins; 0 if unknown. */
    const struct whereabouts *places; /* With NEEDS_STACK. */
    /* With NEEDS_MISSES, but NULL outside the windows: 1 for a misprediction, else 0. */
    const uint8_t *missed;
    /* With NEEDS_CYCLES, but NULL outside the timed windows. */
    const struct timed_event *timed;
    const struct event_time *times;
    const uint16_t *stalls; /* With those two and NEEDS_STALLS: an item for each instruction. */
    const struct cache_outcome
        *outcomes; /* Likewise, but with no need, in a trace that has them. */
    /* With NEEDS_CYCLES, everywhere in a trace that has them. They are in order. */
    const struct event_miss *cache_misses;
    size_t cache_miss_count, first_event;
};

/* As batch_slice. */
struct slice slice_part(const struct slice *slice, size_t first, size_t count);

struct consumer {
    unsigned needs; /* enum bough_fact and enum consumer_need */
    /* Returns false to end the pass early, which is no error. */
    bool (*take)(void *context, const struct slice *slice);
    /* These may be NULL. The first is for those who keep contexts; the second follows success. */
    void (*renumber)(void *context, const struct context_tree *old, const struct pruning *pruning);
    void (*finish)(void *context);
    void *context;
};

/* The last two are measured: their misses count. */
enum chunk_use { CHUNK_UNUSED, CHUNK_MEASURED, CHUNK_TIMED };

/* What a pass must ask for to number a chunk's events as `chunk_misses` does. */
enum { EVERY_EVENT = BOUGH_UNCONDITIONALS | BOUGH_MARKS };

struct pass {
    struct subject *subject;
    /* By chunk: enum chunk_use. NULL times everything. */
    const uint8_t *chunk_uses;
    /* By measured chunk: a bit for each event, set if it was missed. NULL runs the predictor. */
    uint64_t *const *chunk_misses;
    bool skips_unused;       /* The consumers can do without the events of the unused chunks. */
    bool skips_unused_stack; /* They need no places outside the measured chunks. */

    ARRAY(struct consumer) consumers;
    struct call_stack *stack; /* These are made if anything needs them. */
    struct front_end *front_end;
};

void pass_add(struct pass *pass, struct consumer consumer);
bool pass_run(struct pass *pass, struct bough_error *error);
void pass_free(struct pass *pass);

/* All three, for one consumer of everything. */
bool run_pass_for(struct subject *subject, struct consumer consumer, struct bough_error *error);

/* The selected streams' chunks, in the order of a pass. Free `items`. */
typedef ARRAY(uint64_t) chunk_list;
chunk_list list_chunks(const struct subject *subject);

#endif
