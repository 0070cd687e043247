#include "analysis/profile/windows.h"

#include "trace/steps.h"

#include <math.h>

enum {
    LONGEST_WHOLE_RUN = 24000000, /* In conditional branches, like the next two. */
    USUAL_CHUNK = 100000,
    MOST_WARM_UP = 200000,
    WARM_UP_PER_BRANCH = 25,
    WINDOWS = 96,
    NEW_CODE_WINDOWS = 24,
    TIMED_WINDOWS = 32,
    /* A branch competes for the predictor's tables if it goes its rarer way this often. */
    BUSY_BRANCH = 50,
};

/* Of the choice; the rest goes by the chunks' stored sizes. */
static const double even_share = 0.3;

static double selected_conditionals(const struct subject *subject, uint64_t chunk)
{
    const struct census *census = &subject->census;
    if (!subject_is_cut(subject))
        return (double)bough_reader_chunk(subject->reader, chunk)->conditionals;
    return chunk < census->chunk_conditionals.count
               ? (double)census->chunk_conditionals.items[chunk]
               : 0;
}

/* The most executions of any site that first ran in a chunk. */
static uint64_t novelty_of(const struct subject *subject, uint64_t chunk)
{
    const struct bough_counts *counts = bough_reader_counts(subject->reader);
    uint64_t most = 0;
    for (uint32_t site = chunk ? reader_chunk_sites(subject->reader, chunk - 1) : 0;
         counts && site < reader_chunk_sites(subject->reader, chunk); site++)
        most = MAX(most, counts[site].executed);
    return most;
}

/* A short and regular phase could fall between the windows. So there is one soon after busy code
 * first runs: not at once, since the misses of learning it would then be taken for its rate. */
static void cover_new_code(const struct subject *subject, const chunk_list *chunks, double *chances)
{
    enum { FEWEST_EXECUTIONS = 2000 };
    uint64_t *novelties = allocate(chunks->count, sizeof *novelties);
    for (size_t i = 2; i < chunks->count; i++)
        if (selected_conditionals(subject, chunks->items[i]) > 0)
            novelties[i] = novelty_of(subject, chunks->items[i - 2]);
    for (int placed = 0; placed < NEW_CODE_WINDOWS; placed++) {
        size_t best = 0;
        for (size_t i = 1; i < chunks->count; i++)
            best = novelties[i] > novelties[best] ? i : best;
        if (novelties[best] < FEWEST_EXECUTIONS)
            break;
        chances[best] = 1;
        novelties[best] = 0;
    }
    free(novelties);
}

/* Each chunk's chance of being a window; free them. What compresses badly is hard to predict too,
 * so the windows go where the misses are. */
static double *find_chances(const struct subject *subject, const chunk_list *chunks)
{
    double *chances = allocate(chunks->count, sizeof *chances), bytes = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        uint64_t chunk = chunks->items[i];
        double length = (double)MAX(bough_reader_chunk(subject->reader, chunk)->conditionals, 1);
        bytes += chances[i] = reader_chunk_bytes(subject->reader, chunk) *
                              selected_conditionals(subject, chunk) / length;
    }
    for (size_t i = 0; i < chunks->count; i++)
        chances[i] =
            fmin(1, WINDOWS * (even_share * selected_conditionals(subject, chunks->items[i]) /
                                   (double)subject_conditionals(subject) +
                               (1 - even_share) * chances[i] / bytes));
    cover_new_code(subject, chunks, chances);
    return chances;
}

/* In conditional branches: the more of them share the tables, the longer those take to refill. */
static uint64_t warm_up_length(const struct subject *subject)
{
    const struct bough_counts *counts = bough_reader_counts(subject->reader);
    uint64_t busy = 0;
    for (uint32_t site = 0; counts && site < subject_site_count(subject); site++)
        busy += MIN(counts[site].taken, counts[site].executed - counts[site].taken) >= BUSY_BRANCH;
    return MIN(MAX(busy * WARM_UP_PER_BRANCH, USUAL_CHUNK), MOST_WARM_UP);
}

/* The pass itself spends the start of a window that has no chunk before it. */
static void warm_up(const struct subject *subject, const chunk_list *chunks, size_t window,
                    uint64_t length, uint8_t *uses)
{
    const struct bough_chunk *measured = bough_reader_chunk(subject->reader, chunks->items[window]),
                             *first = measured;
    while (first->conditionals_before > 0 &&
           measured->conditionals_before - first->conditionals_before + USUAL_CHUNK / 2 < length) {
        first = bough_reader_chunk(subject->reader, chunks->items[--window]);
        uses[chunks->items[window]] = MAX(uses[chunks->items[window]], CHUNK_WARMS);
    }
}

static double scattered(uint64_t number)
{
    return (double)(hash_bytes(&number, sizeof number) >> 32) / 0x1p32;
}

/* The chances are laid end to end, and a point is put in each unit of their length. Its place there
 * varies, so that the windows do not fall in step with a loop of the program. */
static void place_windows(const struct subject *subject, const chunk_list *chunks,
                          uint64_t warm_up_length, struct window_plan *plan)
{
    double *chances = find_chances(subject, chunks), end = 0, timed = 0.5;
    double conditionals = (double)subject_conditionals(subject);
    for (uint64_t i = 0, unit = 0; i < chunks->count; i++) {
        uint64_t chunk = chunks->items[i];
        plan->weights[chunk] = chances[i] == 1;
        for (end += chances[i] == 1 ? 0 : chances[i]; (double)unit + scattered(unit) < end; unit++)
            plan->weights[chunk] += 1 / chances[i];
        if (plan->weights[chunk] == 0)
            continue;
        /* Cycles are spent everywhere, so the timed windows are spread evenly. */
        timed += plan->weights[chunk] * selected_conditionals(subject, chunk) * TIMED_WINDOWS /
                 conditionals;
        plan->uses[chunk] = timed >= 1 ? CHUNK_TIMED : CHUNK_MEASURED;
        timed -= timed >= 1;
        warm_up(subject, chunks, i, warm_up_length, plan->uses);
    }
    free(chances);
}

struct window_plan plan_windows(const struct subject *subject)
{
    enum { FEWEST_CHUNKS = 200 };
    if (subject_conditionals(subject) <= LONGEST_WHOLE_RUN)
        return (struct window_plan){0};
    chunk_list chunks = list_chunks(subject);
    struct window_plan plan = {0};
    /* A few long chunks would make a poor sample. */
    if (chunks.count >= FEWEST_CHUNKS) {
        uint64_t all = chunks.count, length = warm_up_length(subject);
        while (bough_reader_chunk(subject->reader, all))
            all++;
        plan = (struct window_plan){allocate(all, 1), allocate(all, sizeof(double)),
                                    0.1 * (double)length / MOST_WARM_UP};
        place_windows(subject, &chunks, length, &plan);
    }
    free(chunks.items);
    return plan;
}
