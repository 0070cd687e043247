/* Nearly every id that a program writes passes through the loops here, which must keep up with some
 * 300 million a second. Each group or pair of ids is looked up on its own, so the lookups overlap,
 * and no branch depends on where the program went unless a lookup misses. */
#include "record/recorder.h"
#include "record/x86/groups.h"

#include <sys/mman.h>

enum {
    FIRST_TABLE_BITS = 10,
    /* Small tables are kept sparse, for fewer collisions; large ones dense, for fewer cache misses.
     */
    SPARSE_TABLE_BITS = 16,
    HUGE_PAGE = 2 << 20,
    /* A table of groups is large, so only busy address spaces get one, and only so many. */
    MOVES_BEFORE_GROUPS = 1 << 20,
    MAX_GROUP_TABLES = 16,
    ADMISSION_ODDS = 8,
    /* A large program's paths can outnumber the groups. Then pairs alone are quicker, for a while.
     */
    TOO_MANY_MISSES = MAX_RUN_GROUPS / 5,
    RUNS_WITHOUT_GROUPS = 7,
};

static size_t table_size(const struct transit_table *table)
{
    return table->slots ? (size_t)1 << table->bits : 0;
}

static inline size_t home_of(uint64_t pair, size_t mask)
{
    return pair * 0x9e3779b97f4a7c15 >> 36 & mask;
}

/* The pair's slot, or the empty one where it belongs. */
static inline struct transit *probe(const struct transit_table *table, uint64_t pair)
{
    size_t mask = table_size(table) - 1, i = home_of(pair, mask);
    while (table->slots[i].pair != pair && table->slots[i].pair != 0)
        i = (i + 1) & mask;
    return &table->slots[i];
}

/* The earlier id is the lower half, as in memory. */
static inline uint64_t pair_at(const uint32_t *ids)
{
    uint64_t pair;
    memcpy(&pair, ids, sizeof pair);
    return pair;
}

/* Moves a group's count to its pairs. */
static void settle_group(struct transit_table *table, struct group *group)
{
    for (size_t i = 0; i < GROUP_MOVES && group->count > 0; i++)
        probe(table, pair_at(group->ids + i))->count += group->count;
    group->count = 0;
}

static void *map_table(size_t size)
{
    void *table = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (size < HUGE_PAGE ? MAP_POPULATE : 0), -1, 0);
    if (table == MAP_FAILED)
        out_of_memory();
    if (size >= HUGE_PAGE)
        madvise(table, size, MADV_HUGEPAGE);
    return table;
}

static void unmap_slots(struct transit_table *table)
{
    if (table->slots)
        munmap(table->slots, table_size(table) * sizeof *table->slots);
}

void transit_table_clear(struct recorder *recorder, struct transit_table *table)
{
    if (table->groups) {
        for (size_t i = 0; i < 1 << GROUP_BITS; i++)
            settle_group(table, &table->groups[i]);
        munmap(table->groups, sizeof(struct group) << GROUP_BITS);
        recorder->group_tables--;
    }
    for (size_t i = 0; i < table_size(table); i++)
        if (table->slots[i].count > 0)
            recorder->encoder.edges.items[table->slots[i].edge].executed += table->slots[i].count;
    unmap_slots(table);
    *table = (struct transit_table){0};
}

static void grow(struct transit_table *table)
{
    struct transit_table grown = *table;
    grown.bits = table->slots ? table->bits + 1 : FIRST_TABLE_BITS;
    grown.slots = map_table(sizeof *grown.slots << grown.bits);
    for (size_t i = 0; i < table_size(table); i++)
        if (table->slots[i].pair != 0)
            *probe(&grown, table->slots[i].pair) = table->slots[i];
    unmap_slots(table);
    *table = grown;
}

/* For a word that was a known block when it was first read, and is unless the program scribbles. */
static uint32_t checked_block(const struct stream *stream, uint32_t id)
{
    return id != NO_BLOCK && id < stream->space->blocks.count ? id : stream->block;
}

/* For a pair that is not in its home slot. Returns NULL if its second word is not a known block. */
static __attribute__((noinline)) struct transit *find_elsewhere(struct recorder *recorder,
                                                                struct space *space, uint64_t pair)
{
    struct transit_table *table = &space->transits;
    struct transit *found = probe(table, pair);
    if (found->pair == pair) {
        /* The busier of the two gets the home slot. Both stay within reach of a probe. */
        struct transit *home = &table->slots[home_of(pair, table_size(table) - 1)];
        if (found->count / 2 <= home->count)
            return found;
        struct transit displaced = *home;
        *home = *found;
        *found = displaced;
        return home;
    }
    uint32_t from = (uint32_t)pair, to = (uint32_t)(pair >> 32);
    if (to == NO_BLOCK || to >= space->blocks.count)
        return NULL;
    if (++table->used * (table->bits < SPARSE_TABLE_BITS ? 4 : 2) > table_size(table)) {
        grow(table);
        found = probe(table, pair);
    }
    found->pair = pair;
    passage_resolve(recorder, space, from, to, found);
    return found;
}

