/* Nearly every word that a program writes passes through the two loops here. The first finds where
 * a run's transits are and fetches them, so that their cache misses overlap. In neither does a
 * branch depend on where the program went, unless a lookup misses. All but what is new is done
 * without the recorder's lock. */
#include "record/recorder.h"

enum { RUN = 256, CACHE_LINE_WORDS = 16 };

_Static_assert(RUN + MAX_MEMBERS <= WALK_RUN,
               "the walk has room for a run, with one word taken edge by edge");

struct lookup {
    uint64_t pair;
    struct transit *home;
};

struct run {
    uint32_t words[1 + RUN]; /* From the one before. */
    struct lookup lookups[RUN];
    const struct transit *last; /* That was taken. */
};

/* A space's `numbers`, as they were when the lock was last held. */
struct numbering {
    const uint32_t *numbers;
    size_t count;
};

/* Returns how many words are known blocks. Of a pair, the earlier word keeps the member that it got
 * to, and the later only says where it begins. */
static __attribute__((noinline)) size_t
locate(struct run *run, size_t count, struct numbering numbering, const struct transit_table *table)
{
    struct transit *slots = table->slots;
    unsigned bits = table->bits;
    uint64_t last = numbering.numbers[run->words[0] & ID_MASK] | (run->words[0] & ~ID_MASK);
    for (size_t i = 0; i < count; i++) {
        uint32_t word = run->words[i + 1], id = word & ID_MASK;
        if (id >= numbering.count || numbering.numbers[id] == 0)
            return i;
        uint64_t number = numbering.numbers[id], pair = number << 32 | last;
        run->lookups[i] = (struct lookup){.pair = pair, .home = transit_home(slots, bits, pair)};
        __builtin_prefetch(run->lookups[i].home);
        last = number + (word - id);
    }
    return count;
}

/* Stops at a transit that is not near home, or does not match. It makes no call, so the head stays
 * in registers. */
static inline __attribute__((always_inline)) size_t take_while_quick(struct run *run, size_t first,
                                                                     size_t count,
                                                                     struct walk_head *head,
                                                                     uint64_t *clocks)
{
    uint8_t *next_code = head->next_code;
    uint32_t *top_frame = head->top_frame;
    uint64_t conditionals = 0, instructions = head->instructions;
    const struct lookup *next = run->lookups + first, *end = run->lookups + count;
    struct transit *transit = NULL;
    for (; next < end; next++) {
        transit = next->home + (next->home->pair != next->pair);
        if (transit->pair != next->pair || !move_matches(&transit->move, top_frame))
            break;
        transit->count++;
        conditionals += transit->move.conditionals;
        instructions += transit->move.instructions;
        move_write(&transit->move, &next_code, &top_frame);
        if (clocks)
            clocks[next - run->lookups] = instructions;
    }
    run->last = transit;
    head->next_code = next_code;
    head->conditionals += conditionals;
    head->top_frame = top_frame;
    head->instructions = instructions;
    return (size_t)(next - run->lookups);
}

static __attribute__((noinline)) size_t take_quickly(struct run *run, size_t first, size_t count,
                                                     struct walk_head *head, uint64_t *clocks)
{
    return clocks ? take_while_quick(run, first, count, head, clocks)
                  : take_while_quick(run, first, count, head, NULL);
}

/* Returns NULL if the earlier word claims members that it lacks. */
static struct transit *find_or_add(struct recorder *recorder, struct stream *stream,
                                   const struct run *run, size_t i)
{
    struct transit_table *table = &stream->drain->transits;
    struct lookup lookup = run->lookups[i];
    struct transit *transit = lookup.home + (lookup.home->pair != lookup.pair);
    transit = transit->pair == lookup.pair ? transit : transit_find(table, lookup.pair);
    if (transit)
        return transit;
    drain_lock(stream->drain);
    if (is_known_word(stream->space, run->words[i])) {
        struct way way;
        passage_resolve(recorder, stream->space, run->words[i], run->words[i + 1], &way);
        transit = transit_add(table, lookup.pair, &way, &recorder->encoder);
    }
    drain_unlock(stream->drain);
    return transit;
}

