#include "analysis/memory/memory_sampler.h"

/* The latest accesses of a site in this thread, as many as its longest sample. */
struct window {
    uint64_t *terms; /* The addresses and then the values; NULL if the site is not in this pass. */
    uint32_t size, next;
    uint32_t stop;    /* What `next` will be when a sample ends or the window wraps. */
    uint64_t earlier; /* The accesses before it last wrapped. */
};

struct reading {
    struct memory_sampler *sampler;
    struct window *windows;
    uint64_t *scratch;
    ARRAY(uint32_t) met; /* In this thread. */
    uint32_t thread;
};

static void end_phase(const struct reading *pass, uint32_t site, size_t index)
{
    const struct memory_sampler *sampler = pass->sampler;
    struct memory_track *track = &sampler->sites[site].tracks[index];
    if (track->open.samples == 0)
        return;
    if (track->open.label.dominance != VARIED) {
        track->dominated_samples += track->open.samples;
        track->lasting_samples += track->open.samples - 1;
        if (track->open.samples > track->longest.samples)
            track->longest = track->open;
    }
    if (sampler->on_phase)
        sampler->on_phase(sampler->context, (uint32_t)(site * tracks_per_site(sampler) + index),
                          &track->open);
    track->open.samples = 0;
}

static void add_sample(const struct reading *pass, uint32_t site, size_t index, struct label label,
                       const struct access_run *run)
{
    struct memory_track *track = &pass->sampler->sites[site].tracks[index];
    if (track->open.samples > 0 && !same_label(label, track->open.label)) {
        end_phase(pass, site, index);
        track->changes++;
        add_border(&track->borders,
                   (struct border){track->previous_start, run->clock_after, pass->thread});
    }
    if (track->changes < KEPT_LABELS && track->open.samples == 0)
        track->first_labels[track->changes] = label;
    track->open = (struct memory_phase){label, track->open.samples + 1, pass->thread};
    track->samples++;
    track->previous_start = track->sample_start;
    track->sample_start = run->clock_before;
}

static const uint64_t *latest_terms(const struct reading *pass, const struct window *window,
                                    enum aspect aspect, size_t count)
{
    const uint64_t *terms = window->terms + aspect * window->size;
    if (count <= window->next)
        return terms + window->next - count;
    size_t wrapped = count - window->next;
    memcpy(pass->scratch, terms + window->size - wrapped, wrapped * sizeof *terms);
    memcpy(pass->scratch + wrapped, terms, window->next * sizeof *terms);
    return pass->scratch;
}

/* A window's first stop is after one access, which is how the site comes to be met. */
static void reach_stop(struct reading *pass, uint32_t site, const struct access_run *run)
{
    const struct granularities *granularities = pass->sampler->granularities;
    struct window *window = &pass->windows[site];
    uint64_t executed = window->earlier + window->next, until_sample = UINT64_MAX;
    if (executed == 1) {
        *array_push(&pass->met) = site;
        for (size_t i = 0; i < tracks_per_site(pass->sampler); i++)
            pass->sampler->sites[site].tracks[i].sample_start = run->clock_before;
    }
    for (size_t i = 0; i < granularities->count; i++) {
        uint32_t size = granularities->sizes[i];
        uint64_t begun = executed % size;
        until_sample = MIN(until_sample, size - begun);
        for (enum aspect aspect = 0; aspect < ASPECTS && begun == 0; aspect++)
            add_sample(pass, site, i * ASPECTS + aspect,
                       label_sample(latest_terms(pass, window, aspect, size), size,
                                    aspect == ASPECT_ADDRESS),
                       run);
    }
    if (window->next == window->size) {
        window->earlier = executed;
        window->next = 0;
    }
    window->stop = (uint32_t)MIN(window->next + until_sample, window->size);
}

static void sample_run(void *context, const struct access_run *run)
{
    struct reading *pass = context;
    for (const struct access *access = run->accesses; access < run->accesses + run->count;
         access++) {
        struct window *window = &pass->windows[access->site];
        if (!window->terms)
            continue;
        window->terms[window->next] = access->address;
        window->terms[window->size + window->next] = access->value;
        if (++window->next == window->stop)
            reach_stop(pass, access->site, run);
    }
}

