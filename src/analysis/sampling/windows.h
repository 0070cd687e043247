/* The chunks in which a long run is simulated. The run is cut into strata, stretches of chunks, and
 * each has one window, drawn by chance. Cutting a stratum again keeps its window and adds one. */
#ifndef BOUGH_ANALYSIS_SAMPLING_WINDOWS_H
#define BOUGH_ANALYSIS_SAMPLING_WINDOWS_H

#include "analysis/pass.h"

struct site_count {
    uint32_t site, executed, misses;
};

/* Places are indexes into the layout's chunks. */
struct window {
    size_t first, end, place; /* Its stratum, and itself. */
    bool is_simulated;
    uint64_t events;
    ARRAY(struct site_count) counts; /* Of the sites whose exact counts leave their misses open. */
};

struct window_layout {
    const struct subject *subject;
    chunk_list chunks;
    double *chances_before;       /* By place, and one for the end, which is 1. */
    ARRAY(struct window) windows; /* In order. */
};

/* False if the run is short enough to simulate whole. */
bool is_worth_sampling(const struct subject *subject);
/* The first ones. The subject has its census. */
void lay_windows(struct window_layout *layout, const struct subject *subject);
void layout_free(struct window_layout *layout);

/* Into strata of equal chance, so many times as many as the first. */
void cut_evenly(struct window_layout *layout, int times);
/* Halves the strata of the `count` windows that have the highest scores. */
void split_strata(struct window_layout *layout, const double *scores, size_t count);
/* Makes a window of one more of the few chunks from a site's first on. False if none is left. */
bool cover_debut(struct window_layout *layout, uint32_t site);

double selected_conditionals(const struct subject *subject, uint64_t chunk);

static inline double chance_between(const struct window_layout *layout, size_t first, size_t end)
{
    return layout->chances_before[end] - layout->chances_before[first];
}

static inline double window_chance(const struct window_layout *layout, const struct window *window)
{
    return chance_between(layout, window->place, window->place + 1);
}

/* The chunks like itself that it stands for. */
static inline double window_weight(const struct window_layout *layout, const struct window *window)
{
    return chance_between(layout, window->first, window->end) / window_chance(layout, window);
}

#endif
