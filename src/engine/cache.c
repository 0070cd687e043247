#include "engine/cache.h"

#include "engine/channel.h"
#include "engine/lookup.h"
#include "engine/regions.h"
#include "engine/x86/emit.h"
#include "engine/x86/switch.h"

#include <sys/mman.h>

/* The first capacities. Each is doubled `doublings` times. */
enum {
    CODE_SIZE = 96 << 20,
    MAX_BLOCKS = 1 << 19,
    MAX_EXITS = 3 << 19,
    MAX_RECOVERIES = 6 << 20,
    MEMBER_CAPACITY = 1 << 19,
    KEY_BUCKET_BITS = 17,
    PAGE_BUCKET_BITS = 13,
    LOOKUP_BITS = 17,
};

enum {
    DOUBLINGS_AT_ONCE = 2,
    MOST_DOUBLINGS = 4,
    EXITS_PER_BLOCK = MAX_SUPERBLOCK_INSTRUCTIONS + 1,
    /* The code is followed by a stub for each exit, and starts with the routines that all share. */
    STUBS_SIZE = MAX_EXITS * EXIT_STUB_SIZE,
    EXIT_ROUTINE = 0,
    MISS_ROUTINE = 16,
    LOOKUP_ROUTINE = 64,
    FIRST_BLOCK = LOOKUP_ROUTINE + LOOKUP_CODE_SIZE,
    /* Short programs do not reach this far, and are spared the clearing of huge pages. */
    HUGE_PAGES_FROM = 1 << 20,
};

_Static_assert((uint64_t)(CODE_SIZE + STUBS_SIZE) << MOST_DOUBLINGS <= INT32_MAX,
               "a jump must reach across the cache");

/* Where each part lies in the one mapping that holds the tables. */
struct layout {
    size_t blocks, exits, recoveries, members, heats, by_pc, by_fingerprint, by_page, size;
};

struct cache cache;
static unsigned doublings;
static uint8_t *tables;
static uint32_t *by_pc, *by_fingerprint, *by_page;
static uint32_t retired_count;

static size_t scaled(size_t first)
{
    return first << doublings;
}

static size_t take(size_t *used, size_t size)
{
    size_t start = *used;
    *used = page_ceiling(start + size);
    return start;
}

static struct layout layout_for(unsigned shift)
{
    struct layout layout = {0};
    layout.blocks = take(&layout.size, MAX_BLOCKS * sizeof(struct block) << shift);
    layout.exits = take(&layout.size, MAX_EXITS * sizeof(struct exit) << shift);
    layout.recoveries = take(&layout.size, MAX_RECOVERIES * sizeof(struct recovery) << shift);
    layout.members = take(&layout.size, MEMBER_CAPACITY * sizeof(struct member) << shift);
    layout.heats = take(&layout.size, MAX_BLOCKS * sizeof(struct heat) << shift);
    layout.by_pc = take(&layout.size, sizeof *by_pc << (KEY_BUCKET_BITS + shift));
    layout.by_fingerprint = take(&layout.size, sizeof *by_pc << (KEY_BUCKET_BITS + shift));
    layout.by_page = take(&layout.size, sizeof *by_page << (PAGE_BUCKET_BITS + shift));
    return layout;
}

size_t cache_extents(struct extent extents[MAX_CACHE_EXTENTS])
{
    struct layout layout = layout_for(doublings);
    const struct extent all[] = {
        {cache.code, (size_t)(cache.next_code - cache.code), scaled(CODE_SIZE), true},
        {cache.code + scaled(CODE_SIZE), (size_t)cache.exit_count * EXIT_STUB_SIZE,
         scaled(STUBS_SIZE), true},
        {cache.blocks, cache.block_count * sizeof *cache.blocks, layout.exits - layout.blocks,
         false},
        {cache.exits, cache.exit_count * sizeof *cache.exits, layout.recoveries - layout.exits,
         false},
        {cache.recoveries, cache.recovery_count * sizeof *cache.recoveries,
         layout.members - layout.recoveries, false},
        {cache.members, cache.member_count * sizeof *cache.members, 0, false},
        {cache.heats, cache.heat_count * sizeof *cache.heats, 0, false},
        {by_pc, layout.size - layout.by_pc, 0, false},
    };
    copy_bytes(extents, all, sizeof all);
    return COUNT_OF(all);
}

