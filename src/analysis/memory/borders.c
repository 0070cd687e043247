#include "analysis/memory/borders.h"
#include "trace/batch.h"

enum {
    NEAR_BYTES = 4096,
    /* Batches are fed in slices, so that a sample's end is known to within this many branches. */
    SLICE = 64,
};

/* Any two busy series overlap now and then. */
#define LEAST_AGREEMENT 0.5

struct branch_changes {
    border_list list;
    uint64_t sample_start, previous_start;
    uint32_t thread;
    enum bias bias;
};

struct search {
    struct branch_borders *borders;
    struct sampler sampler;
    uint64_t clock_before, clock_after;
};

void add_border(border_list *list, struct border border)
{
    if (list->count < KEPT_BORDERS)
        *array_push(list) = border;
}

static struct branch_changes *changes_of(const struct branch_borders *borders, uint32_t site,
                                         size_t granularity)
{
    return &borders->changes[site * borders->granularity_count + granularity];
}

static void take_sample(void *context, const struct sample *sample)
{
    struct search *search = context;
    struct branch_changes *changes = changes_of(search->borders, sample->site, sample->granularity);
    enum bias bias =
        bias_of(sample->taken, search->sampler.granularities.sizes[sample->granularity]);
    if (changes->thread != sample->thread)
        changes->sample_start = 0;
    else if (bias != changes->bias)
        add_border(&changes->list,
                   (struct border){changes->previous_start, search->clock_after, sample->thread});
    changes->thread = sample->thread;
    changes->bias = bias;
    changes->previous_start = changes->sample_start;
    changes->sample_start = search->clock_before;
}

static bool take_slice(void *context, const struct slice *slice)
{
    struct search *search = context;
    if (slice->batch.starts_stream)
        search->clock_after = 0;
    size_t done = 0;
    do {
        struct bough_batch part =
            batch_slice(&slice->batch, done, MIN(slice->batch.count - done, SLICE));
        search->clock_before = search->clock_after;
        search->clock_after += part.count;
        sampler_take(&search->sampler, &part);
        done += part.count;
    } while (done < slice->batch.count);
    return true;
}

static int by_address(const void *left, const void *right, void *subject)
{
    return subject_compare_sites(subject, *(const uint32_t *)left, *(const uint32_t *)right);
}

bool branch_borders_find(struct branch_borders *borders, struct subject *subject,
                         const struct granularities *granularities, struct bough_error *error)
{
    uint32_t site_count = subject_site_count(subject);
    *borders = (struct branch_borders){
        subject, granularities->count,
        .changes = allocate(site_count * granularities->count, sizeof *borders->changes)};
    struct search search = {.borders = borders};
    sampler_init(&search.sampler, granularities);
    search.sampler.on_sample = take_sample;
    search.sampler.context = &search;
    bool done =
        run_pass_for(subject, (struct consumer){.take = take_slice, .context = &search}, error);
    sampler_end_stream(&search.sampler);
    sampler_free(&search.sampler);

    for (uint32_t site = 0; site < site_count; site++) {
        size_t count = 0;
        for (size_t i = 0; i < granularities->count; i++)
            count += changes_of(borders, site, i)->list.count;
        if (count > 0)
            *array_push(&borders->phased) = site;
    }
    if (borders->phased.count > 0)
        qsort_r(borders->phased.items, borders->phased.count, sizeof(uint32_t), by_address,
                subject);
    return done;
}

void branch_borders_free(struct branch_borders *borders)
{
    for (size_t i = 0; i < borders->phased.count; i++)
        for (size_t k = 0; k < borders->granularity_count; k++)
            free(changes_of(borders, borders->phased.items[i], k)->list.items);
    free(borders->changes);
    free(borders->phased.items);
}

static bool comes_before(const struct border *a, const struct border *b)
{
    return a->thread != b->thread ? a->thread < b->thread : a->latest < b->earliest;
}

static double agreement(const border_list *a, const border_list *b)
{
    size_t i = 0, k = 0, shared = 0;
    while (i < a->count && k < b->count) {
        bool a_first = comes_before(&a->items[i], &b->items[k]),
             b_first = comes_before(&b->items[k], &a->items[i]);
        shared += !a_first && !b_first;
        i += !b_first;
        k += !a_first;
    }
    return (double)shared / (double)MAX(a->count, b->count);
}

static size_t first_from(const struct branch_borders *borders, uint64_t pc)
{
    size_t low = 0, high = borders->phased.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (subject_site(borders->subject, borders->phased.items[middle])->pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct companion find_companion(const struct branch_borders *borders, size_t granularity,
                                uint64_t pc, const char *function, const border_list *list)
{
    struct companion best = {0};
    uint64_t best_distance = 0;
    size_t end = list->count > 0 ? first_from(borders, pc + NEAR_BYTES) : 0;
    for (size_t i = first_from(borders, pc - MIN(pc, NEAR_BYTES)); i < end; i++) {
        uint32_t site = borders->phased.items[i];
        uint64_t other = subject_site(borders->subject, site)->pc,
                 distance = MAX(pc, other) - MIN(pc, other);
        double share = agreement(list, &changes_of(borders, site, granularity)->list);
        bool is_better =
            share > best.agreement || (share == best.agreement && distance < best_distance);
        if (share > LEAST_AGREEMENT && is_better &&
            strcmp(locator_symbol(borders->subject->locator, site), function) == 0) {
            best = (struct companion){site, share};
            best_distance = distance;
        }
    }
    return best;
}
