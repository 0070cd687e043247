#include "analysis/profile/ledger.h"
#include "base/vectors.h"

_Static_assert((int)CYCLE_PARTS == (int)CYCLE_CAUSES, "a metric for each cause");

static inline struct observations *row_at(struct ledger *ledger, uint32_t row)
{
    uint32_t *place = &ledger->places.items[row].observed;
    if (__builtin_expect(!*place, 0)) {
        (void)array_push(&ledger->observed);
        *place = (uint32_t)ledger->observed.count;
    }
    return &ledger->observed.items[*place - 1];
}

static inline struct tallies *tallies_at(struct ledger *ledger, uint32_t row)
{
    uint32_t *place = &ledger->places.items[row].tallied;
    if (!*place) {
        (void)array_push(&ledger->tallied);
        *place = (uint32_t)ledger->tallied.count;
    }
    return &ledger->tallied.items[*place - 1];
}

static struct ledger_places places_of(const struct ledger *ledger, uint32_t row)
{
    return row < ledger->places.count ? ledger->places.items[row] : (struct ledger_places){0};
}

ALWAYS_INLINE bool add_misses(struct ledger *ledger, const uint32_t *rows,
                              const struct slice *slice, bool is_timed)
{
    const uint32_t *distances = slice->batch.distances;
    const uint8_t *missed = slice->missed;
    const struct event_time *times = slice->times;
    for (size_t i = 0, count = slice->batch.count; i < count; i++) {
        struct observations *row = row_at(ledger, rows[i]);
        uint64_t instructions = is_timed || distances ? distances[i] : 1, misses = missed[i];
        struct event_time time = is_timed ? times[i] : (struct event_time){{0}};
        row->of[METRIC_INSTRUCTIONS] += instructions;
        row->of[METRIC_MISPREDICTS] += misses;
        if (!is_timed)
            continue;
        row->timed_instructions += instructions;
        row->timed_misses += misses;
#pragma GCC unroll 5
        for (int cause = 0; cause < CYCLE_CAUSES; cause++)
            row->of[FIRST_CYCLE_PART + cause] += time.ticks[cause];
    }
    return true;
}

VECTORISED(bool, take_misses,
           (struct ledger * ledger, const uint32_t *rows, const struct slice *slice),
           (ledger, rows, slice),
           slice->times ? add_misses(ledger, rows, slice, true)
                        : add_misses(ledger, rows, slice, false))

static void take_kinds(struct ledger *ledger, const uint32_t *rows, const struct slice *slice)
{
    for (size_t i = 0; i < slice->batch.count; i++) {
        const struct bough_site *site =
            &slice->batch.sites[bough_event_site(slice->batch.events[i])];
        bool is_conditional = site_is_conditional(site), missed = slice->missed && slice->missed[i];
        if (!is_conditional && !(site->flags & BOUGH_INDIRECT && site->kind <= BOUGH_CALL))
            continue;
        uint64_t *kinds = tallies_at(ledger, rows[i])->kinds;
        kinds[(is_conditional ? METRIC_CONDITIONALS : METRIC_INDIRECTS) - FIRST_KIND]++;
        kinds[(is_conditional ? METRIC_CONDITIONAL_MISSES : METRIC_INDIRECT_MISSES) - FIRST_KIND] +=
            missed;
    }
}

static void take_outcomes(struct ledger *ledger, const uint32_t *rows, const struct slice *slice)
{
    for (size_t i = 0; i < slice->cache_miss_count; i++) {
        const struct event_miss *miss = &slice->cache_misses[i];
        count_miss(&tallies_at(ledger, rows[miss->event - slice->first_event])->cache,
                   miss->outcome);
    }
}

void count_miss(struct cache_misses *misses, struct cache_outcome outcome)
{
    bool from_memory = outcome.level == CACHE_LEVELS;
    uint64_t lines = outcome_lines(outcome);
    misses->first_level += lines;
    misses->last_level += from_memory ? lines : 0;
    misses->first_level_writes += outcome.is_write ? lines : 0;
    misses->last_level_writes += outcome.is_write && from_memory ? lines : 0;
}

void add_cache_misses(struct costs *costs, const struct cache_misses *misses)
{
    costs->of[METRIC_L1D_MISSES] += (double)misses->first_level;
    costs->of[METRIC_LL_MISSES] += (double)misses->last_level;
    costs->of[METRIC_L1D_WRITE_MISSES] += (double)misses->first_level_writes;
    costs->of[METRIC_LL_WRITE_MISSES] += (double)misses->last_level_writes;
}

void ledger_take(struct ledger *ledger, const uint32_t *rows, size_t row_count,
                 const struct slice *slice, bool counts_kinds)
{
    array_extend(&ledger->places, row_count);
    if (slice->missed)
        take_misses(ledger, rows, slice);
    if (counts_kinds)
        take_kinds(ledger, rows, slice);
    take_outcomes(ledger, rows, slice);
}

