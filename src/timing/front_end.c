/* Each buffer is fully associative, and replaces its oldest entry. So nothing depends on where code
 * happens to lie, and an entry is there for as long as the count of fills stays under its expiry.
 */
#include "timing/front_end.h"

#include "trace/blocks.h"
#include "trace/catalog.h"

enum {
    LINE_BITS = 6,
    CODE_CACHES = 2,
    /* The decoders find a branch that no target buffer knew. */
    RESTEER_CYCLES = 9,
    /* The return stack is slower than a target buffer, and so are the tables of targets. */
    RETURN_TICKS = TICKS_PER_CYCLE / 2,
    INDIRECT_TICKS = 3 * TICKS_PER_CYCLE / 2,
    /* Fetching runs ahead along the predicted path, which hides all but this share of a miss. */
    EXPOSED_MISS_DIVISOR = 3,
    /* Data takes the rest of the second-level cache. */
    CODE_SHARE_DIVISOR = 2,
};

struct buffer {
    uint64_t fills, capacity;
};

struct line {
    uint64_t expiries[CODE_CACHES];
};

struct branch {
    uint64_t expiries[TARGET_BUFFER_LEVELS];
};

struct known_block {
    struct timed_block *timed;
    /* Until these, all its lines and its branch are in the first levels. */
    uint64_t lines_expiry, branch_expiry;
    uint32_t first_line, line_count; /* In `block_lines`. */
    uint8_t kind;
    uint8_t bubble;    /* In ticks. */
    bool keeps_target; /* It is an indirect branch that has had only this one, or none yet. */
    uint32_t target;
};

struct front_end {
    const struct cpu *cpu;
    const struct code *code;
    bool knows_addresses;
    struct block_table table;
    ARRAY(struct known_block) blocks;
    ARRAY(uint32_t) ids;

    struct buffer caches[CODE_CACHES], targets[TARGET_BUFFER_LEVELS];
    struct interner line_numbers;
    ARRAY(struct line) lines;
    ARRAY(uint32_t) block_lines;
    ARRAY(struct branch) branches; /* By site. */
};

/* Returns the first level that holds an entry, or their count; and fills those before it. */
static size_t look_up(struct buffer *levels, size_t count, uint64_t *expiries)
{
    size_t level = 0;
    for (; level < count && levels[level].fills >= expiries[level]; level++)
        expiries[level] = ++levels[level].fills + levels[level].capacity;
    return level;
}

static uint32_t fetch_target(struct front_end *front, struct known_block *block, uint32_t site)
{
    struct branch *branch = &array_extend(&front->branches, site + 1)[site];
    size_t level = look_up(front->targets, TARGET_BUFFER_LEVELS, branch->expiries);
    block->branch_expiry = branch->expiries[0];
    return (level < TARGET_BUFFER_LEVELS ? front->cpu->target_buffers[level].bubbles
                                         : RESTEER_CYCLES) *
           TICKS_PER_CYCLE;
}

static uint32_t fetch_lines(struct front_end *front, struct known_block *block)
{
    uint32_t ticks = 0;
    block->lines_expiry = UINT64_MAX;
    for (uint32_t i = 0; i < block->line_count; i++) {
        struct line *line = &front->lines.items[front->block_lines.items[block->first_line + i]];
        size_t level = look_up(front->caches, CODE_CACHES, line->expiries);
        ticks +=
            level ? front->cpu->caches[level].latency * TICKS_PER_CYCLE / EXPOSED_MISS_DIVISOR : 0;
        block->lines_expiry = MIN(block->lines_expiry, line->expiries[0]);
    }
    return ticks;
}

static void add_block(struct front_end *front, const struct block *block,
                      const struct bough_site *site)
{
    size_t size = 0;
    const uint8_t *bytes = code_at(front->code, block->start, &size);
    struct known_block known = {timed_block_build(front->cpu, front->knows_addresses, block->start,
                                                  block->instructions, bytes, size),
                                .first_line = (uint32_t)front->block_lines.count,
                                .kind = site_is_select(site) ? SELECT : site->kind};
    known.bubble = site->kind == BOUGH_RETURN ? RETURN_TICKS : 0;
    known.keeps_target = site->flags & BOUGH_INDIRECT && site->kind != BOUGH_RETURN;
    uint64_t end = block->start + known.timed->bytes;
    for (uint64_t line = block->start >> LINE_BITS;
         block->start && line << LINE_BITS < end && known.line_count < known.timed->bytes; line++) {
        *array_push(&front->block_lines) = intern(&front->line_numbers, &line, sizeof line, NULL);
        known.line_count++;
    }
    array_extend(&front->lines, interner_count(&front->line_numbers));
    *array_push(&front->blocks) = known;
}

static void follow_target(struct known_block *block, uint32_t target)
{
    block->keeps_target = !block->target || block->target == target;
    block->bubble = block->keeps_target ? 0 : INDIRECT_TICKS;
    block->target = target;
}

void front_end_run(struct front_end *front, const struct bough_batch *batch, bool follows_gap,
                   const uint8_t *missed, struct timed_event *events)
{
    if (follows_gap)
        front->table.next_start = 0;
    uint32_t *ids = array_extend(&front->ids, batch->count);
    blocks_in_batch(&front->table, batch, ids);
    while (front->blocks.count < front->table.list.count) {
        const struct block *block = &front->table.list.items[front->blocks.count];
        add_block(front, block, &batch->sites[block->site]);
    }
    struct known_block *blocks = front->blocks.items;
    const uint32_t *outcomes = batch->events;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct known_block *block = &blocks[ids[i]];
        uint32_t event = outcomes[i], fetch = block->bubble;
        uint8_t kind = block->kind;
        if (__builtin_expect(kind == SELECT, 0)) {
            kind |= bough_event_taken(event) ? SELECT_MOVES : 0;
            event = bough_event(bough_event_site(event), false);
        }
        if (block->keeps_target && batch->targets)
            follow_target(block, (uint32_t)batch->targets[i]);
        if (front->caches[0].fills >= block->lines_expiry)
            fetch += fetch_lines(front, block);
        if (front->targets[0].fills >=
            (block->branch_expiry | ((uint64_t)bough_event_taken(event) - 1)))
            fetch += fetch_target(front, block, bough_event_site(event));
        events[i] = (struct timed_event){block->timed, event, (uint16_t)MIN(fetch, UINT16_MAX),
                                         kind, missed && missed[i]};
    }
}

struct front_end *front_end_create(const struct cpu *cpu, const struct code *code,
                                   bool knows_addresses)
{
    struct front_end *front = allocate(1, sizeof *front);
    *front = (struct front_end){.cpu = cpu, .code = code, .knows_addresses = knows_addresses};
    for (size_t level = 0; level < TARGET_BUFFER_LEVELS; level++)
        front->targets[level].capacity = cpu->target_buffers[level].entries;
    front->caches[0].capacity = cpu->instruction_kibibytes << (10 - LINE_BITS);
    front->caches[1].capacity = (cpu->caches[1].kibibytes << (10 - LINE_BITS)) / CODE_SHARE_DIVISOR;
    return front;
}

void front_end_free(struct front_end *front)
{
    if (!front)
        return;
    for (size_t i = 0; i < front->blocks.count; i++)
        free(front->blocks.items[i].timed);
    free(front->blocks.items);
    free(front->ids.items);
    block_table_free(&front->table);
    interner_free(&front->line_numbers);
    free(front->lines.items);
    free(front->block_lines.items);
    free(front->branches.items);
    free(front);
}
