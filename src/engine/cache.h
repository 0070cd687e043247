/* The code cache: translated blocks and the exits that link them. Changes need the engine's lock.
 *
 * Code is only ever added, and then changed in two ways: a jump's displacement, within one cache
 * line, and a table entry. Both are single stores, so other threads may be running meanwhile.
 * Memory is reused only by a flush, which first brings every thread out of the cache. A cache
 * that was full of live code comes back larger. */
#ifndef BOUGH_ENGINE_CACHE_H
#define BOUGH_ENGINE_CACHE_H

#include "engine/thread.h"

enum {
    MAX_BLOCK_CODE = 16 << 10,
    MAX_SUPERBLOCK_INSTRUCTIONS = 255,
    GUEST_LENGTH_BITS = 5,
};

/* How to find the guest's state if an instruction's translation faults. */
struct recovery {
    uint16_t guest_length : GUEST_LENGTH_BITS, host_length : 16 - GUEST_LENGTH_BITS;
    bool records_accesses : 1; /* Then r11 is the cursor again by its end. */
    bool r11_is_guest : 1;     /* And the cursor is in the thread. */
    bool rax_is_saved : 1;
    bool has_scratch : 1;
    bool leaps : 1;
    uint8_t address_words : 3; /* Written, and passed by the cursor, before it runs. */
    bool is_undecodable : 1;   /* It became ud2. */
    uint8_t scratch_register : 4;
    bool is_guard : 1; /* Its side exit has rcx in the thread. */
};

/* Blocks, members and exits refer to each other by index, and index 0 is none. Code is by offset.
 *
 * A superblock is kept as a block too, but is found only through its first member, its head. Links
 * and lookups that lead to a head arrive at its superblock instead; the engine itself enters the
 * head. */
struct block {
    uint64_t pc;
    uint64_t fingerprint; /* Of all that its translation depends on. */
    uint32_t id;
    uint32_t start; /* Where a lookup arrives, for VARIANT_INDIRECT. */
    uint32_t first_recovery;
    uint32_t first_incoming;
    uint32_t next_by_key; /* By pc; or by fingerprint, once it is retired. */
    uint32_t next_by_page, next_by_slot;
    uint32_t superblock;            /* The one that it heads. */
    uint32_t first_member;          /* Of a superblock's own; or of the list of a block's copies. */
    int32_t leaps[MAX_BLOCK_LEAPS]; /* Their displacements. */
    union {
        uint16_t size;       /* Of the guest's code, in all its pieces. */
        uint16_t side_exits; /* Where a superblock's are, from `start`. */
    };
    /* From `start`: where linked exits arrive, where it writes its id, and its first instruction.
     */
    uint16_t entry, record, body;
    uint8_t variant, mode, instructions;
    uint8_t member_count; /* 0 but for a superblock. */
    bool retired : 1, in_lookup : 1, in_page_list : 1;
    bool checks_source : 1;
    bool unfetchable : 1; /* Stands for code that cannot be fetched at pc + size. Never kept. */
};

/* A superblock's copy of the first instructions of a block. */
struct member {
    uint32_t block, superblock;
    uint32_t next_copy; /* Of the same block. */
    uint8_t instructions;
};

/* What forming.c knows of an id. */
struct heat {
    uint32_t block;
    uint32_t head_id; /* For a superblock, whose heat is its head's. */
    uint8_t degrees, round;
    uint8_t formings, usual_reach; /* Of the superblocks that it has headed, and of the last. */
};

enum exit_kind {
    EXIT_DIRECT,
    EXIT_SYSCALL, /* `target` is the instruction after it. */
    EXIT_MARKER,  /* Likewise. */
    EXIT_CPUID,   /* Likewise. */
    EXIT_STALE,   /* The block's source has changed. */
    /* For these two, `target` is the instruction itself, and `variant` the number before it. */
    EXIT_FAR_RETURN,
    EXIT_UNSUPPORTED,
};

struct exit {
    uint64_t target;
    uint32_t displacement; /* Where its jump's is. */
    uint32_t block;
    uint32_t next_incoming;
    uint8_t kind, variant;
    bool linked;
};

struct cache {
    uint8_t *code, *next_code;
    const uint8_t *miss_routine;
    struct block *blocks;
    struct exit *exits;
    struct recovery *recoveries;
    struct member *members;
    struct heat *heats; /* By id, less `id_base`. */
    _Atomic uint32_t block_count;
    uint32_t exit_count, recovery_count, member_count;
    uint32_t id_base, heat_count;
    uint32_t flushes;       /* Indexes mean nothing once this has changed. */
    _Atomic bool evacuates; /* Every thread is to leave it. */
    bool may_not_grow;      /* The program has forbidden new executable memory. */
};

extern struct cache cache;

void cache_init(void);

/* Some of the memory that holds translations, from the start of a page. */
struct extent {
    void *start;
    size_t used;
    size_t capacity; /* 0 if it is small. */
    bool is_code;
};

enum { MAX_CACHE_EXTENTS = 8 };

/* All that is in use in a cache that has retired nothing. Returns how many there are. */
size_t cache_extents(struct extent extents[MAX_CACHE_EXTENTS]);
/* Takes the places and the counts of another process's cache, if those places are free. The caller
 * then fills in the extents and calls cache_open, or else starts again with cache_init. */
bool cache_init_like(const struct cache *other);
void cache_open(void);

bool cache_overlaps(uint64_t start, uint64_t end);
struct block *cache_find(uint64_t pc, uint8_t variant, uint8_t mode);
/* Brings back a retired block, with its id, so that unchanged code costs no more memory. */
struct block *cache_revive(uint64_t pc, uint64_t fingerprint);
/* The block whose code holds this address, or NULL. A thread in the cache needs no lock. */
const struct block *cache_block_at(uint64_t address);

/* Whether another block or superblock fits without a flush. */
bool cache_has_room(void);
/* Returns the next block, zeroed, with room for its code at next_code. May flush. */
struct block *cache_begin_block(void);
/* Adds an exit to the block begun, for the jump whose displacement is the four bytes before `end`.
 */
void cache_add_exit(uint8_t *end, enum exit_kind kind, uint64_t target, uint8_t variant);
void cache_end_block(struct block *block, uint8_t *end);
/* Adds a member to the superblock begun. */
void cache_add_member(struct block *block, uint8_t instructions);
/* Has all that leads to `head` arrive at a superblock that it heads; or, for NULL, at itself. */
void cache_redirect(struct block *head, const struct block *superblock);

static inline const uint8_t *block_entry(const struct block *block)
{
    return cache.code + block->start + block->entry;
}

static inline uint32_t block_index(const struct block *block)
{
    return (uint32_t)(block - cache.blocks);
}

/* What links and lookups that lead to a block arrive at. */
static inline const struct block *block_stand_in(const struct block *block)
{
    return block->superblock ? &cache.blocks[block->superblock] : block;
}

void cache_link(uint32_t index, struct block *block);
void cache_retire(struct block *block);
/* Finds blocks by where they start, so it takes a whole region to find all that leap in it. */
void cache_retire_range(uint64_t start, uint64_t end);

#endif
