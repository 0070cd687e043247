#include "engine/stock.h"

#include "engine/channel.h"
#include "engine/forming.h"
#include "engine/loader.h"
#include "engine/lookup.h"
#include "engine/regions.h"
#include "engine/stocked_modules.h"
#include "engine/x86/translate.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* The extents follow, each from the start of a page. */
struct stock {
    _Alignas(PAGE) struct stock_order order;
    _Alignas(PAGE) uint32_t index; /* Of its entry, plus 1. */
    uint32_t blocks, mappings;
    uint64_t stack_limit; /* The kernel left room for that below the stack, and no more. */
    struct cache cache;
    void *lookup;
    struct stocked_modules modules;
};

static size_t list_extents(struct extent extents[MAX_CACHE_EXTENTS + 1])
{
    size_t count = cache_extents(extents);
    extents[count] = lookup_extent(MODE_RECORDS);
    return count + 1;
}

static bool has_identity(int fd, const struct file_identity *expected)
{
    struct file_identity file = identity_of_descriptor(fd);
    return files_are_same(&file, expected);
}

static uint64_t program_key(const struct file_identity *file)
{
    return mix_bytes(0, file, sizeof *file);
}

/* Only the program itself may have fixed addresses, since they could be taken. */
static bool map_ordered_module(const struct ordered_module *ordered, uint64_t program,
                               struct stocked_module *module)
{
    int fd = (int)sys(SYS_openat, AT_FDCWD, ordered->path, O_RDONLY | O_NONBLOCK);
    bool is_mapped = fd >= 0 && has_identity(fd, &ordered->file) &&
                     load_module(fd, program_key(&ordered->file) == program, &module->image);
    module->file = ordered->file;
    sys(SYS_close, fd);
    return is_mapped;
}

/* Returns NULL if it is not in the module's code. */
static struct block *translate_ordered_block(struct thread *thread,
                                             const struct ordered_block *ordered,
                                             struct stocked_module *module)
{
    thread->pc = module->image.bias + ordered->address;
    thread->variant = ordered->variant;
    const struct region *region = region_at(thread->pc);
    if (!module->code_end && region_allows_leaps(region) &&
        region->mapping == module->image.mapping) {
        module->code_start = region->start;
        module->code_end = region->end;
    }
    if (thread->pc < module->code_start || thread->pc >= module->code_end || !cache_has_room())
        return NULL;
    struct block *block = cache_find(thread->pc, thread->variant, MODE_RECORDS);
    return block ? block : translate(thread, UINT64_MAX);
}

/* `blocks` is by place in the order. Where paths have one head, the first stands. */
static void form_ordered_paths(const struct stock_order *order, struct block *const *blocks)
{
    const uint32_t *next = order->paths, *end = next + MIN(order->path_words, MAX_STOCK_PATH_WORDS);
    for (; next < end && *next < (size_t)(end - next) && cache_has_room(); next += 1 + *next) {
        struct block *path[MAX_MEMBERS + 1];
        size_t length = 0;
        while (length < MIN(*next, COUNT_OF(path)) &&
               (path[length] = blocks[next[1 + length] % MAX_STOCK_BLOCKS]))
            length++;
        if (length > 0 && !path[0]->superblock)
            form_along(path, length - 1);
    }
}

static void link_all(void)
{
    for (uint32_t i = 1; i < cache.exit_count; i++) {
        const struct exit *exit = &cache.exits[i];
        struct block *target = exit->kind == EXIT_DIRECT && !exit->linked
                                   ? cache_find(exit->target, exit->variant, MODE_RECORDS)
                                   : NULL;
        if (target)
            cache_link(i, target);
    }
    for (uint32_t i = 1; i < cache.block_count; i++)
        if (cache.blocks[i].variant == VARIANT_INDIRECT && cache.blocks[i].member_count == 0)
            lookup_add(&cache.blocks[i]);
}

static void translate_order(struct thread *thread, const struct stock_order *order,
                            struct stocked_modules *modules)
{
    struct stocked_module *by_order[MAX_STOCK_MODULES] = {0};
    for (size_t i = 0; i < MIN(order->module_count, MAX_STOCK_MODULES); i++)
        if (map_ordered_module(&order->modules[i], order->program, &modules->list[modules->count]))
            by_order[i] = &modules->list[modules->count++];
    struct block **blocks = reserve(MAX_STOCK_BLOCKS * sizeof(void *));
    thread->mode = MODE_RECORDS;
    for (size_t i = 0; i < MIN(order->block_count, MAX_STOCK_BLOCKS); i++)
        if (order->blocks[i].module < MAX_STOCK_MODULES && by_order[order->blocks[i].module])
            blocks[i] = translate_ordered_block(thread, &order->blocks[i],
                                                by_order[order->blocks[i].module]);
    thread->variant = VARIANT_INDIRECT;
    form_ordered_paths(order, blocks);
    sys(SYS_munmap, blocks, MAX_STOCK_BLOCKS * sizeof(void *));
    link_all();
    for (size_t i = 0; i < modules->count; i++)
        sys(SYS_munmap, modules->list[i].image.low,
            modules->list[i].image.high - modules->list[i].image.low);
    regions_init();
}