static void count_run(void *context, const struct access_run *run)
{
    struct memory_site *sites = ((struct reading *)context)->sampler->sites;
    for (size_t i = 0; i < run->count; i++)
        sites[run->accesses[i].site].executed++;
}

static void end_thread(struct reading *pass)
{
    while (pass->met.count > 0) {
        uint32_t site = pass->met.items[--pass->met.count];
        for (size_t i = 0; i < tracks_per_site(pass->sampler); i++)
            end_phase(pass, site, i);
        struct window *window = &pass->windows[site];
        *window = (struct window){window->terms, window->size, .stop = 1};
    }
}

static bool read_threads(struct reading *pass,
                         void (*take)(void *context, const struct access_run *run),
                         struct bough_error *error)
{
    struct memory_reader *reader = pass->sampler->reader;
    for (size_t i = 0; i < reader->chunks.count; i++) {
        const struct memory_chunk *chunk = &reader->chunks.items[i];
        if (chunk->thread != pass->thread)
            end_thread(pass);
        pass->thread = chunk->thread;
        if (subject_selects_stream(pass->sampler->accesses,
                                   bough_reader_stream(reader->trace, chunk->thread - 1)) &&
            !memory_reader_read(reader, chunk, take, pass, error))
            return false;
    }
    end_thread(pass);
    return true;
}

/* The longest sample that so many accesses fill, or 0. */
static uint32_t longest_sample(const struct granularities *granularities, uint64_t executed)
{
    uint32_t longest = 0;
    for (size_t i = 0; i < granularities->count; i++)
        if (granularities->sizes[i] <= executed)
            longest = MAX(longest, granularities->sizes[i]);
    return longest;
}

/* Gives windows to sites from `site` on while the budget lasts, and returns the first left. */
static uint32_t open_windows(struct reading *pass, uint32_t site, size_t *bytes)
{
    struct memory_sampler *sampler = pass->sampler;
    for (; site < subject_site_count(sampler->accesses) && *bytes < sampler->budget; site++) {
        uint32_t size = longest_sample(sampler->granularities, sampler->sites[site].executed);
        if (size == 0 || !subject_selects(sampler->accesses, site))
            continue;
        pass->windows[site] =
            (struct window){allocate(size, ASPECTS * sizeof(uint64_t)), size, .stop = 1};
        sampler->sites[site].tracks =
            allocate(tracks_per_site(sampler), sizeof(struct memory_track));
        *bytes += size * ASPECTS * sizeof(uint64_t);
    }
    return site;
}

bool memory_sampler_run(struct memory_sampler *sampler, struct bough_error *error)
{
    uint32_t site_count = subject_site_count(sampler->accesses);
    sampler->sites = allocate(site_count, sizeof *sampler->sites);
    struct reading pass = {
        sampler, allocate(site_count, sizeof *pass.windows),
        .scratch = allocate(longest_sample(sampler->granularities, UINT64_MAX), sizeof(uint64_t))};
    bool done = read_threads(&pass, count_run, error);
    for (uint32_t site = 0; done && site < site_count;) {
        size_t bytes = 0;
        uint32_t end = open_windows(&pass, site, &bytes);
        done = bytes == 0 || read_threads(&pass, sample_run, error);
        for (; site < end; site++) {
            free(pass.windows[site].terms);
            pass.windows[site].terms = NULL;
        }
    }
    free(pass.windows);
    free(pass.scratch);
    free(pass.met.items);
    return done;
}

void memory_sampler_free(struct memory_sampler *sampler)
{
    for (uint32_t site = 0; sampler->sites && site < subject_site_count(sampler->accesses);
         site++) {
        for (size_t i = 0; sampler->sites[site].tracks && i < tracks_per_site(sampler); i++)
            free(sampler->sites[site].tracks[i].borders.items);
        free(sampler->sites[site].tracks);
    }
    free(sampler->sites);
}
