#include "engine/forming.h"

#include "engine/channel.h"
#include "engine/regions.h"
#include "engine/x86/superblock.h"

enum {
    SAMPLE_STRIDE = 127,
    /* Samples of a block, by when forming has about paid for itself. It doubles each time, up to a
       point. */
    HOT = 12,
    MAX_DOUBLINGS = 4,
    SEARCH_REACH = 1024,
    MIN_WITNESSES = 3,
    MAX_WITNESSES = 32,
    /* A path goes on while this part of its first witnesses are left. */
    LEAST_SHARE = 10,
};

_Static_assert(HOT << MAX_DOUBLINGS <= UINT8_MAX, "a heat holds its degrees");

struct segment {
    const uint32_t *first, *end;
};

/* A place in the sequence of blocks that a segment's words stand for. */
struct witness {
    const uint32_t *word;
    uint32_t member;
};

static uint8_t this_round;

/* NULL for an escape, and for an id from before a flush. */
static struct heat *heat_of(uint32_t word)
{
    uint32_t index = (word & ID_MASK) - cache.id_base;
    return index < cache.heat_count ? &cache.heats[index] : NULL;
}

/* Its index, or 0. */
static uint32_t block_at(struct witness witness)
{
    const struct heat *heat = heat_of(*witness.word);
    const struct block *block = &cache.blocks[heat ? heat->block : 0];
    if (!heat || !heat->head_id)
        return block_index(block);
    return witness.member < block->member_count
               ? cache.members[block->first_member + witness.member].block
               : 0;
}

static uint32_t step_on(struct witness *witness, struct segment segment)
{
    if (witness->member++ >= *witness->word >> ID_BITS)
        *witness = (struct witness){.word = witness->word + 1};
    return witness->word < segment.end ? block_at(*witness) : 0;
}

/* The runs of `head` that are near a sample. */
static size_t find_witnesses(struct witness *witnesses, const struct block *head,
                             const uint32_t *sample, struct segment segment)
{
    uint32_t own = head->id, stand_in = block_stand_in(head)->id;
    const uint32_t *end = sample + MIN(segment.end - sample, SEARCH_REACH);
    size_t count = 0;
    for (const uint32_t *word = end - MIN(end - segment.first, 2 * SEARCH_REACH);
         word < end && count < MAX_WITNESSES; word++)
        if (*word == own || (*word & ID_MASK) == stand_in)
            witnesses[count++] = (struct witness){.word = word};
    return count;
}

/* Moves the witnesses on by a block, and keeps those that reach the likeliest one, which it
 * returns. */
static uint32_t follow_majority(struct witness *witnesses, size_t *count, struct segment segment)
{
    uint32_t reached[MAX_WITNESSES], likeliest = 0;
    size_t lead = 0, kept = 0;
    for (size_t i = 0; i < *count; i++) {
        reached[i] = step_on(&witnesses[i], segment);
        likeliest = lead == 0 ? reached[i] : likeliest;
        lead += reached[i] == likeliest ? 1 : -1;
    }
    for (size_t i = 0; i < *count; i++)
        if (reached[i] == likeliest)
            witnesses[kept++] = witnesses[i];
    *count = kept;
    return likeliest;
}

struct plan {
    struct block *path[MAX_MEMBERS + 1];
    uint8_t support[MAX_MEMBERS]; /* How many witnesses got as far. */
    size_t count;
};

/* Witnesses have come the same way so far, so a branch is judged in its context: by a path profile.
 */
static void choose_path(struct plan *plan, struct witness *witnesses, size_t count,
                        struct segment segment)
{
    size_t all = count, closed = 0;
    for (plan->count = 0; plan->count < MAX_MEMBERS;) {
        size_t before = count;
        uint32_t next = follow_majority(witnesses, &count, segment);
        if (next == 0)
            break;
        plan->support[plan->count++] = (uint8_t)before;
        const struct block *block = plan->path[plan->count] = &cache.blocks[next];
        closed = block == plan->path[0] ? plan->count : closed;
        if (2 * count <= before || LEAST_SHARE * count < all)
            break;
    }
    /* A loop is copied a whole number of times. */
    if (closed > 1)
        plan->count = closed;
}

static void watch(const struct block *head, size_t usual_reach)
{
    heat_of(head->id)->usual_reach = (uint8_t)usual_reach;
    heat_of(block_stand_in(head)->id)->head_id = head->id;
}

void form_along(struct block *const *path, size_t count)
{
    size_t taken = superblock_build(path, count);
    if (taken > 0)
        watch(path[0], taken / 2);
}

static void form(struct block *head, const uint32_t *sample, struct segment segment)
{
    struct witness witnesses[MAX_WITNESSES];
    struct heat *heat = heat_of(head->id);
    struct plan plan = {.path = {head}};
    size_t count = find_witnesses(witnesses, head, sample, segment), reach = 0;
    if (count < MIN_WITNESSES)
        return;
    choose_path(&plan, witnesses, count, segment);
    size_t taken = superblock_build(plan.path, plan.count);
    for (size_t i = 0; i < taken; i++) {
        /* Their heat came from this path, and so does the rest of this segment's. */
        struct heat *member = heat_of(plan.path[i]->id);
        member->degrees = 0;
        member->round = this_round;
        reach += plan.support[i];
    }
    if (taken > 0)
        watch(head, reach / count);
    heat->formings += heat->formings < MAX_DOUBLINGS;
}

/* A block is heated by running. A head is heated when its superblock is left much earlier than it
 * used to be, which means that a branch has changed phase. */
static void take_sample(struct thread *thread, const uint32_t *sample, struct segment segment)
{
    struct heat *heat = heat_of(*sample);
    if (heat && heat->head_id)
        heat = heat_of(heat->head_id);
    if (!heat || heat->round == this_round)
        return;
    if (heat->usual_reach && 2 * ((*sample >> ID_BITS) + 1) > heat->usual_reach) {
        heat->degrees -= heat->degrees > 0;
    } else if (++heat->degrees >> heat->formings >= HOT) {
        heat->degrees = 0;
        heat->round = this_round;
        struct block *head = &cache.blocks[heat->block];
        if (head->checks_source)
            thread->hot_checked_pc = head->pc;
        else if (cache_has_room() && (channel->forms_again || !head->superblock))
            form(head, sample, segment);
    }
}

void form_superblocks(struct thread *thread)
{
    if (!channel->forms_superblocks || guest_serves_faults || !engine_try_lock())
        return;
    /* Another thread may arm the ring's own view. */
    const uint32_t *first = (const uint32_t *)ring_unguarded(thread, thread->ring.segment);
    struct segment segment = {first, first + segment_size(thread->ring.slot) / sizeof *first};
    this_round = this_round % UINT8_MAX + 1;
    for (const uint32_t *sample = first; sample < segment.end; sample += SAMPLE_STRIDE)
        take_sample(thread, sample, segment);
    engine_unlock();
}