/* Goes on from block `*from`, a pair at a time. */
static inline __attribute__((always_inline)) const uint32_t *
follow_pairs(struct recorder *recorder, struct stream *stream, struct walk_head *head,
             uint32_t *from, const uint32_t *words, const uint32_t *end, bool recording,
             uint64_t *clocks)
{
    struct transit_table *table = &stream->space->transits;
    struct transit *slots = table->slots;
    size_t mask = table_size(table) - 1;
    uint64_t last = *from;
    for (; words < end; words++) {
        /* A segment is followed by a page that only the engine guards. */
        __builtin_prefetch(&slots[home_of(pair_at(words + PAIR_LOOKAHEAD), mask)]);
        uint64_t id = *(const volatile uint32_t *)words, next = id << 32 | last;
        struct transit *transit = &slots[home_of(next, mask)];
        if (__builtin_expect(transit->pair != next, 0)) {
            transit = find_elsewhere(recorder, stream->space, next);
            if (!transit)
                break;
            slots = table->slots;
            mask = table_size(table) - 1;
        }
        last = id;
        if (recording) {
            transit->count++;
            walk_move(&stream->walk, head, &transit->move);
            if (clocks)
                *clocks++ = head->instructions;
        } else {
            head->conditionals += transit->move.conditionals;
        }
    }
    *from = (uint32_t)last;
    return words;
}

static __attribute__((noinline)) const uint32_t *record_pairs(struct recorder *recorder,
                                                              struct stream *stream,
                                                              const uint32_t *words,
                                                              const uint32_t *end)
{
    struct walk_head head = stream->walk.head;
    words = follow_pairs(recorder, stream, &head, &stream->block, words, end, true, NULL);
    stream->walk.head = head;
    return words;
}

static const uint32_t *record_and_clock_pairs(struct recorder *recorder, struct stream *stream,
                                              const uint32_t *words, const uint32_t *end)
{
    struct walk_head head = stream->walk.head;
    words = follow_pairs(recorder, stream, &head, &stream->block, words, end, true,
                         stream->clocks + (words - stream->clocked_ids));
    stream->walk.head = head;
    return words;
}

/* What comes often is soon let in, and what comes once seldom displaces it. */
static void admit_group(struct transit_table *table, struct group *place, const uint32_t *ids)
{
    if (place->count != UINT16_MAX && ++table->misses % ADMISSION_ODDS != 0)
        return;
    settle_group(table, place);
    struct group group = group_begin(ids);
    for (size_t i = 0; i < GROUP_MOVES; i++) {
        const struct transit *transit = probe(table, pair_at(group.ids + i));
        if (transit->pair == 0 || !group_add(&group, &transit->move))
            return;
    }
    *place = group;
}

/* The word before `words` must be the stream's block. */
static const uint32_t *record_groups(struct recorder *recorder, struct stream *stream,
                                     const uint32_t *words, const uint32_t *end)
{
    struct transit_table *table = &stream->space->transits;
    struct group *places[MAX_RUN_GROUPS + GROUP_LOOKAHEAD];
    size_t count = (size_t)(end - words) / GROUP_MOVES;
    groups_locate(table->groups, words - 1, count, places);
    for (size_t i = 0;; i++, words += GROUP_MOVES) {
        size_t hits = groups_move(places + i, words - 1, count - i, &stream->walk.head);
        i += hits;
        words += hits * GROUP_MOVES;
        if (hits > 0)
            stream->block = checked_block(stream, words[-1]);
        if (i == count)
            return record_pairs(recorder, stream, words, end);
        const uint32_t *stop = record_pairs(recorder, stream, words, words + GROUP_MOVES);
        if (stop < words + GROUP_MOVES)
            return stop;
        admit_group(table, places[i], words - 1);
    }
}

static const uint32_t *record_run(struct recorder *recorder, struct stream *stream,
                                  const uint32_t *words, const uint32_t *end)
{
    struct transit_table *table = &stream->space->transits;
    if (!stream->clocks && !table->groups && table->moves >= MOVES_BEFORE_GROUPS &&
        recorder->group_tables < MAX_GROUP_TABLES && groups_are_supported()) {
        table->groups = map_table(sizeof(struct group) << GROUP_BITS);
        recorder->group_tables++;
    }
    uint64_t conditionals = stream->walk.head.conditionals;
    const uint32_t *stop;
    if (stream->clocks) {
        stop = record_and_clock_pairs(recorder, stream, words, end);
    } else if (table->groups && table->runs_without_groups == 0) {
        size_t misses = table->misses;
        stop = record_pairs(recorder, stream, words, words + 1);
        stop = stop > words ? record_groups(recorder, stream, stop, end) : stop;
        table->runs_without_groups =
            table->misses - misses > TOO_MANY_MISSES ? RUNS_WITHOUT_GROUPS : 0;
    } else {
        stop = record_pairs(recorder, stream, words, end);
        table->runs_without_groups -= table->runs_without_groups > 0;
    }
    recorder->phase_conditionals -= stream->walk.head.conditionals - conditionals;
    stream->node =
        recorder->shape_uses.items[stream->space->blocks.items[stream->block].shape].node;
    walk_checkpoint(&stream->walk, stream->node);
    table->moves += (size_t)(stop - words);
    if (table->moves > INT32_MAX) /* Before any count can overflow. */
        transit_table_clear(recorder, table);
    return stop;
}

static const uint32_t *skip_run(struct recorder *recorder, struct stream *stream,
                                const uint32_t *words, const uint32_t *end)
{
    struct walk_head head = {0};
    words = follow_pairs(recorder, stream, &head, &stream->block, words, end, false, NULL);
    recorder->phase_conditionals -= head.conditionals;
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
    if (recorder->phase == RECORDING && !stream->at_block)
        return words;
    for (;;) {
        /* Short enough not to end the phase. */
        size_t run = MIN((recorder->phase_conditionals - 1) / MAX_BLOCK_BRANCHES, WALK_RUN);
        const uint32_t *run_end = words + MIN(run, (size_t)(end - words));
        if (run_end == words)
            return words;
        if (!stream->space->transits.slots)
            grow(&stream->space->transits);
        words =
            (recorder->phase == SKIPPING ? skip_run : record_run)(recorder, stream, words, run_end);
        if (words < run_end)
            return words;
    }
}