static bool make_stock(struct thread *thread, int fd, struct stock_record *record)
{
    long address = sys(SYS_mmap, 0, STOCK_FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    struct stock *stock = (struct stock *)address;
    if (is_error(address))
        return false;
    cache_init();
    translate_order(thread, &stock->order, &stock->modules);
    struct extent extents[MAX_CACHE_EXTENTS + 1];
    uint8_t *next = (uint8_t *)(stock + 1);
    for (size_t i = 0, count = list_extents(extents); i < count;
         next += page_ceiling(extents[i++].used))
        copy_bytes(next, extents[i].start, extents[i].used);
    copy_bytes(&stock->cache, &cache, sizeof cache);
    stock->lookup = lookup_extent(MODE_RECORDS).start;
    log_counts(&stock->blocks, &stock->mappings);
    stock->stack_limit = soft_limit(RLIMIT_STACK);
    stock->index = record->stock + 1u;
    expect_modules(&stock->modules);
    sys(SYS_munmap, stock, STOCK_FILE_SIZE);
    record->use = STOCK_MADE;
    log_stock(record, 0, 0);
    return true;
}

static bool map_extents(int fd)
{
    struct extent extents[MAX_CACHE_EXTENTS + 1];
    size_t offset = sizeof(struct stock);
    for (size_t i = 0, count = list_extents(extents); i < count;
         offset += page_ceiling(extents[i++].used))
        if (extents[i].used > 0 &&
            is_error(sys(SYS_mmap, extents[i].start, extents[i].used,
                         PROT_READ | PROT_WRITE | (extents[i].is_code ? PROT_EXEC : 0),
                         MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, offset)))
            return false;
    return true;
}

static bool use_stock(int fd, struct stock_record *record)
{
    long seals = sys(SYS_fcntl, fd, F_GET_SEALS);
    long address = sys(SYS_mmap, 0, sizeof(struct stock), PROT_READ, MAP_PRIVATE, fd, 0);
    const struct stock *stock = (const struct stock *)address;
    if (is_error(address))
        return false;
    bool is_usable =
        !is_error(seals) && seals & F_SEAL_WRITE && stock->order.program == record->program &&
        stock->index == record->stock + 1u && soft_limit(RLIMIT_STACK) <= stock->stack_limit &&
        cache_init_like(&stock->cache) && lookup_place(MODE_RECORDS, stock->lookup) &&
        map_extents(fd);
    if (is_usable) {
        cache_open();
        record->use = STOCK_USED;
        log_stock(record, stock->blocks, stock->mappings);
        expect_modules(&stock->modules);
    }
    sys(SYS_munmap, stock, sizeof *stock);
    return is_usable;
}

/* Returns -1 if the recorder is out of sight, or has closed it. */
static int open_stock(const struct stock_entry *entry, int flags)
{
    char path[64];
    append_number(
        append_text(append_number(append_text(path, "/proc/"), (uint32_t)channel->recorder_pid),
                    "/fd/"),
        (uint32_t)entry->fd);
    /* The number may by now be another file's, or the pid another process's. */
    struct stat before = {0};
    sys(SYS_newfstatat, AT_FDCWD, path, &before, 0);
    if (before.st_dev != entry->device || before.st_ino != entry->inode)
        return -1;
    long fd = sys(SYS_openat, AT_FDCWD, path, flags | O_NONBLOCK);
    struct file_identity file = identity_of_descriptor((int)fd);
    if (file.device == entry->device && file.inode == entry->inode)
        return (int)fd;
    sys(SYS_close, fd);
    return -1;
}

static bool try_entry(struct thread *thread, struct stock_record *record)
{
    struct stock_entry *entry = &channel->stocks[record->stock];
    uint32_t state = entry->state;
    if (entry->program != record->program || (state != STOCK_ORDERED && state != STOCK_READY))
        return false;
    int fd = open_stock(entry, state == STOCK_ORDERED ? O_RDWR : O_RDONLY);
    if (fd < 0)
        return false;
    bool is_done = state == STOCK_READY
                       ? use_stock(fd, record)
                       : atomic_compare_exchange_strong(&entry->state, &state, STOCK_CLAIMED) &&
                             make_stock(thread, fd, record);
    sys(SYS_close, fd);
    return is_done;
}

/* Under a limit, the stock's file and its modules' places would come out of the program's share. */
void stock_up(struct thread *thread, int fd)
{
    struct file_identity file = identity_of_descriptor(fd);
    struct stock_record record = {.program = program_key(&file)};
    size_t count = MIN(channel->stock_count, MAX_STOCKS);
    if (count > 0 && log_is_recorded() && memory_is_unlimited())
        for (record.stock = (uint16_t)count; record.stock-- > 0;)
            if (try_entry(thread, &record))
                return;
    cache_init();
    log_stock(&record, 0, 0);
}