/* Of what is still free. */
static void prefer_huge_pages(void)
{
    struct extent extents[MAX_CACHE_EXTENTS];
    for (size_t i = 0, count = cache_extents(extents); i < count; i++) {
        size_t from = page_ceiling(extents[i].used) + HUGE_PAGES_FROM;
        if (from < extents[i].capacity)
            sys(SYS_madvise, (uint8_t *)extents[i].start + from, extents[i].capacity - from,
                MADV_HUGEPAGE);
    }
}

/* Takes new memory, at the given places unless they are NULL, and frees the old; or returns false,
 * and changes nothing. */
static bool resize(unsigned shift, const void *code_place, const void *tables_place)
{
    struct layout layout = layout_for(shift);
    size_t code_size = (size_t)(CODE_SIZE + STUBS_SIZE) << shift;
    uint8_t *code = try_reserve_at(code_place, code_size, PROT_READ | PROT_WRITE | PROT_EXEC);
    uint8_t *memory =
        code ? try_reserve_at(tables_place, layout.size, PROT_READ | PROT_WRITE) : NULL;
    if (code && !memory)
        sys(SYS_munmap, code, code_size);
    if (!memory)
        return false;
    if (tables) {
        sys(SYS_munmap, cache.code, scaled(CODE_SIZE + STUBS_SIZE));
        sys(SYS_munmap, tables, layout_for(doublings).size);
    }
    doublings = shift;
    tables = memory;
    cache.code = code;
    cache.miss_routine = code + MISS_ROUTINE;
    cache.blocks = (struct block *)(tables + layout.blocks);
    cache.exits = (struct exit *)(tables + layout.exits);
    cache.recoveries = (struct recovery *)(tables + layout.recoveries);
    cache.members = (struct member *)(tables + layout.members);
    cache.heats = (struct heat *)(tables + layout.heats);
    by_pc = (uint32_t *)(tables + layout.by_pc);
    by_fingerprint = (uint32_t *)(tables + layout.by_fingerprint);
    by_page = (uint32_t *)(tables + layout.by_page);
    return true;
}

void cache_open(void)
{
    emit_far_jump(cache.code + EXIT_ROUTINE, leave_by_exit);
    emit_far_jump(cache.code + MISS_ROUTINE, leave_by_miss);
    prefer_huge_pages();
}

static void empty(bool memory_is_zero)
{
    struct layout layout = layout_for(doublings);
    cache.next_code = cache.code + FIRST_BLOCK;
    cache.block_count = cache.exit_count = cache.member_count = 1;
    cache.recovery_count = cache.heat_count = retired_count = 0;
    /* Any program soon touches all of its pages, and would fault twice on each: to read and to
     * write. */
    if (memory_is_zero)
        sys(SYS_madvise, by_pc, layout.by_fingerprint - layout.by_pc, ADVICE_POPULATE_WRITE);
    else
        clear_bytes(by_pc, layout.size - layout.by_pc);
    lookup_reset(LOOKUP_BITS + doublings, cache.code + LOOKUP_ROUTINE);
    cache_open();
}

void cache_init(void)
{
    if (!resize(0, NULL, NULL))
        die("the engine is refused executable memory; check ulimit -v and the security policy");
    empty(true);
}

bool cache_init_like(const struct cache *other)
{
    if (!resize(0, other->code, other->blocks))
        return false;
    copy_bytes(&cache, other, sizeof cache);
    lookup_reset(LOOKUP_BITS, cache.code + LOOKUP_ROUTINE);
    return true;
}

bool cache_overlaps(uint64_t start, uint64_t end)
{
    return overlaps(start, end, cache.code, scaled(CODE_SIZE + STUBS_SIZE)) ||
           overlaps(start, end, tables, layout_for(doublings).size);
}

/* Under a limit, the room would come out of the program's share. */
static bool should_grow(void)
{
    return retired_count < cache.block_count / 2 && doublings < MOST_DOUBLINGS &&
           !cache.may_not_grow && memory_is_unlimited();
}

/* They then wait for the lock. */
static void bring_threads_out(void)
{
    cache.evacuates = true;
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        /* A process that shares the address space may have been killed inside the cache. */
        while (thread->in_cache && sys(SYS_tkill, thread->tid, 0) != -ESRCH) {
            ring_arm(thread);
            nap();
        }
    cache.evacuates = false;
}

