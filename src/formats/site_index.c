#include "formats/site_index.h"

/* Sparse, because a site away from its home slot costs a mispredicted call each time it runs. */
enum { FIRST_SLOT_BITS = 12, SLOTS_PER_SITE = 8, MAX_SLOT_BITS = 27 };

static size_t slot_count(const struct site_index *index)
{
    return (size_t)1 << (64 - index->shift);
}

static void make_slots(struct site_index *index, unsigned bits)
{
    index->shift = 64 - bits;
    index->slots = allocate(slot_count(index), sizeof *index->slots);
    for (size_t i = 0; i < slot_count(index); i++)
        index->slots[i].class_bits = CLASS_COUNT;
}

void site_index_start(struct site_index *index, struct catalog *catalog)
{
    index->catalog = catalog;
    make_slots(index, FIRST_SLOT_BITS);
}

void site_index_free(struct site_index *index)
{
    free(index->slots);
}

static struct site_slot *probe(const struct site_index *index, uint64_t pc, unsigned class_bits)
{
    struct site_slot *slot = site_index_home(index, pc);
    while (slot->class_bits != CLASS_COUNT && (slot->pc != pc || slot->class_bits != class_bits))
        slot = slot + 1 == index->slots + slot_count(index) ? index->slots : slot + 1;
    return slot;
}

static void grow(struct site_index *index)
{
    struct site_index old = *index;
    make_slots(index, 64 - old.shift + 1);
    for (const struct site_slot *slot = old.slots; slot < old.slots + slot_count(&old); slot++)
        if (slot->class_bits != CLASS_COUNT)
            *probe(index, slot->pc, slot->class_bits) = *slot;
    free(old.slots);
}

static struct bough_site site_of(uint64_t pc, unsigned class_bits, uint64_t target)
{
    bool indirect = class_bits & (CLASS_INDIRECT | CLASS_RETURN);
    return (struct bough_site){
        .pc = pc,
        .target = indirect ? 0 : target,
        .module = BOUGH_NO_MODULE,
        .kind = class_bits & CLASS_RETURN ? BOUGH_RETURN
                : class_bits & CLASS_CALL ? BOUGH_CALL
                                          : BOUGH_JUMP,
        .flags = (class_bits & CLASS_CONDITIONAL ? BOUGH_CONDITIONAL : 0) |
                 (indirect ? BOUGH_INDIRECT : 0),
    };
}

uint32_t site_index_search(struct site_index *index, uint64_t pc, unsigned class_bits,
                           uint64_t target)
{
    struct site_slot *slot = probe(index, pc, class_bits);
    if (slot->class_bits != CLASS_COUNT) {
        /* Trade places with the home slot, so that the branches now running are found at once.
         * Every slot between the two is in use, so the other entry can still be reached. */
        struct site_slot *home = site_index_home(index, pc), found = *slot;
        *slot = *home;
        *home = found;
        return found.site;
    }
    if (site_index_is_full(index))
        return 0;
    uint32_t site = (uint32_t)index->catalog->sites.count;
    *array_push(&index->catalog->sites) = site_of(pc, class_bits, target);
    *slot = (struct site_slot){pc, class_bits, site};
    if ((size_t)site * SLOTS_PER_SITE > slot_count(index) && 64 - index->shift < MAX_SLOT_BITS)
        grow(index);
    return site;
}
