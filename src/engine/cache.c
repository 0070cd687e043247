#include "engine/cache.h"

#include "engine/channel.h"
#include "engine/x86/emit.h"
#include "engine/x86/switch.h"

#include <sys/mman.h>

enum {
    CODE_SIZE = 96 << 20,
    MAX_BLOCKS = 1 << 19,
    MAX_EXITS = 1 << 20,
    MAX_RECOVERIES = 6 << 20,
    EXITS_PER_BLOCK = MAX_BLOCK_INSTRUCTIONS + 3,
    /* The code is followed by a stub for each exit, and starts with the two ways out. */
    STUBS_SIZE = MAX_EXITS * EXIT_STUB_SIZE,
    EXIT_ROUTINE = 0,
    MISS_ROUTINE = 16,
    FIRST_BLOCK = 64,
    PC_BUCKET_BITS = 17,
    PAGE_BUCKETS = 1 << 13,
    /* Short programs do not reach this far, and are spared the clearing of huge pages. */
    HUGE_PAGES_FROM = 1 << 20,
    LOOKUP_SIZE = LOOKUP_SLOTS * sizeof(void *),
};

struct buckets {
    uint32_t by_pc[1 << PC_BUCKET_BITS];
    uint32_t by_page[PAGE_BUCKETS];
    uint32_t by_slot[LOOKUP_SLOTS];
};

struct cache cache;
static struct buckets *buckets;

static void *prefer_huge_pages(void *memory, size_t size)
{
    sys(SYS_madvise, (char *)memory + HUGE_PAGES_FROM, size - HUGE_PAGES_FROM, MADV_HUGEPAGE);
    return memory;
}

static void *reserve_table(size_t size)
{
    return prefer_huge_pages(reserve(size), size);
}

static const uint8_t **reserve_lookup(void)
{
    const uint8_t **table =
        try_reserve(LOOKUP_SIZE, PROT_READ | PROT_WRITE, MAP_32BIT | MAP_POPULATE);
    if (!table)
        die("the program leaves the engine no memory below 2 GiB; run it unrecorded");
    return table;
}

static void empty(void)
{
    cache.next_code = cache.code + FIRST_BLOCK;
    cache.block_count = cache.exit_count = 1;
    cache.recovery_count = 0;
    for (size_t i = 0; i < LOOKUP_SLOTS; i++)
        cache.lookup[i] = cache.miss_routine;
}

void cache_init(void)
{
    cache.code = try_reserve(CODE_SIZE + STUBS_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, 0);
    if (!cache.code)
        die("the engine is refused executable memory; check ulimit -v and the security policy");
    prefer_huge_pages(cache.code, CODE_SIZE);
    prefer_huge_pages(cache.code + CODE_SIZE, STUBS_SIZE);
    cache.blocks = reserve_table(MAX_BLOCKS * sizeof *cache.blocks);
    cache.exits = reserve_table(MAX_EXITS * sizeof *cache.exits);
    cache.recoveries = reserve_table(MAX_RECOVERIES * sizeof *cache.recoveries);
    cache.lookup = reserve_lookup();
    buckets = reserve(sizeof *buckets);
    emit_far_jump(cache.code + EXIT_ROUTINE, leave_by_exit);
    emit_far_jump(cache.code + MISS_ROUTINE, leave_by_miss);
    cache.miss_routine = cache.code + MISS_ROUTINE;
    empty();
}

static void flush(void)
{
    cache.flushing = true;
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        /* A process that shares the address space may have been killed inside the cache. */
        while (thread->in_cache && sys(SYS_tkill, thread->tid, 0) != -ESRCH) {
            ring_arm(thread);
            sys(SYS_nanosleep, &(struct timespec){.tv_nsec = 20000}, NULL);
        }
    cache.flushing = false;
    cache.flushes++;
    clear_bytes(buckets, sizeof *buckets);
    empty();
}

void cache_make_way(uint64_t start, uint64_t end)
{
    uint64_t table = (uint64_t)cache.lookup;
    if (start >= table + LOOKUP_SIZE || end <= table)
        return;
    /* A try that lands inside the range stays mapped, so that the next lands elsewhere. */
    const uint8_t **moved = reserve_lookup();
    while ((uint64_t)moved < end && (uint64_t)moved + LOOKUP_SIZE > start)
        moved = reserve_lookup();
    cache.lookup = moved;
    flush();
    sys(SYS_munmap, table, LOOKUP_SIZE);
}

/* Neighbouring code gets neighbouring buckets, which saves cache misses. */
static uint32_t *pc_bucket(uint64_t pc)
{
    return &buckets->by_pc[(pc >> 3 ^ pc >> (3 + PC_BUCKET_BITS)) % (1 << PC_BUCKET_BITS)];
}