static void flush(void)
{
    bring_threads_out();
    cache.flushes++;
    empty(should_grow() && resize(doublings + DOUBLINGS_AT_ONCE, NULL, NULL));
}

/* Neighbouring code gets neighbouring buckets, which saves cache misses. */
static uint32_t *pc_bucket(uint64_t pc)
{
    unsigned bits = KEY_BUCKET_BITS + doublings;
    return &by_pc[((pc >> 3) + hash_to_bits(pc / PAGE, bits)) & (((size_t)1 << bits) - 1)];
}

static uint32_t *fingerprint_bucket(uint64_t fingerprint)
{
    return &by_fingerprint[hash_to_bits(fingerprint, KEY_BUCKET_BITS + doublings)];
}

static uint32_t *page_bucket(uint64_t page)
{
    return &by_page[hash_to_bits(page, PAGE_BUCKET_BITS + doublings)];
}

struct block *cache_find(uint64_t pc, uint8_t variant, uint8_t mode)
{
    for (uint32_t i = *pc_bucket(pc); i; i = cache.blocks[i].next_by_key)
        if (cache.blocks[i].pc == pc && cache.blocks[i].variant == variant &&
            cache.blocks[i].mode == mode)
            return &cache.blocks[i];
    return NULL;
}

static void make_findable(struct block *block)
{
    block->next_by_key = *pc_bucket(block->pc);
    *pc_bucket(block->pc) = block_index(block);
    if (block->in_page_list)
        return;
    block->in_page_list = true;
    block->next_by_page = *page_bucket(block->pc / PAGE);
    *page_bucket(block->pc / PAGE) = block_index(block);
}

/* Its own exits are still right: they were unlinked as their targets were retired. */
struct block *cache_revive(uint64_t pc, uint64_t fingerprint)
{
    for (uint32_t *link = fingerprint_bucket(fingerprint); retired_count > 0 && *link;) {
        struct block *block = &cache.blocks[*link];
        if (block->pc == pc && block->fingerprint == fingerprint) {
            *link = block->next_by_key;
            block->retired = false;
            retired_count--;
            make_findable(block);
            return block;
        }
        link = &block->next_by_key;
    }
    return NULL;
}

const struct block *cache_block_at(uint64_t address)
{
    uint64_t offset = address - (uint64_t)cache.code;
    uint32_t low = 1, high = cache.block_count;
    if (offset < FIRST_BLOCK || offset >= scaled(CODE_SIZE) || high <= 1)
        return NULL;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (cache.blocks[middle].start <= offset)
            low = middle;
        else
            high = middle;
    }
    return &cache.blocks[low];
}

bool cache_has_room(void)
{
    return cache.next_code + MAX_BLOCK_CODE <= cache.code + scaled(CODE_SIZE) &&
           cache.block_count < scaled(MAX_BLOCKS) &&
           cache.exit_count + EXITS_PER_BLOCK <= scaled(MAX_EXITS) &&
           cache.recovery_count + MAX_SUPERBLOCK_INSTRUCTIONS <= scaled(MAX_RECOVERIES) &&
           cache.member_count + MAX_MEMBERS <= scaled(MEMBER_CAPACITY);
}

struct block *cache_begin_block(void)
{
    if (!cache_has_room())
        flush();
    struct block *block = &cache.blocks[cache.block_count];
    *block = (struct block){.start = (uint32_t)(cache.next_code - cache.code),
                            .first_recovery = cache.recovery_count};
    return block;
}

static void unlink_exit(uint32_t index)
{
    struct exit *exit = &cache.exits[index];
    uint8_t *stub = cache.code + scaled(CODE_SIZE) + index * EXIT_STUB_SIZE;
    emit_exit_stub(stub, index, cache.code + EXIT_ROUTINE);
    aim_jump(cache.code + exit->displacement, stub);
    exit->linked = false;
}

void cache_link(uint32_t index, struct block *block)
{
    struct exit *exit = &cache.exits[index];
    if (exit->linked || block->unfetchable || block->mode != cache.blocks[exit->block].mode)
        return;
    aim_jump(cache.code + exit->displacement, block_entry(block_stand_in(block)));
    exit->linked = true;
    exit->next_incoming = block->first_incoming;
    block->first_incoming = index;
}

