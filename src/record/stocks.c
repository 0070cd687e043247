#include "record/recorder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Programs that have a stock at once: it takes as much memory as a run's cache. */
    MAX_STOCKED_PROGRAMS = 64,
    /* A stock is made again when it would grow by this part, and runs have translated twice its
       size without it. */
    WORTHWHILE_GROWTH = 32,
};

static bool seal(struct recorder *recorder, const struct space *space, size_t index)
{
    struct stocks *stocks = &recorder->stocks;
    struct stock *stock = &stocks->list.items[index];
    if (stock->model || stock->fd < 0)
        return false;
    stock->model = allocate(1, sizeof *stock->model);
    space_inherit(recorder, stock->model, space, space->blocks.count, space->mappings.count);
    /* This fails if a process could still write to it, and then it is never used. */
    if (fcntl(stock->fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL) != 0)
        return true;
    stocks->programs.items[stock->program].awaits_stock = false;
    recorder->host.channel->stocks[index].state = STOCK_READY;
    for (struct stock *older = stocks->list.items; older < stock; older++)
        if (older->program == stock->program && older->fd >= 0) {
            recorder->host.channel->stocks[older - stocks->list.items].state = STOCK_NONE;
            close(older->fd);
            older->fd = -1;
        }
    return true;
}

bool stocks_take_record(struct recorder *recorder, struct space *space,
                        const struct stock_record *record)
{
    struct stocks *stocks = &recorder->stocks;
    if (space->program != 0)
        return false;
    uint32_t program = intern(&stocks->keys, &record->program, sizeof record->program, NULL);
    array_extend(&stocks->programs, program + 1)[program].runs++;
    space->program = program + 1;
    if (record->use == STOCK_LACKED)
        return true;
    const struct stock *stock =
        record->stock < stocks->list.count ? &stocks->list.items[record->stock] : NULL;
    if (!stock || stock->program != program)
        return false;
    if (record->use == STOCK_MADE) {
        space->inherited_blocks = space->blocks.count;
        return seal(recorder, space, record->stock);
    }
    if (!stock->model || space->blocks.count > 1 || space->mappings.count > 1)
        return false;
    space_inherit(recorder, space, stock->model, stock->model->blocks.count,
                  stock->model->mappings.count);
    recorder->stocked_runs++;
    return true;
}

/* Its place in the order, plus 1; or 0 if it has no file, or there is no room. */
static uint8_t order_module(const struct recorder *recorder, struct stock_order *order,
                            uint32_t index)
{
    const struct module *module = &recorder->modules.list.items[index];
    if (!module->symbolizer || order->module_count == MAX_STOCK_MODULES)
        return 0;
    struct ordered_module *ordered = &order->modules[order->module_count++];
    ordered->file = module->file;
    snprintf(ordered->path, sizeof ordered->path, "%s",
             recorder->encoder.catalog.modules.items[index].path);
    return (uint8_t)order->module_count;
}

static bool is_wanted(const struct program *program, uint32_t number)
{
    return number / 8 < program->wanted.count &&
           program->wanted.items[number / 8] >> number % 8 & 1;
}

/* In the order in which they first ran, which keeps neighbours together. Notes each shape's place,
 * plus 1. */
static void order_blocks(const struct recorder *recorder, const struct program *program,
                         struct stock_order *order, uint32_t *places)
{
    uint8_t *modules = allocate(recorder->modules.list.count, sizeof *modules);
    for (uint32_t i = 0;
         i < interner_count(&recorder->shapes) && order->block_count < MAX_STOCK_BLOCKS; i++) {
        if (!is_wanted(program, block_number(i)))
            continue;
        const struct block_shape *shape = interner_key(&recorder->shapes, i);
        if (!modules[shape->module])
            modules[shape->module] = order_module(recorder, order, shape->module);
        if (!modules[shape->module])
            continue;
        order->blocks[order->block_count] = (struct ordered_block){
            .address = shape->pc - recorder->modules.list.items[shape->module].base,
            .module = modules[shape->module] - 1,
            .variant = shape->variant};
        places[i] = ++order->block_count;
    }
    free(modules);
}

