#include "timing/front_end.h"

#include "trace/blocks.h"

enum {
    LINE_BITS = 6,
    BUFFER_WAYS = 4,
    /* The decoders find a branch that no target buffer knew. */
    RESTEER_CYCLES = 9,
    /* Fetching runs ahead along the predicted path, which hides all but this share of a miss. */
    EXPOSED_MISS_DIVISOR = 3,
    /* Data takes the rest of the second-level cache. */
    CODE_SHARE_DIVISOR = 2,
};

/* Each set keeps its most recently used tag first. */
struct tag_sets {
    uint32_t *tags;
    uint32_t set_mask, ways;
};

struct front_end {
    const struct cpu *cpu;
    const struct code *code;
    bool knows_addresses;
    struct block_table table;
    ARRAY(struct timed_block *) blocks;
    ARRAY(uint32_t) ids;
    struct tag_sets buffers[TARGET_BUFFER_LEVELS], caches[2];
    uint64_t line; /* The last that was fetched. */
};

static struct tag_sets sets_of(uint32_t entries, uint32_t ways)
{
    return (struct tag_sets){allocate(entries, sizeof(uint32_t)), entries / ways - 1, ways};
}

static inline bool touch(const struct tag_sets *sets, uint32_t index, uint32_t tag)
{
    uint32_t *set = &sets->tags[(index & sets->set_mask) * sets->ways], moved = set[0];
    set[0] = tag;
    for (uint32_t way = 1; way < sets->ways && moved != tag; way++) {
        uint32_t next = set[way];
        set[way] = moved;
        moved = next;
    }
    return moved == tag;
}

/* Branches are placed by a hash, so that code that only moves costs the same. */
static uint32_t target_bubbles(struct front_end *front, uint32_t site)
{
    uint32_t index = site * 0x9e3779b1 >> 14;
    for (size_t level = 0; level < TARGET_BUFFER_LEVELS; level++)
        if (touch(&front->buffers[level], index, site + 1))
            return front->cpu->target_buffers[level].bubbles;
    return RESTEER_CYCLES;
}

static uint32_t cache_stall(struct front_end *front, const struct timed_block *block)
{
    uint32_t ticks = 0;
    uint64_t line = block->start >> LINE_BITS,
             last = (block->start + block->bytes - 1) >> LINE_BITS;
    for (line += line == front->line; line <= last && block->start && block->bytes; line++) {
        uint32_t tag = (uint32_t)(line ^ line >> 32) | 1u << 31;
        if (!touch(&front->caches[0], (uint32_t)line, tag))
            ticks +=
                front->cpu->caches[touch(&front->caches[1], (uint32_t)line, tag) ? 1 : 2].latency *
                TICKS_PER_CYCLE / EXPOSED_MISS_DIVISOR;
    }
    front->line = last;
    return ticks;
}

static void decode_new_blocks(struct front_end *front)
{
    while (front->blocks.count < front->table.list.count) {
        const struct block *block = &front->table.list.items[front->blocks.count];
        size_t size = 0;
        const uint8_t *bytes = code_at(front->code, block->start, &size);
        *array_push(&front->blocks) = timed_block_build(
            front->cpu, front->knows_addresses, block->start, block->instructions, bytes, size);
    }
}

void front_end_run(struct front_end *front, const struct bough_batch *batch, bool follows_gap,
                   const uint8_t *missed, struct timed_event *events)
{
    if (follows_gap)
        front->table.next_start = 0;
    blocks_in_batch(&front->table, batch, array_extend(&front->ids, batch->count));
    decode_new_blocks(front);
    for (size_t i = 0; i < batch->count; i++) {
        const struct timed_block *block = front->blocks.items[front->ids.items[i]];
        uint32_t site = bough_event_site(batch->events[i]), fetch = cache_stall(front, block);
        if (bough_event_taken(batch->events[i]))
            fetch += target_bubbles(front, site) * TICKS_PER_CYCLE;
        events[i] = (struct timed_event){block, batch->events[i], (uint16_t)MIN(fetch, UINT16_MAX),
                                         batch->sites[site].kind, missed && missed[i]};
    }
}

struct front_end *front_end_create(const struct cpu *cpu, const struct code *code,
                                   bool knows_addresses)
{
    struct front_end *front = allocate(1, sizeof *front);
    *front = (struct front_end){.cpu = cpu, .code = code, .knows_addresses = knows_addresses};
    for (size_t level = 0; level < TARGET_BUFFER_LEVELS; level++)
        front->buffers[level] = sets_of(cpu->target_buffers[level].entries, BUFFER_WAYS);
    const struct cache_geometry *first = &cpu->instruction_cache, *second = &cpu->caches[1];
    front->caches[0] = sets_of(first->kibibytes << (10 - LINE_BITS), first->ways);
    front->caches[1] =
        sets_of((second->kibibytes << (10 - LINE_BITS)) / CODE_SHARE_DIVISOR, second->ways);
    return front;
}

void front_end_free(struct front_end *front)
{
    if (!front)
        return;
    for (size_t i = 0; i < front->blocks.count; i++)
        free(front->blocks.items[i]);
    free(front->blocks.items);
    free(front->ids.items);
    block_table_free(&front->table);
    for (size_t level = 0; level < TARGET_BUFFER_LEVELS; level++)
        free(front->buffers[level].tags);
    free(front->caches[0].tags);
    free(front->caches[1].tags);
    free(front);
}