void cache_add_exit(uint8_t *end, enum exit_kind kind, uint64_t target, uint8_t variant)
{
    uint32_t index = cache.exit_count++;
    cache.exits[index] =
        (struct exit){.target = target,
                      .displacement = (uint32_t)(end - sizeof(int32_t) - cache.code),
                      .block = cache.block_count,
                      .kind = kind,
                      .variant = variant};
    struct block *block = kind == EXIT_DIRECT
                              ? cache_find(target, variant, cache.blocks[cache.block_count].mode)
                              : NULL;
    if (block)
        cache_link(index, block);
    else
        unlink_exit(index);
}

void cache_end_block(struct block *block, uint8_t *end)
{
    cache.next_code = end;
    cache.recovery_count += block->instructions;
    cache.block_count++;
    if (!block->unfetchable && block->member_count == 0)
        make_findable(block);
    if (block->id == 0 || ring_is_wide())
        return;
    if (cache.heat_count == 0)
        cache.id_base = block->id;
    cache.heats[cache.heat_count++] = (struct heat){.block = block_index(block)};
}

void cache_add_member(struct block *block, uint8_t instructions)
{
    struct block *superblock = &cache.blocks[cache.block_count];
    if (superblock->member_count++ == 0)
        superblock->first_member = cache.member_count;
    superblock->instructions += instructions;
    cache.members[cache.member_count] = (struct member){.block = block_index(block),
                                                        .superblock = cache.block_count,
                                                        .next_copy = block->first_member,
                                                        .instructions = instructions};
    block->first_member = cache.member_count++;
}

void cache_redirect(struct block *head, const struct block *superblock)
{
    head->superblock = superblock ? block_index(superblock) : 0;
    for (uint32_t i = head->first_incoming; i; i = cache.exits[i].next_incoming)
        aim_jump(cache.code + cache.exits[i].displacement, block_entry(block_stand_in(head)));
    lookup_remove(head);
}

/* A thread that stayed in one of them could see that the code has changed, and then run the old
 * copy. */
static void retire_copies(struct block *block)
{
    if (!block->first_member)
        return;
    for (uint32_t i = block->first_member; i; i = cache.members[i].next_copy) {
        const struct block *superblock = &cache.blocks[cache.members[i].superblock];
        struct block *head = &cache.blocks[cache.members[superblock->first_member].block];
        retired_count += head->superblock == block_index(superblock);
        if (head->superblock == block_index(superblock))
            cache_redirect(head, NULL);
    }
    block->first_member = 0;
    if (!guest_serves_faults) /* One might be waiting for a page, from a thread that waits for the
                                 lock. */
        bring_threads_out();
}

void cache_retire(struct block *block)
{
    if (block->retired)
        return;
    block->retired = true;
    retired_count++;
    retire_copies(block);
    uint32_t *link = pc_bucket(block->pc);
    while (*link != block_index(block))
        link = &cache.blocks[*link].next_by_key;
    *link = block->next_by_key;
    block->next_by_key = *fingerprint_bucket(block->fingerprint);
    *fingerprint_bucket(block->fingerprint) = block_index(block);
    for (uint32_t i = block->first_incoming; i; i = cache.exits[i].next_incoming)
        unlink_exit(i);
    block->first_incoming = 0;
    lookup_remove(block);
}

static void retire_from_bucket(uint32_t *link, uint64_t start, uint64_t end)
{
    while (*link) {
        struct block *block = &cache.blocks[*link];
        if (block->pc < end && block->pc + block->size > start)
            cache_retire(block);
        block->in_page_list = !block->retired;
        if (block->retired)
            *link = block->next_by_page;
        else
            link = &block->next_by_page;
    }
}

void cache_retire_range(uint64_t start, uint64_t end)
{
    if (cache.block_count <= 1)
        return;
    uint64_t first_page = (start - MIN(start, MAX_BLOCK_BYTES)) / PAGE;
    uint64_t pages = (end - 1) / PAGE - first_page + 1, buckets = scaled(1 << PAGE_BUCKET_BITS);
    for (uint64_t i = 0; i < MIN(pages, buckets); i++)
        retire_from_bucket(pages < buckets ? page_bucket(first_page + i) : &by_page[i], start, end);
}