static void order_path(struct stock_order *order, const uint32_t *shapes, size_t length,
                       const uint32_t *places)
{
    uint32_t *path = order->paths + order->path_words, kept = 0;
    if (order->path_words + 1 + length > MAX_STOCK_PATH_WORDS)
        return;
    for (; kept < length && places[shapes[kept]]; kept++)
        path[1 + kept] = places[shapes[kept]] - 1;
    *path = kept;
    order->path_words += 1 + kept;
}

static void write_order(const struct recorder *recorder, const struct program *program,
                        struct stock_order *order)
{
    const struct interner *paths = &recorder->superblocks;
    uint32_t *places = allocate(interner_count(&recorder->shapes), sizeof *places);
    order_blocks(recorder, program, order, places);
    for (uint32_t i = 0; i < interner_count(paths); i++)
        if (is_wanted(program, superblock_number(i)))
            order_path(order, interner_key(paths, i),
                       interner_key_size(paths, i) / sizeof(uint32_t), places);
    free(places);
}

/* Returns -1 if there is none to be had. */
static int new_stock_file(struct stat *status)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < STOCK_FILE_SIZE)
        return -1;
    int fd = memfd_create("bough-stock", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, STOCK_FILE_SIZE) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0 && fstat(fd, status) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static void place_order(struct recorder *recorder, uint32_t number)
{
    struct stocks *stocks = &recorder->stocks;
    struct program *program = &stocks->programs.items[number];
    struct stat status;
    int fd = new_stock_file(&status);
    struct stock_order *order =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *order, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    program->awaits_stock = true;
    if (order == MAP_FAILED) {
        if (fd >= 0)
            close(fd);
        return;
    }
    uint64_t key = order->program = *(const uint64_t *)interner_key(&stocks->keys, number);
    write_order(recorder, program, order);
    munmap(order, sizeof *order);
    stocks->stocked_programs += program->ordered_count == 0;
    program->ordered_count = program->wanted_count;
    program->translated = 0;

    struct channel *channel = recorder->host.channel;
    channel->stocks[stocks->list.count] = (struct stock_entry){.state = STOCK_ORDERED,
                                                               .fd = fd,
                                                               .program = key,
                                                               .device = status.st_dev,
                                                               .inode = status.st_ino};
    *array_push(&stocks->list) = (struct stock){.program = number, .fd = fd};
    channel->stock_count = (uint32_t)stocks->list.count;
}

static void want(const struct recorder *recorder, struct program *program,
                 const struct space_block *block, uint32_t number)
{
    if (!recorder->modules.list.items[shape_of(recorder, block)->module].symbolizer)
        return;
    size_t size = MAX(block->member_count, 1);
    program->translated += size;
    program->wanted_count += is_wanted(program, number) ? 0 : size;
    array_extend(&program->wanted, number / 8 + 1)[number / 8] |= (uint8_t)(1u << number % 8);
}

/* A stock holds blocks of one mode, that take one id each. */
static bool allows_stocks(const struct record_options *options)
{
    const struct selection *selection = &options->selection;
    return !options->memory && !options->caches && !selection->within.count &&
           !selection->markers && !selection->paused;
}

void stocks_learn(struct recorder *recorder, const struct space *space)
{
    struct stocks *stocks = &recorder->stocks;
    struct program *program = space->program ? &stocks->programs.items[space->program - 1] : NULL;
    if (!program || program->runs < 2 || !allows_stocks(recorder->options) ||
        stocks->list.count == MAX_STOCKS ||
        (program->ordered_count == 0 && stocks->stocked_programs == MAX_STOCKED_PROGRAMS))
        return;
    for (size_t id = MAX(space->inherited_blocks, 1); id < space->blocks.count; id++)
        want(recorder, program, &space->blocks.items[id], space->numbers.items[id]);
    if (!program->awaits_stock && program->translated > 2 * program->ordered_count &&
        program->ordered_count < MAX_STOCK_BLOCKS &&
        program->wanted_count > program->ordered_count + program->ordered_count / WORTHWHILE_GROWTH)
        place_order(recorder, space->program - 1);
}

void stocks_free(struct stocks *stocks)
{
    for (size_t i = 0; i < stocks->list.count; i++) {
        if (stocks->list.items[i].fd >= 0)
            close(stocks->list.items[i].fd);
        space_free(stocks->list.items[i].model);
    }
    for (size_t i = 0; i < stocks->programs.count; i++)
        free(stocks->programs.items[i].wanted.items);
    free(stocks->programs.items);
    free(stocks->list.items);
    interner_free(&stocks->keys);
}
