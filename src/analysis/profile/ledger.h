/* Running counts in numbered rows, and the estimates that follow from them. Sites and calling
 * contexts each have one. */
#ifndef BOUGH_ANALYSIS_PROFILE_LEDGER_H
#define BOUGH_ANALYSIS_PROFILE_LEDGER_H

#include "analysis/pass.h"
#include "analysis/profile/costs.h"

struct cache_misses {
    uint64_t first_level, last_level, first_level_writes, last_level_writes;
};

/* Cycles are in ticks, and the instructions are those whose misses were seen. */
struct observations {
    uint64_t of[METRIC_CONDITIONALS];
    uint64_t timed_instructions, timed_misses;
};

/* What is counted exactly, if at all. */
struct tallies {
    uint64_t kinds[KINDS];
    struct cache_misses cache;
};

/* 1 + a row's place among those of each part, or 0. */
struct ledger_places {
    uint32_t observed, tallied;
};

/* Zeroed, it is empty. A row takes little room for a part that it lacks. */
struct ledger {
    ARRAY(struct ledger_places) places; /* By row. */
    ARRAY(struct observations) observed;
    ARRAY(struct tallies) tallied;
};

/* Adds what the model made of event `i` to row `rows[i]`; and with `counts_kinds`, the kinds of
 * branches. `rows` are below `row_count`. */
void ledger_take(struct ledger *ledger, const uint32_t *rows, size_t row_count,
                 const struct slice *slice, bool counts_kinds);
/* Zeros if there are none. */
const struct observations *ledger_row(const struct ledger *ledger, uint32_t row);
void ledger_add(struct ledger *ledger, uint32_t row, const struct ledger *from, uint32_t from_row);
void ledger_free(struct ledger *ledger);

void observations_add(struct observations *sum, const struct observations *more);
void count_miss(struct cache_misses *misses, struct cache_outcome outcome);
void add_cache_misses(struct costs *costs, const struct cache_misses *misses);

/* Costs for each instruction; but the cycles of mispredictions are for each of those. */
struct rates {
    struct costs per;
};

/* The price of a run that cannot be timed: two instructions a cycle, and `penalty` a miss. */
struct rates flat_rates(double penalty);
/* The observed rates, drawn towards `prior` as if that had been seen for `weight` instructions. */
struct rates observed_rates(const struct observations *seen, const struct rates *prior,
                            double weight);
/* What a row observed, and the rest at these rates. `misses` is NAN unless it is known otherwise.
 */
struct costs estimate_costs(const struct ledger *ledger, uint32_t row, uint64_t instructions,
                            double misses, const struct rates *rates);

#endif
