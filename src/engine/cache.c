#include "engine/cache.h"

#include "engine/channel.h"
#include "engine/lookup.h"
#include "engine/x86/emit.h"
#include "engine/x86/switch.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* The first capacities. Each is doubled `doublings` times. */
enum {
    CODE_SIZE = 96 << 20,
    MAX_BLOCKS = 1 << 19,
    MAX_EXITS = 3 << 19,
    MAX_RECOVERIES = 6 << 20,
    KEY_BUCKET_BITS = 17,
    PAGE_BUCKET_BITS = 13,
    LOOKUP_BITS = 17,
};

enum {
    DOUBLINGS_AT_ONCE = 2,
    MOST_DOUBLINGS = 4,
    EXITS_PER_BLOCK = MAX_BLOCK_INSTRUCTIONS + 3,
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
    size_t blocks, exits, recoveries, by_pc, by_fingerprint, by_page, size;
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
    layout.by_pc = take(&layout.size, sizeof *by_pc << (KEY_BUCKET_BITS + shift));
    layout.by_fingerprint = take(&layout.size, sizeof *by_pc << (KEY_BUCKET_BITS + shift));
    layout.by_page = take(&layout.size, sizeof *by_page << (PAGE_BUCKET_BITS + shift));
    return layout;
}

static void *prefer_huge_pages(uint8_t *memory, size_t start, size_t end)
{
    start += HUGE_PAGES_FROM;
    sys(SYS_madvise, memory + start, end - start, MADV_HUGEPAGE);
    return memory + start - HUGE_PAGES_FROM;
}

/* Takes new memory and frees the old; or returns false, and changes nothing. */
static bool resize(unsigned shift)
{
    struct layout layout = layout_for(shift);
    size_t code_size = (size_t)(CODE_SIZE + STUBS_SIZE) << shift;
    uint8_t *code = try_reserve(code_size, PROT_READ | PROT_WRITE | PROT_EXEC, 0);
    uint8_t *memory = code ? try_reserve(layout.size, PROT_READ | PROT_WRITE, 0) : NULL;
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
    cache.code = prefer_huge_pages(code, 0, scaled(CODE_SIZE));
    prefer_huge_pages(code, scaled(CODE_SIZE), code_size);
    cache.blocks = prefer_huge_pages(tables, layout.blocks, layout.exits);
    cache.exits = prefer_huge_pages(tables, layout.exits, layout.recoveries);
    cache.recoveries = prefer_huge_pages(tables, layout.recoveries, layout.by_pc);
    by_pc = (uint32_t *)(tables + layout.by_pc);
    by_fingerprint = (uint32_t *)(tables + layout.by_fingerprint);
    by_page = (uint32_t *)(tables + layout.by_page);
    /* Any program soon touches all its pages, and would fault twice on each: to read and to write.
     */
    sys(SYS_madvise, by_pc, layout.by_fingerprint - layout.by_pc, ADVICE_POPULATE_WRITE);
    emit_far_jump(cache.code + EXIT_ROUTINE, leave_by_exit);
    emit_far_jump(cache.code + MISS_ROUTINE, leave_by_miss);
    cache.miss_routine = cache.code + MISS_ROUTINE;
    return true;
}

static void empty(bool memory_is_zero)
{
    struct layout layout = layout_for(doublings);
    cache.next_code = cache.code + FIRST_BLOCK;
    cache.block_count = cache.exit_count = 1;
    cache.recovery_count = retired_count = 0;
    if (!memory_is_zero)
        clear_bytes(by_pc, layout.size - layout.by_pc);
    lookup_reset(LOOKUP_BITS + doublings, cache.code + LOOKUP_ROUTINE);
}

void cache_init(void)
{
    if (!resize(0))
        die("the engine is refused executable memory; check ulimit -v and the security policy");
    empty(true);
}

bool cache_overlaps(uint64_t start, uint64_t end)
{
    return overlaps(start, end, cache.code, scaled(CODE_SIZE + STUBS_SIZE)) ||
           overlaps(start, end, tables, layout_for(doublings).size);
}

static bool is_unlimited(int resource)
{
    struct rlimit limit = {0};
    return sys(SYS_prlimit64, 0, resource, NULL, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/* Under a limit, the room would come out of the program's share. */
static bool should_grow(void)
{
    return retired_count < cache.block_count / 2 && doublings < MOST_DOUBLINGS &&
           !cache.may_not_grow && is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA);
}

static void flush(void)
{
    cache.flushing = true;
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        /* A process that shares the address space may have been killed inside the cache. */
        while (thread->in_cache && sys(SYS_tkill, thread->tid, 0) != -ESRCH) {
            ring_arm(thread);
            nap();
        }
    cache.flushing = false;
    cache.flushes++;
    empty(should_grow() && resize(doublings + DOUBLINGS_AT_ONCE));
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

struct block *cache_begin_block(void)
{
    if (cache.next_code + MAX_BLOCK_CODE > cache.code + scaled(CODE_SIZE) ||
        cache.block_count == scaled(MAX_BLOCKS) ||
        cache.exit_count + EXITS_PER_BLOCK > scaled(MAX_EXITS) ||
        cache.recovery_count + MAX_BLOCK_INSTRUCTIONS > scaled(MAX_RECOVERIES))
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
    aim_jump(cache.code + exit->displacement, block_entry(block));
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
    if (!block->unfetchable)
        make_findable(block);
}

void cache_retire(struct block *block)
{
    if (block->retired)
        return;
    block->retired = true;
    retired_count++;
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