const struct observations *ledger_row(const struct ledger *ledger, uint32_t row)
{
    static const struct observations none;
    uint32_t place = places_of(ledger, row).observed;
    return place ? &ledger->observed.items[place - 1] : &none;
}

static void tallies_add(struct tallies *sum, const struct tallies *more)
{
    for (size_t kind = 0; kind < COUNT_OF(sum->kinds); kind++)
        sum->kinds[kind] += more->kinds[kind];
    sum->cache.first_level += more->cache.first_level;
    sum->cache.last_level += more->cache.last_level;
    sum->cache.first_level_writes += more->cache.first_level_writes;
    sum->cache.last_level_writes += more->cache.last_level_writes;
}

void ledger_add(struct ledger *ledger, uint32_t row, const struct ledger *from, uint32_t from_row)
{
    struct ledger_places places = places_of(from, from_row);
    array_extend(&ledger->places, row + 1);
    if (places.observed)
        observations_add(row_at(ledger, row), ledger_row(from, from_row));
    if (places.tallied)
        tallies_add(tallies_at(ledger, row), &from->tallied.items[places.tallied - 1]);
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->places.items);
    free(ledger->observed.items);
    free(ledger->tallied.items);
    *ledger = (struct ledger){0};
}

void observations_add(struct observations *sum, const struct observations *more)
{
    for (size_t metric = 0; metric < COUNT_OF(sum->of); metric++)
        sum->of[metric] += more->of[metric];
    sum->timed_instructions += more->timed_instructions;
    sum->timed_misses += more->timed_misses;
}

struct rates flat_rates(double penalty)
{
    return (struct rates){{.of = {[METRIC_WORK] = 0.5, [METRIC_MISPREDICTION] = penalty}}};
}

static double blend(double sum, double count, double prior, double weight)
{
    return count + weight > 0 ? (sum + prior * weight) / (count + weight) : prior;
}

struct rates observed_rates(const struct observations *seen, const struct rates *prior,
                            double weight)
{
    /* Misses are rarer than instructions, so their rate takes longer to learn. */
    enum { INSTRUCTIONS_PER_MISS = 50 };
    struct rates rates = *prior;
    double *per = rates.per.of;
    per[METRIC_MISPREDICTS] =
        blend((double)seen->of[METRIC_MISPREDICTS], (double)seen->of[METRIC_INSTRUCTIONS],
              per[METRIC_MISPREDICTS], weight * INSTRUCTIONS_PER_MISS);
    for (int part = FIRST_CYCLE_PART; part < FIRST_CYCLE_PART + CYCLE_PARTS; part++) {
        bool by_miss = part == METRIC_MISPREDICTION;
        per[part] = blend((double)seen->of[part] / TICKS_PER_CYCLE,
                          (double)(by_miss ? seen->timed_misses : seen->timed_instructions),
                          per[part], by_miss ? weight / INSTRUCTIONS_PER_MISS : weight);
    }
    return rates;
}

struct costs estimate_costs(const struct ledger *ledger, uint32_t row, uint64_t instructions,
                            double misses, const struct rates *rates)
{
    const struct observations *seen = ledger_row(ledger, row);
    struct costs costs = {0};
    for (size_t metric = 0; metric < COUNT_OF(seen->of); metric++)
        costs.of[metric] = (double)seen->of[metric];
    if (places_of(ledger, row).tallied) {
        const struct tallies *tallies = &ledger->tallied.items[places_of(ledger, row).tallied - 1];
        for (size_t kind = 0; kind < COUNT_OF(tallies->kinds); kind++)
            costs.of[FIRST_KIND + kind] = (double)tallies->kinds[kind];
        add_cache_misses(&costs, &tallies->cache);
    }
    const double *per = rates->per.of;
    double unseen = fmax((double)instructions - costs.of[METRIC_INSTRUCTIONS], 0);
    double untimed = fmax((double)instructions - (double)seen->timed_instructions, 0);
    costs.of[METRIC_INSTRUCTIONS] = (double)instructions;
    costs.of[METRIC_MISPREDICTS] =
        isnan(misses) ? costs.of[METRIC_MISPREDICTS] + unseen * per[METRIC_MISPREDICTS] : misses;
    double untimed_misses = fmax(costs.of[METRIC_MISPREDICTS] - (double)seen->timed_misses, 0);
    for (int part = FIRST_CYCLE_PART; part < FIRST_CYCLE_PART + CYCLE_PARTS; part++) {
        costs.of[part] = costs.of[part] / TICKS_PER_CYCLE +
                         (part == METRIC_MISPREDICTION ? untimed_misses : untimed) * per[part];
        costs.of[METRIC_CYCLES] += costs.of[part];
    }
    return costs;
}
