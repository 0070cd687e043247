#include "engine/lookup.h"

#include "engine/x86/emit.h"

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

static struct table by_low_bits, by_hash;
static unsigned hash_bits;
static const uint8_t *hashing_routine;

static size_t table_size(size_t slots)
{
    return slots * (sizeof(void *) + sizeof(uint32_t));
}

size_t lookup_size(unsigned bits)
{
    return TABLE_SIZE + table_size(LOOKUP_SLOTS) + table_size((size_t)1 << bits);
}

static struct table table_at(uintptr_t address, size_t slots)
{
    return (struct table){(const uint8_t **)address,
                          (uint32_t *)(address + slots * sizeof(void *))};
}

void lookup_init(void *memory, unsigned bits, uint8_t *code, bool memory_is_zero)
{
    if (!memory_is_zero)
        clear_bytes(memory, lookup_size(bits));
    uintptr_t start = ((uintptr_t)memory + TABLE_SIZE - 1) & -(uintptr_t)TABLE_SIZE;
    by_low_bits = table_at(start, LOOKUP_SLOTS);
    by_hash = table_at(start + table_size(LOOKUP_SLOTS), (size_t)1 << bits);
    hash_bits = bits;
    hashing_routine = code;
    emit_hashed_lookup(code, by_hash.code, bits, cache.miss_routine);
    sys(SYS_madvise, start, TABLE_SIZE, ADVICE_POPULATE_WRITE);
    for (size_t i = 0; i < LOOKUP_SLOTS; i++)
        by_low_bits.code[i] = cache.miss_routine;
}

const void *lookup_table(void)
{
    return by_low_bits.code;
}

static bool is_crowded(uint64_t pc)
{
    return by_low_bits.code[pc % LOOKUP_SLOTS] == hashing_routine;
}

static struct chain chain_of(uint64_t pc)
{
    struct table table = is_crowded(pc) ? by_hash : by_low_bits;
    size_t slot = is_crowded(pc) ? hash_to_bits(pc, hash_bits) : pc % LOOKUP_SLOTS;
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
    if (!is_crowded(block->pc) && chain_length(chain_of(block->pc)) == LONGEST_CHAIN)
        drop_chain(chain_of(block->pc), hashing_routine);
    struct chain chain = chain_of(block->pc);
    uint8_t *check = cache.code + block->start;
    aim_jump(lookup_check_displacement(check), *chain.first ? *chain.code : cache.miss_routine);
    __atomic_store_n(chain.code, check, __ATOMIC_RELEASE);
    block->in_lookup = true;
    block->next_by_slot = *chain.first;
    *chain.first = block_index(block);
}

void lookup_remove(const struct block *block)
{
    if (block->in_lookup)
        drop_chain(chain_of(block->pc), cache.miss_routine);
}