static uint32_t index_of(const struct block *block)
{
    return (uint32_t)(block - cache.blocks);
}

struct block *cache_find(uint64_t pc, uint8_t variant)
{
    for (uint32_t i = *pc_bucket(pc); i; i = cache.blocks[i].next_by_pc)
        if (cache.blocks[i].pc == pc && cache.blocks[i].variant == variant)
            return &cache.blocks[i];
    return NULL;
}

const struct block *cache_block_at(uint64_t address)
{
    uint64_t offset = address - (uint64_t)cache.code;
    uint32_t low = 1, high = cache.block_count;
    if (offset < FIRST_BLOCK || offset >= CODE_SIZE || high <= 1)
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
    if (cache.next_code + MAX_BLOCK_CODE > cache.code + CODE_SIZE ||
        cache.block_count == MAX_BLOCKS || cache.exit_count + EXITS_PER_BLOCK > MAX_EXITS ||
        cache.recovery_count + MAX_BLOCK_INSTRUCTIONS > MAX_RECOVERIES)
        flush();
    struct block *block = &cache.blocks[cache.block_count];
    *block = (struct block){.start = (uint32_t)(cache.next_code - cache.code),
                            .first_recovery = cache.recovery_count};
    return block;
}

static void unlink_exit(uint32_t index)
{
    struct exit *exit = &cache.exits[index];
    uint8_t *stub = cache.code + CODE_SIZE + index * EXIT_STUB_SIZE;
    emit_exit_stub(stub, index, cache.code + EXIT_ROUTINE);
    aim_jump(cache.code + exit->displacement, stub);
    exit->linked = false;
}

void cache_link(uint32_t index, struct block *block)
{
    struct exit *exit = &cache.exits[index];
    if (exit->linked || block->unfetchable)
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
    struct block *block = kind == EXIT_DIRECT ? cache_find(target, variant) : NULL;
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
    if (block->unfetchable)
        return;
    uint32_t *page_bucket = &buckets->by_page[block->pc / PAGE % PAGE_BUCKETS];
    block->next_by_pc = *pc_bucket(block->pc);
    block->next_by_page = *page_bucket;
    *pc_bucket(block->pc) = *page_bucket = index_of(block);
}

/* Blocks whose addresses share a slot form a chain: each one's check jumps on to the next. */
void cache_add_to_lookup(struct block *block)
{
    size_t slot = block->pc % LOOKUP_SLOTS;
    if (block->in_lookup || block->unfetchable)
        return;
    aim_jump(lookup_check_displacement(cache.code + block->start), cache.lookup[slot]);
    __atomic_store_n(&cache.lookup[slot], cache.code + block->start, __ATOMIC_RELEASE);
    block->in_lookup = true;
    block->next_by_slot = buckets->by_slot[slot];
    buckets->by_slot[slot] = index_of(block);
}

/* The chain's other blocks come back as they miss. */
static void drop_chain(size_t slot)
{
    __atomic_store_n(&cache.lookup[slot], cache.miss_routine, __ATOMIC_RELEASE);
    for (uint32_t i = buckets->by_slot[slot]; i; i = cache.blocks[i].next_by_slot)
        cache.blocks[i].in_lookup = false;
    buckets->by_slot[slot] = 0;
}

void cache_retire(struct block *block)
{
    if (block->retired)
        return;
    block->retired = true;
    uint32_t *link = pc_bucket(block->pc);
    while (*link != index_of(block))
        link = &cache.blocks[*link].next_by_pc;
    *link = block->next_by_pc;
    for (uint32_t i = block->first_incoming; i; i = cache.exits[i].next_incoming)
        unlink_exit(i);
    if (block->in_lookup)
        drop_chain(block->pc % LOOKUP_SLOTS);
}

void cache_retire_range(uint64_t start, uint64_t end)
{
    if (cache.block_count <= 1)
        return;
    uint64_t first_page = (start - MIN(start, MAX_BLOCK_BYTES)) / PAGE;
    uint64_t pages = MIN((end - 1) / PAGE - first_page + 1, PAGE_BUCKETS);
    for (uint64_t page = first_page; page < first_page + pages; page++)
        for (uint32_t *link = &buckets->by_page[page % PAGE_BUCKETS]; *link;) {
            struct block *block = &cache.blocks[*link];
            if (block->pc < end && block->pc + block->size > start)
                cache_retire(block);
            if (block->retired)
                *link = block->next_by_page;
            else
                link = &block->next_by_page;
        }
}
