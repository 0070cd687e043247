#include "engine/lookup.h"

#include "engine/x86/emit.h"

#include <sys/mman.h>

enum { LONGEST_CHAIN = 8, TABLE_SIZE = LOOKUP_SLOTS * sizeof(void *) };

/* `code` is what translated code reads, and `blocks` begins the same chains by index. */
struct table {
    const uint8_t **code;
    uint32_t *blocks;
};

struct chain {
    const uint8_t **code;
    uint32_t *first;
};

struct lookup {
    void *memory; /* NULL until the mode is first used. */
    struct table by_low_bits, by_hash;
    uint8_t *hashing_routine;
};

static struct lookup lookups[MODES];
static unsigned hash_bits;
static uint8_t *routines;

static size_t table_size(size_t slots)
{
    return slots * (sizeof(void *) + sizeof(uint32_t));
}

static size_t lookup_size(void)
{
    return TABLE_SIZE + table_size(LOOKUP_SLOTS) + table_size((size_t)1 << hash_bits);
}

void lookup_reset(unsigned bits, uint8_t *code)
{
    for (size_t mode = 0; mode < MODES; mode++)
        if (lookups[mode].memory)
            sys(SYS_munmap, lookups[mode].memory, lookup_size());
    clear_bytes(lookups, sizeof lookups);
    hash_bits = bits;
    routines = code;
}

static struct table table_at(uintptr_t address, size_t slots)
{
    return (struct table){(const uint8_t **)address,
                          (uint32_t *)(address + slots * sizeof(void *))};
}

static void lay_out(uint8_t mode, void *memory)
{
    struct lookup *lookup = &lookups[mode];
    lookup->memory = memory;
    uintptr_t start = ((uintptr_t)lookup->memory + TABLE_SIZE - 1) & -(uintptr_t)TABLE_SIZE;
    lookup->by_low_bits = table_at(start, LOOKUP_SLOTS);
    lookup->by_hash = table_at(start + table_size(LOOKUP_SLOTS), (size_t)1 << hash_bits);
    lookup->hashing_routine = routines + mode * (LOOKUP_CODE_SIZE / MODES);
}

static const struct lookup *lookup_for(uint8_t mode)
{
    struct lookup *lookup = &lookups[mode];
    if (lookup->memory)
        return lookup;
    lay_out(mode, reserve(lookup_size()));
    emit_hashed_lookup(lookup->hashing_routine, lookup->by_hash.code, hash_bits,
                       cache.miss_routine);
    sys(SYS_madvise, lookup->by_low_bits.code, table_size(LOOKUP_SLOTS), ADVICE_POPULATE_WRITE);
    for (size_t i = 0; i < LOOKUP_SLOTS; i++)
        lookup->by_low_bits.code[i] = cache.miss_routine;
    return lookup;
}

struct extent lookup_extent(uint8_t mode)
{
    return (struct extent){.start = lookup_for(mode)->memory, .used = lookup_size()};
}

bool lookup_place(uint8_t mode, void *start)
{
    bool is_free = try_reserve_at(start, lookup_size(), PROT_READ | PROT_WRITE);
    if (is_free)
        lay_out(mode, start);
    return is_free;
}

const void *lookup_table(uint8_t mode)
{
    return lookup_for(mode)->by_low_bits.code;
}

static bool is_crowded(const struct block *block)
{
    const struct lookup *lookup = lookup_for(block->mode);
    return lookup->by_low_bits.code[block->pc % LOOKUP_SLOTS] == lookup->hashing_routine;
}

static struct chain chain_of(const struct block *block)
{
    const struct lookup *lookup = lookup_for(block->mode);
    struct table table = is_crowded(block) ? lookup->by_hash : lookup->by_low_bits;
    size_t slot = is_crowded(block) ? hash_to_bits(block->pc, hash_bits) : block->pc % LOOKUP_SLOTS;
    return (struct chain){&table.code[slot], &table.blocks[slot]};
}

/* Its blocks come back as they miss. */
static void drop_chain(struct chain chain, const uint8_t *replacement)
{
    __atomic_store_n(chain.code, replacement, __ATOMIC_RELEASE);
    for (uint32_t i = *chain.first; i; i = cache.blocks[i].next_by_slot)
        cache.blocks[i].in_lookup = false;
    *chain.first = 0;
}

static size_t chain_length(struct chain chain)
{
    size_t length = 0;
    for (uint32_t i = *chain.first; i; i = cache.blocks[i].next_by_slot)
        length++;
    return length;
}

void lookup_add(struct block *block)
{
    if (block->in_lookup || block->unfetchable)
        return;
    if (!is_crowded(block) && chain_length(chain_of(block)) == LONGEST_CHAIN)
        drop_chain(chain_of(block), lookups[block->mode].hashing_routine);
    struct chain chain = chain_of(block);
    uint8_t *check = cache.code + block_stand_in(block)->start;
    aim_jump(lookup_check_displacement(check), *chain.first ? *chain.code : cache.miss_routine);
    __atomic_store_n(chain.code, check, __ATOMIC_RELEASE);
    block->in_lookup = true;
    block->next_by_slot = *chain.first;
    *chain.first = block_index(block);
}

void lookup_remove(const struct block *block)
{
    if (block->in_lookup)
        drop_chain(chain_of(block), cache.miss_routine);
}
