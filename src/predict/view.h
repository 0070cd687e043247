/* A stretch of a stream, laid out once for all the predictors that share a pass. */
#ifndef BOUGH_PREDICT_VIEW_H
#define BOUGH_PREDICT_VIEW_H

#include <bough/trace.h>

enum { VIEW_SIZE = 1024, STRONGLY_TAKEN = 3 };

/* A zeroed view is at the start of a stream. */
struct view {
    struct bough_batch batch; /* At most VIEW_SIZE events. */
    uint64_t history, full_history;

    /* The conditionals among them. */
    size_t count;
    uint32_t positions[VIEW_SIZE];
    uint64_t pcs[VIEW_SIZE];
    uint8_t goals[VIEW_SIZE];           /* Where a 2-bit counter heads: STRONGLY_TAKEN or 0. */
    uint64_t histories[VIEW_SIZE];      /* The conditionals before each, the newest in bit 0. */
    uint64_t full_histories[VIEW_SIZE]; /* The same, of all branches. */
    bool positions_are_identity;
};

/* What the caller can promise, to make loading cheaper. */
enum view_use {
    VIEW_ANY_USE,
    VIEW_ONLY_CONDITIONALS, /* There are no other events, and nobody reads `full_histories`. */
    VIEW_ONLY_FULL_HISTORY, /* Nobody reads `histories`. */
    VIEW_ONLY_COUNT,        /* Nobody reads more than `batch` and `count`. */
    VIEW_ONLY_BATCH,        /* Nobody reads more than `batch`. */
};

/* Moves on to `count` events of a batch. */
void view_load(struct view *view, const struct bough_batch *batch, size_t first, size_t count,
               enum view_use use);

static inline bool view_taken(const struct view *view, size_t index)
{
    return view->goals[index] & 1;
}

#endif
