/* Nearly every id that a program writes passes through the loop here, which must keep up with some
 * 200 million a second. Each pair of ids is looked up on its own, so the lookups overlap, and no
 * branch in the loop depends on where the program went. */
#include "record/recorder.h"

#include <sys/mman.h>

enum { FIRST_TABLE_BITS = 10, HUGE_PAGE = 2 << 20 };

static size_t table_size(const struct transit_table *table)
{
    return table->slots ? (size_t)1 << table->bits : 0;
}

static inline size_t home_of(uint64_t pair, unsigned bits)
{
    return pair * 0x9e3779b97f4a7c15 >> (64 - bits);
}

static void free_slots(struct transit_table *table)
{
    if (table->slots)
        munmap(table->slots, table_size(table) * sizeof *table->slots);
}

void transit_table_clear(struct recorder *recorder, struct transit_table *table)
{
    for (size_t i = 0; i < table_size(table); i++)
        if (table->slots[i].count > 0)
            recorder->encoder.edges.items[table->slots[i].edge].executed += table->slots[i].count;
    free_slots(table);
    *table = (struct transit_table){0};
}

/* The pair's slot, or the empty one where it belongs. */
static struct transit *probe(const struct transit_table *table, uint64_t pair)
{
    size_t mask = table_size(table) - 1, i = home_of(pair, table->bits);
    while (table->slots[i].pair != pair && table->slots[i].pair != 0)
        i = (i + 1) & mask;
    return &table->slots[i];
}

static void grow(struct transit_table *table)
{
    struct transit_table grown = {.bits = table->slots ? table->bits + 1 : FIRST_TABLE_BITS,
                                  .used = table->used};
    size_t bytes = sizeof *grown.slots << grown.bits;
    grown.slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (bytes < HUGE_PAGE ? MAP_POPULATE : 0), -1, 0);
    if (grown.slots == MAP_FAILED)
        out_of_memory();
    if (bytes >= HUGE_PAGE)
        madvise(grown.slots, bytes, MADV_HUGEPAGE);
    for (size_t i = 0; i < table_size(table); i++)
        if (table->slots[i].pair != 0)
            *probe(&grown, table->slots[i].pair) = table->slots[i];
    free_slots(table);
    *table = grown;
}

/* For a pair that is not in its home slot. Returns NULL if its second word is not a known block. */
static __attribute__((noinline)) struct transit *find_elsewhere(struct recorder *recorder,
                                                                struct space *space, uint64_t pair)
{
    struct transit_table *table = &space->transits;
    struct transit *found = probe(table, pair);
    if (found->pair == pair) {
        /* The busier of the two gets the home slot. Both stay within reach of a probe. */
        struct transit *home = &table->slots[home_of(pair, table->bits)];
        if (found->count / 2 <= home->count)
            return found;
        struct transit displaced = *home;
        *home = *found;
        *found = displaced;
        return home;
    }
    uint32_t from = (uint32_t)(pair >> 32), to = (uint32_t)pair;
    if (to == NO_BLOCK || to >= space->blocks.count)
        return NULL;
    if (++table->used * 3 > table_size(table)) {
        grow(table);
        found = probe(table, pair);
    }
    found->pair = pair;
    passage_resolve(recorder, space, from, to, found);
    return found;
}

static inline __attribute__((always_inline)) const uint32_t *
follow(struct recorder *recorder, struct stream *stream, const uint32_t *words, const uint32_t *end,
       bool recording)
{
    struct space *space = stream->space;
    struct walk_head head = stream->walk.head;
    struct transit *slots = space->transits.slots;
    unsigned bits = space->transits.bits;
    uint64_t pair = stream->block;
    for (; words < end; words++) {
        uint64_t next = pair << 32 | *(const volatile uint32_t *)words;
        struct transit *transit = &slots[home_of(next, bits)];
        if (__builtin_expect(transit->pair != next, 0)) {
            transit = find_elsewhere(recorder, space, next);
            if (!transit)
                break;
            slots = space->transits.slots;
            bits = space->transits.bits;
        }
        pair = next;
        if (!recording) {
            head.conditionals += transit->move.conditionals;
            continue;
        }
        if (__builtin_expect(++transit->count == 0, 0))
            recorder->encoder.edges.items[transit->edge].executed += 1ull << 32;
        walk_move(&stream->walk, &head, &transit->move);
    }
    recorder->phase_conditionals -= head.conditionals - stream->walk.head.conditionals;
    if (recording)
        stream->walk.head = head;
    stream->block = (uint32_t)pair;
    return words;
}

static const uint32_t *await_function(const struct recorder *recorder, struct stream *stream,
                                      const uint32_t *words, const uint32_t *end)
{
    const struct space *space = stream->space;
    for (; words < end; words++) {
        uint32_t id = *(const volatile uint32_t *)words;
        if (id == NO_BLOCK || id >= space->blocks.count ||
            recorder->shape_uses.items[space->blocks.items[id].shape].starts_recording)
            break;
        stream->block = id;
    }
    return words;
}

const uint32_t *transit_run(struct recorder *recorder, struct stream *stream, const uint32_t *words,
                            const uint32_t *end)
{
    if (stream->block == NO_BLOCK)
        return words;
    if (recorder->phase == AWAITING_FUNCTION)
        return await_function(recorder, stream, words, end);
    if (!stream->space->transits.slots)
        grow(&stream->space->transits);
    for (;;) {
        /* Short enough not to end the phase. */
        size_t run = MIN((recorder->phase_conditionals - 1) / MAX_BLOCK_CONDITIONALS, WALK_RUN);
        const uint32_t *run_end = words + MIN(run, (size_t)(end - words)), *start = words;
        if (recorder->phase == SKIPPING) {
            words = follow(recorder, stream, words, run_end, false);
        } else if (stream->at_block) {
            words = follow(recorder, stream, words, run_end, true);
            stream->node =
                recorder->shape_uses.items[stream->space->blocks.items[stream->block].shape].node;
            walk_checkpoint(&stream->walk, stream->node);
        }
        if (words == start || words < run_end)
            return words;
    }
}
