#include "analysis/sampling/windows.h"

#include "trace/steps.h"

enum {
    LONGEST_WHOLE_RUN = 24000000, /* In conditional branches. */
    FEWEST_CHUNKS = 200,          /* A few long ones would make a poor sample. */
    FIRST_WINDOWS = 56,
    NEW_CODE_WINDOWS = 12,
    DEBUT_CHUNKS = 3,
};

/* Of the chances; the rest goes by the chunks' stored sizes. */
static const double even_share = 0.3;

double selected_conditionals(const struct subject *subject, uint64_t chunk)
{
    const struct census *census = &subject->census;
    if (!subject_is_cut(subject))
        return (double)bough_reader_chunk(subject->reader, chunk)->conditionals;
    return chunk < census->chunk_conditionals.count
               ? (double)census->chunk_conditionals.items[chunk]
               : 0;
}

static double selected_bytes(const struct subject *subject, uint64_t chunk)
{
    return reader_chunk_bytes(subject->reader, chunk) * selected_conditionals(subject, chunk) /
           (double)bough_reader_chunk(subject->reader, chunk)->conditionals;
}

/* What compresses badly is hard to predict too, so the windows go where the misses are. */
static void find_chances(struct window_layout *layout)
{
    const struct subject *subject = layout->subject;
    const chunk_list *chunks = &layout->chunks;
    double bytes = 0, conditionals = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        bytes += selected_bytes(subject, chunks->items[i]);
        conditionals += selected_conditionals(subject, chunks->items[i]);
    }
    double *before = layout->chances_before = allocate(chunks->count + 1, sizeof *before);
    for (size_t i = 0; i < chunks->count; i++)
        before[i + 1] =
            before[i] +
            even_share * selected_conditionals(subject, chunks->items[i]) / conditionals +
            (1 - even_share) * selected_bytes(subject, chunks->items[i]) / bytes;
}

/* The place, from `first` and before `end`, that lies at a share of their chances. */
static size_t place_at(const struct window_layout *layout, size_t first, size_t end, double share)
{
    double wanted = layout->chances_before[first] + share * chance_between(layout, first, end);
    while (end - first > 1) {
        size_t middle = (first + end) / 2;
        *(layout->chances_before[middle] <= wanted ? &first : &end) = middle;
    }
    return first;
}

/* By a hash, so that a trace always gets the same, and they fall in step with no loop. */
static struct window draw_window(const struct window_layout *layout, size_t first, size_t end)
{
    uint64_t stratum[] = {first, end};
    double share = (double)(hash_bytes(stratum, sizeof stratum) >> 32) / 0x1p32;
    return (struct window){
        .first = first, .end = end, .place = place_at(layout, first, end, share)};
}

static size_t stratum_of(const struct window_layout *layout, size_t place)
{
    size_t index = 0;
    while (layout->windows.items[index].end <= place)
        index++;
    return index;
}

/* Starts a stratum at a place, unless one starts there. */
static void cut_before(struct window_layout *layout, size_t place)
{
    if (place == layout->chunks.count)
        return;
    size_t index = stratum_of(layout, place);
    struct window kept = layout->windows.items[index];
    if (kept.first == place)
        return;
    (void)array_push(&layout->windows);
    struct window *parts = &layout->windows.items[index];
    memmove(parts + 1, parts, (layout->windows.count - 1 - index) * sizeof *parts);
    bool keeps_earlier = kept.is_simulated && kept.place < place,
         keeps_later = kept.is_simulated && kept.place >= place;
    parts[0] = keeps_earlier ? kept : draw_window(layout, kept.first, place);
    parts[1] = keeps_later ? kept : draw_window(layout, place, kept.end);
    parts[0].end = parts[1].first = place;
}

void cut_evenly(struct window_layout *layout, int times)
{
    int parts = times * FIRST_WINDOWS;
    for (int i = 1; i < parts; i++)
        cut_before(layout, place_at(layout, 0, layout->chunks.count, (double)i / parts));
}

static void isolate(struct window_layout *layout, size_t place)
{
    cut_before(layout, place);
    cut_before(layout, place + 1);
}

