/* The part of the timing model that has a long memory: the decoded code, the target buffers and
 * the instruction caches. It turns batches into the events that back_end.h times. */
#ifndef BOUGH_TIMING_FRONT_END_H
#define BOUGH_TIMING_FRONT_END_H

#include "timing/operations.h"
#include "trace/code.h"

/* In place of a kind. A conditional move is never taken, and never missed. */
enum { SELECT = 0x10, SELECT_MOVES = 0x20, SELECT_WOULD_MISS = 0x40 };

struct timed_event {
    const struct timed_block *block; /* The code up to the event. Lasts as long as the front end. */
    uint32_t event;
    uint16_t fetch; /* The ticks that fetching waits for caches and target buffers. */
    uint8_t kind;   /* enum bough_kind */
    bool missed;
};

struct front_end;

/* The code must outlive it. */
struct front_end *front_end_create(const struct cpu *cpu, const struct code *code,
                                   bool knows_addresses);
void front_end_free(struct front_end *front);

/* Fills an item for each event of a batch that has all facts. `missed` may be NULL. */
void front_end_run(struct front_end *front, const struct bough_batch *batch, bool follows_gap,
                   const uint8_t *missed, struct timed_event *events);

#endif