static void take_slowly(struct recorder *recorder, struct stream *stream, struct transit *transit)
{
    transit->count++;
    if (transit->edge_count == 1 || move_matches(&transit->move, stream->walk.head.top_frame)) {
        walk_move(&stream->walk, &transit->move);
        return;
    }
    const uint32_t *edges = stream->drain->transits.edges.items + transit->first_edge;
    drain_lock(stream->drain);
    for (size_t i = 0; i < transit->edge_count; i++)
        walk_move(&stream->walk, &recorder->encoder.edges.items[edges[i]].move);
    drain_unlock(stream->drain);
    walk_make_room(&stream->walk);
}

/* Returns how many it took, which is all of them unless the program has scribbled. */
static size_t record_run(struct recorder *recorder, struct stream *stream, struct run *run,
                         size_t count, uint64_t *clocks)
{
    struct walk *walk = &stream->walk;
    size_t done = 0;
    while (done < count && (done = take_quickly(run, done, count, &walk->head, clocks)) < count) {
        struct transit *transit = find_or_add(recorder, stream, run, done);
        if (!transit)
            return done;
        take_slowly(recorder, stream, transit);
        if (clocks)
            clocks[done] = walk->head.instructions;
        run->last = transit;
        done++;
    }
    stream->node = run->last->node;
    if (walk_make_room(walk)) {
        if (!recorder->encoder.drops_chunks)
            walk_pack(walk, stream->drain->compressor);
        drain_lock(stream->drain);
        walk_end_chunk(walk, stream->node);
        drain_unlock(stream->drain);
    }
    return done;
}

/* There are no superblocks then, so every pair of known words has a transit. */
static uint64_t conditionals_of_run(struct recorder *recorder, struct stream *stream,
                                    const struct run *run, size_t count)
{
    uint64_t conditionals = 0;
    for (size_t i = 0; i < count; i++) {
        const struct transit *transit = find_or_add(recorder, stream, run, i);
        conditionals += transit ? transit->move.conditionals : 0;
    }
    return conditionals;
}

static const uint32_t *await_function(const struct recorder *recorder, struct stream *stream,
                                      const uint32_t *words, const uint32_t *end)
{
    const struct space *space = stream->space;
    for (; words < end; words++) {
        uint32_t word = *(const volatile uint32_t *)words;
        if (!is_known_word(space, word) ||
            recorder->shape_uses.items[space->blocks.items[word & ID_MASK].shape].starts_recording)
            break;
        stream->block = word;
    }
    return words;
}

const uint32_t *transit_run(struct recorder *recorder, struct stream *stream, const uint32_t *words,
                            const uint32_t *end)
{
    if (stream->block == NO_BLOCK || (recorder->phase == RECORDING && !stream->at_block))
        return words;
    if (recorder->phase == AWAITING_FUNCTION)
        return await_function(recorder, stream, words, end);
    struct transit_table *table = &stream->drain->transits;
    struct numbering numbering = {stream->space->numbers.items, stream->space->numbers.count};
    bool skips = recorder->phase == SKIPPING;
    uint64_t allowed = recorder->phase_conditionals - 1, conditionals = 0;
    struct run run;
    drain_unlock(stream->drain);
    for (size_t count = RUN; count == RUN; words += count) {
        /* Short enough not to end the phase. One that can end has no superblocks. */
        count = MIN(MIN((allowed - conditionals) / MAX_BLOCK_BRANCHES, RUN), (size_t)(end - words));
        for (size_t ahead = RUN; ahead < 2 * (size_t)RUN; ahead += CACHE_LINE_WORDS)
            __builtin_prefetch(words + ahead); /* They are still in another core's cache. */
        run.words[0] = stream->block;
        memcpy(run.words + 1, words, count * sizeof *words);
        transit_table_reserve(table, RUN);
        count = locate(&run, count, numbering, table);
        uint64_t before = stream->walk.head.conditionals;
        if (skips)
            conditionals += conditionals_of_run(recorder, stream, &run, count);
        else if (count > 0)
            count =
                record_run(recorder, stream, &run, count,
                           stream->clocks ? stream->clocks + (words - stream->clocked_ids) : NULL);
        conditionals += stream->walk.head.conditionals - before;
        stream->block = run.words[count];
    }
    drain_lock(stream->drain);
    recorder->phase_conditionals -= conditionals;
    return words;
}