static uint32_t sites_before(const struct subject *subject, uint64_t chunk)
{
    return chunk ? reader_chunk_sites(subject->reader, chunk - 1) : 0;
}

bool cover_debut(struct window_layout *layout, uint32_t site)
{
    const chunk_list *chunks = &layout->chunks;
    size_t debut = 0;
    while (debut < chunks->count &&
           (site < sites_before(layout->subject, chunks->items[debut]) ||
            site >= sites_before(layout->subject, chunks->items[debut] + 1)))
        debut++;
    for (size_t place = debut; place < MIN(debut + DEBUT_CHUNKS, chunks->count); place++)
        if (layout->windows.items[stratum_of(layout, place)].place != place) {
            isolate(layout, place);
            return true;
        }
    return false;
}

/* The most executions of any site that first ran in a chunk. */
static uint64_t novelty_of(const struct subject *subject, uint64_t chunk)
{
    uint64_t most = 0;
    for (uint32_t site = sites_before(subject, chunk); site < sites_before(subject, chunk + 1);
         site++)
        most = MAX(most, subject->census.counts[site].executed);
    return most;
}

/* A short and regular phase could fall between the windows. So there is one soon after busy code
 * first runs: not at once, since the misses of learning it would then be taken for its rate. */
static void cover_new_code(struct window_layout *layout)
{
    enum { FEWEST_EXECUTIONS = 2000 };
    const chunk_list *chunks = &layout->chunks;
    uint64_t *novelties = allocate(chunks->count, sizeof *novelties);
    for (size_t i = DEBUT_CHUNKS - 1; i < chunks->count; i++)
        novelties[i] = novelty_of(layout->subject, chunks->items[i - (DEBUT_CHUNKS - 1)]);
    for (int placed = 0; placed < NEW_CODE_WINDOWS; placed++) {
        size_t best = 0;
        for (size_t i = 1; i < chunks->count; i++)
            best = novelties[i] > novelties[best] ? i : best;
        if (novelties[best] < FEWEST_EXECUTIONS)
            break;
        isolate(layout, best);
        novelties[best] = 0;
    }
    free(novelties);
}

bool is_worth_sampling(const struct subject *subject)
{
    chunk_list chunks = list_chunks(subject);
    free(chunks.items);
    return subject_conditionals(subject) > LONGEST_WHOLE_RUN && chunks.count >= FEWEST_CHUNKS;
}

void lay_windows(struct window_layout *layout, const struct subject *subject)
{
    *layout = (struct window_layout){subject, .chunks = list_chunks(subject)};
    chunk_list *chunks = &layout->chunks;
    size_t kept = 0;
    for (size_t i = 0; i < chunks->count; i++)
        if (selected_conditionals(subject, chunks->items[i]) > 0)
            chunks->items[kept++] = chunks->items[i];
    chunks->count = kept;
    find_chances(layout);
    *array_push(&layout->windows) = draw_window(layout, 0, kept);
    cut_evenly(layout, 1);
    cover_new_code(layout);
}

struct split {
    double score;
    size_t place;
};

static int by_score(const void *left, const void *right)
{
    const struct split *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->place > b->place) - (a->place < b->place);
}

void split_strata(struct window_layout *layout, const double *scores, size_t count)
{
    struct split *splits = allocate(layout->windows.count, sizeof *splits);
    size_t found = 0;
    for (size_t i = 0; i < layout->windows.count; i++) {
        const struct window *window = &layout->windows.items[i];
        size_t middle = place_at(layout, window->first, window->end, 0.5);
        if (window->end - window->first > 1)
            splits[found++] = (struct split){scores[i], MAX(middle, window->first + 1)};
    }
    qsort(splits, found, sizeof *splits, by_score);
    for (size_t i = 0; i < MIN(count, found); i++)
        cut_before(layout, splits[i].place);
    free(splits);
}

void layout_free(struct window_layout *layout)
{
    for (size_t i = 0; i < layout->windows.count; i++)
        free(layout->windows.items[i].counts.items);
    free(layout->windows.items);
    free(layout->chances_before);
    free(layout->chunks.items);
    *layout = (struct window_layout){0};
}
