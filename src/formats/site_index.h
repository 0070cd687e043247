/* Finds the site of a branch that a foreign trace names by its address, adding it when new. */
#ifndef BOUGH_FORMATS_SITE_INDEX_H
#define BOUGH_FORMATS_SITE_INDEX_H

#include "trace/catalog.h"

/* A branch's class, in four bits. The values are SBBT's, so its reader need not translate. */
enum branch_class {
    CLASS_JUMP = 0,
    CLASS_CONDITIONAL = 1,
    CLASS_INDIRECT = 2,
    CLASS_RETURN = 4,
    CLASS_CALL = 8,
    CLASS_MARK = CLASS_CALL | CLASS_RETURN, /* No branch has it. */
    CLASS_COUNT = 16,
};

struct site_slot {
    uint64_t pc;
    uint32_t class_bits; /* CLASS_COUNT in an empty slot. */
    uint32_t site;
};

struct site_index {
    struct catalog *catalog;
    struct site_slot *slots;
    unsigned shift; /* 64 less the bits of a slot's number. */
};

void site_index_start(struct site_index *index, struct catalog *catalog);
void site_index_free(struct site_index *index);

/* The whole search, which may move the slots. Past MAX_SITES new branches get site 0, and
 * site_index_is_full says so. */
uint32_t site_index_search(struct site_index *index, uint64_t pc, unsigned class_bits,
                           uint64_t target);

static inline bool site_index_is_full(const struct site_index *index)
{
    return index->catalog->sites.count >= MAX_SITES;
}

static inline struct site_slot *site_index_home(const struct site_index *index, uint64_t pc)
{
    return &index->slots[pc * 0x9e3779b97f4a7c15 >> index->shift];
}

static inline uint32_t site_index_find(struct site_index *index, uint64_t pc, unsigned class_bits,
                                       uint64_t target)
{
    const struct site_slot *slot = site_index_home(index, pc);
    if (__builtin_expect(slot->pc == pc && slot->class_bits == class_bits, 1))
        return slot->site;
    return site_index_search(index, pc, class_bits, target);
}

static inline unsigned class_of_site(const struct bough_site *site)
{
    return (site->flags & BOUGH_CONDITIONAL ? CLASS_CONDITIONAL : 0) |
           (site->flags & BOUGH_INDIRECT ? CLASS_INDIRECT : 0) |
           (site->kind == BOUGH_RETURN ? CLASS_RETURN : 0) |
           (site->kind == BOUGH_CALL ? CLASS_CALL : 0);
}

#endif
