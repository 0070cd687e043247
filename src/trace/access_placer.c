#include "trace/access_placer.h"

#include "trace/batch.h"
#include "trace/memory_reader.h"

enum {
    LONGEST_INSTRUCTION = 15,
    /* A run's clock counts only the conditionals that the recorder had seen the outcomes of. */
    CLOCK_SLACK = 64,
};

struct run {
    size_t end; /* In `stored`. */
    uint64_t clock_before, clock_after;
};

/* The pcs that the code before one event may have. */
struct extent {
    uint64_t low, size;
};

struct access_placer {
    struct memory_reader memory;
    struct bough_error *error;
    bool failed;

    /* The memory chunk at hand, and the first of its runs and accesses that are not yet placed. */
    size_t next_chunk, run, next;
    ARRAY(struct run) runs;
    ARRAY(struct access) stored;

    uint64_t clock, start;            /* Conditionals so far, and where the next code begins. */
    const struct bough_batch *coming; /* Waits while the last thread's remainder is handed out. */
    bool is_waiting;
    struct bough_batch batch;
    ARRAY(struct bough_access) placed;
};

struct access_placer *access_placer_open(const struct bough_reader *reader,
                                         struct bough_error *error)
{
    struct access_placer *placer = allocate(1, sizeof *placer);
    if (memory_reader_open(&placer->memory, reader, error))
        return placer;
    access_placer_close(placer);
    return NULL;
}

void access_placer_close(struct access_placer *placer)
{
    if (!placer)
        return;
    bough_reader_close(placer->memory.sites);
    memory_reader_free(&placer->memory);
    free(placer->runs.items);
    free(placer->stored.items);
    free(placer->placed.items);
    free(placer);
}

static void store_run(void *context, const struct access_run *run)
{
    struct access_placer *placer = context;
    if (run->count == 0)
        return;
    size_t first = placer->stored.count;
    memcpy(array_extend(&placer->stored, first + run->count) + first, run->accesses,
           run->count * sizeof *run->accesses);
    *array_push(&placer->runs) =
        (struct run){first + run->count, run->clock_before, run->clock_after};
}

static bool load_chunk(struct access_placer *placer)
{
    placer->runs.count = placer->stored.count = placer->run = placer->next = 0;
    while (!placer->failed && placer->runs.count == 0 &&
           placer->next_chunk < placer->memory.chunks.count) {
        const struct memory_chunk *chunk = &placer->memory.chunks.items[placer->next_chunk];
        if (chunk->thread > placer->batch.thread)
            break;
        placer->next_chunk++;
        if (chunk->thread == placer->batch.thread)
            placer->failed =
                !memory_reader_read(&placer->memory, chunk, store_run, placer, placer->error);
    }
    return placer->runs.count > 0;
}

/* The run of the next access, or NULL if the thread has no more. */
static inline const struct run *run_at_hand(struct access_placer *placer)
{
    return placer->run < placer->runs.count || load_chunk(placer) ? &placer->runs.items[placer->run]
                                                                  : NULL;
}

static inline const struct bough_site *next_site(const struct access_placer *placer)
{
    return &placer->memory.sites->catalog.sites.items[placer->stored.items[placer->next].site];
}

static inline void place_next(struct access_placer *placer, size_t event, bool is_approximate)
{
    const struct bough_site *site = next_site(placer);
    const struct access *access = &placer->stored.items[placer->next++];
    *array_push(&placer->placed) = (struct bough_access){.pc = site->pc,
                                                         .address = access->address,
                                                         .value = access->value,
                                                         .size = memory_site_size(site),
                                                         .event = (uint32_t)event,
                                                         .loads = site->kind != MEMORY_STORE,
                                                         .stores = site->kind != MEMORY_LOAD,
                                                         .is_approximate = is_approximate};
    placer->run += placer->next == placer->runs.items[placer->run].end;
}

/* A mark has no pc, so its code may reach as far as the code that it leads to. */
static struct extent extent_before(uint64_t start, const struct bough_batch *batch, size_t event)
{
    const struct bough_site *site = &batch->sites[bough_event_site(batch->events[event])];
    uint64_t reach = (uint64_t)batch->distances[event] * LONGEST_INSTRUCTION;
    if (site_is_mark(site)) {
        uint64_t to_target = batch->targets[event] - start;
        return (struct extent){start, to_target > 0 ? MIN(reach, to_target) : reach};
    }
    uint64_t low = site->pc - start <= reach ? start : site->pc - MIN(reach, site->pc);
    return (struct extent){low, site->pc - low + 1};
}

static void place_before(struct access_placer *placer, size_t event, struct extent code)
{
    const struct run *run = run_at_hand(placer);
    /* If one found no place, get ahead of the branches: the next then waits for its own. */
    if (run && run->clock_after + CLOCK_SLACK < placer->clock)
        for (; run && run->clock_before < placer->clock; run = run_at_hand(placer))
            place_next(placer, event, true);
    /* An operand's place is its pc's offset in the code, and then its number. */
    for (uint64_t least = 0; run && run->clock_before <= placer->clock; run = run_at_hand(placer)) {
        const struct bough_site *site = next_site(placer);
        uint64_t offset = site->pc - code.low, place = offset << 8 | site->flags;
        if (offset >= code.size || place < least)
            break;
        least = place + 1;
        place_next(placer, event, false);
    }
}

static void place_in(struct access_placer *placer, const struct bough_batch *batch)
{
    placer->batch = *batch;
    if (batch->starts_stream)
        placer->clock = placer->start = 0;
    for (size_t i = 0; i < batch->count; i++) {
        place_before(placer, i, extent_before(placer->start, batch, i));
        placer->start = batch_successor(batch, i);
        placer->clock += site_is_conditional(&batch->sites[bough_event_site(batch->events[i])]);
    }
}

/* Those after a thread's last event come in batches without events, a memory chunk at a time. */
static bool place_remainder(struct access_placer *placer)
{
    if (!run_at_hand(placer))
        return false;
    placer->batch = batch_slice(&placer->batch, 0, 0);
    placer->batch.instructions = 0;
    placer->batch.starts_stream = placer->batch.starts_chunk = false;
    while (placer->run < placer->runs.count)
        place_next(placer, 0, false);
    return true;
}

bool access_placer_next(struct access_placer *placer, struct bough_pass *pass,
                        const struct bough_batch **batch, struct bough_error *error)
{
    placer->error = error;
    placer->placed.count = 0;
    if (!placer->is_waiting) {
        placer->coming = NULL;
        if (!pass->reader->operations->next_batch(pass, &placer->coming, error))
            return false;
    }
    const struct bough_batch *coming = placer->coming;
    placer->is_waiting = (!coming || coming->starts_stream) && place_remainder(placer);
    if (!placer->is_waiting && coming)
        place_in(placer, coming);
    placer->batch.accesses = placer->placed.items;
    placer->batch.access_count = placer->placed.count;
    *batch = !placer->failed && (placer->is_waiting || coming) ? &placer->batch : NULL;
    return !placer->failed;
}
