#include "record/within.h"

union record {
    struct record_header header;
    struct block_record block;
    struct superblock_record superblock;
    struct mapping_record mapping;
    struct access_record access;
    struct part_record part;
    struct stock_record stock;
    struct address_record addresses;
};

struct space *space_open(struct recorder *recorder, uint32_t log)
{
    if (log < LARGE_SLOT_COUNT || !host_hold_slot(&recorder->host, log))
        return NULL;
    struct space *space = allocate(1, sizeof *space);
    space->number = ++recorder->space_count;
    space->log = log;
    array_extend(&space->blocks, 1);
    array_extend(&space->numbers, 1);
    array_extend(&space->first_uses, 1);
    array_extend(&space->mappings, 1);
    return space;
}

void space_inherit(const struct recorder *recorder, struct space *space, const struct space *parent,
                   size_t blocks, size_t mappings)
{
    space->inherited_blocks = blocks;
    memcpy(array_extend(&space->blocks, blocks), parent->blocks.items,
           blocks * sizeof(struct space_block));
    memcpy(array_extend(&space->numbers, blocks), parent->numbers.items, blocks * sizeof(uint32_t));
    if (parent->members.count > 0)
        memcpy(array_extend(&space->members, parent->members.count), parent->members.items,
               parent->members.count * sizeof(uint32_t));
    memcpy(array_extend(&space->mappings, mappings), parent->mappings.items,
           mappings * sizeof(struct space_mapping));
    if (recorder->options->caches) {
        memcpy(array_extend(&space->first_uses, blocks), parent->first_uses.items,
               blocks * sizeof(uint32_t));
        for (size_t i = 0; i < parent->address_uses.count; i++)
            *array_push(&space->address_uses) = parent->address_uses.items[i];
    }
}

struct space *space_fork(struct recorder *recorder, struct space *parent, const struct escape *fork)
{
    space_read_log(recorder, parent);
    size_t blocks = fork->third + (size_t)1, mappings = fork->fourth + (size_t)1;
    if (blocks > parent->blocks.count || mappings > parent->mappings.count)
        return NULL;
    struct space *space = space_open(recorder, fork->second);
    if (!space)
        return NULL;
    space_inherit(recorder, space, parent, blocks, mappings);
    space->program = parent->program;
    return space;
}

void space_release(struct recorder *recorder, struct space *space, bool is_idle)
{
    if (!space || --space->users > 0)
        return;
    if (recorder->options->selection.markers) /* No id has to follow a dump. */
        space_read_log(recorder, space);
    if (is_idle)
        host_free_slot(&recorder->host, space->log);
    stocks_learn(recorder, space);
    space_free(space);
}

void space_free(struct space *space)
{
    if (!space)
        return;
    free(space->address_uses.items);
    free(space->first_uses.items);
    free(space->blocks.items);
    free(space->members.items);
    free(space->numbers.items);
    for (size_t i = 0; i < space->outgrown_numbers.count; i++)
        free(space->outgrown_numbers.items[i]);
    free(space->outgrown_numbers.items);
    free(space->mappings.items);
    free(space);
}

struct place place_of(struct recorder *recorder, const struct space *space, uint32_t mapping_id,
                      uint64_t pc)
{
    struct space_mapping mapping = space->mappings.items[mapping_id];
    if (mapping_id == 0)
        mapping.module = modules_add_generated(&recorder->modules);
    return (struct place){pc - mapping.bias + recorder->modules.list.items[mapping.module].base,
                          mapping.module};
}

static struct shape_use select_place(const struct recorder *recorder, struct place place)
{
    const struct selection *selection = &recorder->options->selection;
    const struct module *module = &recorder->modules.list.items[place.module];
    uint64_t address = place.pc - module->base, start = 0;
    const char *symbol = "";
    if (module->symbolizer && (selection->functions.count || recorder->phase == AWAITING_FUNCTION))
        symbol = symbolizer_symbol(module->symbolizer, address, &start);
    return (struct shape_use){
        .is_selected =
            (!selection->modules.count ||
             modules_match(&recorder->modules, place.module, &selection->modules)) &&
            (!selection->functions.count || globs_match_symbol(&selection->functions, symbol)),
        .starts_recording = selection->start_at && *symbol && start == address &&
                            symbol_matches(selection->start_at, symbol),
    };
}

static struct shape_use select_shape(struct recorder *recorder, const struct block_shape *shape)
{
    struct shape_use use = select_place(recorder, (struct place){shape->pc, shape->module});
    recorder->selected_any |= use.is_selected;
    /* Blocks at one address share a node, and all that is left out shares the first. */
    if (use.is_selected) {
        bool is_new;
        use.node = intern(&recorder->nodes, &shape->pc, sizeof shape->pc, &is_new) + START_NODE + 1;
        if (is_new)
            use.node = encoder_node(&recorder->encoder);
    }
    return use;
}

static bool branches_are_possible(const struct block_record *record)
{
    unsigned counts[BRANCH_FORMS] = {0};
    if (record->instructions > MAX_BLOCK_INSTRUCTIONS)
        return false;
    for (size_t i = 0; i < record->branch_count; i++) {
        const struct block_branch *branch = &record->branches[i];
        if (branch->index >= record->instructions || (i > 0 && branch->index <= branch[-1].index) ||
            branch->form >= BRANCH_FORMS)
            return false;
        counts[branch->form]++;
    }
    return counts[BRANCH_CALL] + counts[BRANCH_INDIRECT_CALL] + counts[BRANCH_RETURN] <= 1;
}

/* A leap ends one piece of the block's code, and the next piece lies at its target. */
static void keep_code(struct recorder *recorder, const struct block_shape *shape,
                      const uint8_t *code, size_t size)
{
    uint64_t pc = shape->pc;
    for (const struct block_branch *branch = shape->branches;
         branch < shape->branches + shape->branch_count; branch++) {
        uint64_t end = shape->pc + (uint64_t)branch->offset + branch->length;
        if (branch->form == BRANCH_CONDITIONAL || end - pc >= size)
            continue;
        code_image_add(&recorder->code, pc, code, end - pc);
        code += end - pc;
        size -= end - pc;
        pc = end + (uint64_t)branch->displacement;
    }
    code_image_add(&recorder->code, pc, code, size);
}

/* Gives the next id to a block. */
static void define(struct recorder *recorder, struct space *space, struct space_block block,
                   uint32_t number)
{
    if (number > ID_MASK)
        encoder_fail(&recorder->encoder,
                     "more than 2^26 distinct blocks; record less of the program");
    if (space->numbers.count == space->numbers.capacity) {
        uint32_t *old = *array_push(&space->outgrown_numbers) = space->numbers.items;
        space->numbers.capacity *= 2;
        space->numbers.items = memcpy(allocate(space->numbers.capacity, sizeof *old), old,
                                      space->numbers.count * sizeof *old);
    }
    space->numbers.items[space->numbers.count++] = number & ID_MASK;
    *array_push(&space->blocks) = block;
}

static bool add_block(struct recorder *recorder, struct space *space,
                      const struct block_record *record)
{
    size_t branches_size = record->branch_count * sizeof *record->branches;
    size_t code_offset = offsetof(struct block_record, branches) + branches_size;
    if (record->branch_count > MAX_BLOCK_BRANCHES || record->mapping >= space->mappings.count ||
        record->header.size < code_offset || !branches_are_possible(record))
        return false;
    struct place place = place_of(recorder, space, record->mapping, record->pc);
    struct block_shape shape = {
        .pc = place.pc,
        .module = place.module,
        .instructions = record->instructions,
        .branch_count = record->branch_count,
        .variant = record->variant,
    };
    memcpy(shape.branches, record->branches, branches_size);
    bool is_new;
    uint32_t id = intern(&recorder->shapes, &shape,
                         offsetof(struct block_shape, branches) + branches_size, &is_new);
    if (is_new)
        *array_push(&recorder->shape_uses) = select_shape(recorder, &shape);
    /* Generated code can change and keep its shape. */
    if ((is_new || record->mapping == 0) && recorder->shape_uses.items[id].is_selected)
        keep_code(recorder, &shape, (const uint8_t *)record + code_offset,
                  record->header.size - code_offset);
    if (recorder->options->caches)
        *array_push(&space->first_uses) = (uint32_t)space->address_uses.count;
    define(recorder, space,
           (struct space_block){.pc = record->pc, .shape = id, .variant = record->variant},
           block_number(id));
    return true;
}

static bool add_superblock(struct recorder *recorder, struct space *space,
                           const struct superblock_record *record)
{
    size_t length = (record->header.size - offsetof(struct superblock_record, path)) /
                    sizeof *record->path,
           count = length - 1;
    uint32_t shapes[COUNT_OF(record->path)];
    if (count > MAX_MEMBERS || !allows_superblocks(recorder->options))
        return false;
    for (size_t i = 0; i < length; i++) {
        uint32_t id = record->path[i];
        if (id > ID_MASK || !is_known_word(space, id) || space->blocks.items[id].member_count > 0)
            return false;
        shapes[i] = space->blocks.items[id].shape;
    }
    for (size_t i = 0; i < count; i++)
        *array_push(&space->members) = record->path[i];
    struct space_block superblock = space->blocks.items[record->path[0]];
    superblock.first_member = (uint32_t)(space->members.count - count);
    superblock.member_count = (uint8_t)count;
    define(
        recorder, space, superblock,
        superblock_number(intern(&recorder->superblocks, shapes, length * sizeof *shapes, NULL)));
    return true;
}

static bool add_access(struct recorder *recorder, struct space *space,
                       const struct access_record *record)
{
    static const uint8_t kinds[] = {[ACCESS_LOAD] = MEMORY_LOAD,
                                    [ACCESS_STORE] = MEMORY_STORE,
                                    [ACCESS_MODIFY] = MEMORY_MODIFY};
    if (!recorder->options->memory || record->header.size != sizeof *record ||
        record->mapping >= space->mappings.count || record->form > ACCESS_UNRECORDED ||
        record->size > UINT16_MAX)
        return false;
    struct place place = place_of(recorder, space, record->mapping, record->pc);
    bool is_selected = select_place(recorder, place).is_selected;
    define(recorder, space, (struct space_block){0}, 0);
    struct space_block *access = &space->blocks.items[space->blocks.count - 1];
    if (record->form == ACCESS_UNRECORDED)
        access->role = is_selected ? ROLE_UNRECORDED : ROLE_UNRECORDED_LEFT_OUT;
    else
        access->role = is_selected ? ROLE_ACCESS : ROLE_ACCESS_LEFT_OUT;
    if (access->role == ROLE_ACCESS)
        access->shape =
            memory_writer_site(&recorder->memory, &(struct bough_site){.pc = place.pc,
                                                                       .module = place.module,
                                                                       .version = record->size,
                                                                       .kind = kinds[record->form],
                                                                       .flags = record->ordinal});
    return true;
}

static bool add_mapping(struct recorder *recorder, struct space *space,
                        const struct mapping_record *record)
{
    size_t path_offset = offsetof(struct mapping_record, path);
    if (record->header.size <= path_offset ||
        record->path[record->header.size - path_offset - 1] != '\0')
        return false;
    uint32_t module = modules_add(&recorder->modules, record);
    size_t used = strlen(record->path) + 1;
    if (path_offset + used < record->header.size && record->path[used])
        modules_add_alias(&recorder->modules, module, record->path + used);
    *array_push(&space->mappings) = (struct space_mapping){record->bias, module};
    if (recorder->options->selection.within.count > 0)
        recorder->host.channel->slots[space->log].entries = entries_of_module(recorder, module);
    return true;
}

static bool add_part(struct recorder *recorder, const struct space *space,
                     const struct part_record *record)
{
    size_t label_offset = offsetof(struct part_record, label);
    if (record->header.size > sizeof *record ||
        record->label[record->header.size - label_offset - 1] != '\0')
        return false;
    struct period_key key = {.period = record->period,
                             .space = record->owns_period ? 0 : space->number};
    periods_name(&recorder->periods, key, record->label);
    return true;
}

static bool add_addresses(struct recorder *recorder, struct space *space,
                          const struct address_record *record)
{
    const struct space_block *block = &space->blocks.items[space->blocks.count - 1];
    return recorder->options->caches && space->blocks.count > 1 &&
           add_address_uses(space, record, recorder->shape_uses.items[block->shape].is_selected,
                            shape_of(recorder, block)->pc);
}

static bool add_record(struct recorder *recorder, struct space *space, const union record *record)
{
    switch (record->header.type) {
    case RECORD_BLOCK:
        return add_block(recorder, space, &record->block);
    case RECORD_SUPERBLOCK:
        return add_superblock(recorder, space, &record->superblock);
    case RECORD_ACCESS:
        return add_access(recorder, space, &record->access);
    case RECORD_MAPPING:
        return add_mapping(recorder, space, &record->mapping);
    case RECORD_ADDRESSES:
        return add_addresses(recorder, space, &record->addresses);
    case RECORD_PART:
        return add_part(recorder, space, &record->part);
    case RECORD_STOCK:
        return stocks_take_record(recorder, space, &record->stock);
    default:
        return false;
    }
}

static void copy_from_log(void *to, const uint8_t *log, uint32_t position, size_t size)
{
    size_t before_wrap = MIN(size, LOG_SIZE - position % LOG_SIZE);
    memcpy(to, log + position % LOG_SIZE, before_wrap);
    memcpy((uint8_t *)to + before_wrap, log, size - before_wrap);
}

static size_t least_size(enum record_type type)
{
    switch (type) {
    case RECORD_ADDRESSES:
        return offsetof(struct address_record, uses);
    case RECORD_PART:
        return offsetof(struct part_record, label) + 1;
    case RECORD_SUPERBLOCK:
        return offsetof(struct superblock_record, path[3]);
    case RECORD_STOCK:
        return sizeof(struct stock_record);
    default:
        return offsetof(struct block_record, branches);
    }
}

/* Returns the record's size, or 0 if it is not one. */
static size_t read_record(struct recorder *recorder, struct space *space, size_t available)
{
    const uint8_t *log = host_slot_memory(&recorder->host, space->log);
    struct record_header header;
    union record record;
    copy_from_log(&header, log, space->consumed, sizeof header);
    if (header.size < least_size(header.type) || header.size > MIN(available, sizeof record))
        return 0;
    copy_from_log(&record, log, space->consumed, header.size);
    record.header = header;
    return add_record(recorder, space, &record) ? header.size : 0;
}

void space_read_log(struct recorder *recorder, struct space *space)
{
    uint32_t produced = recorder->host.channel->slots[space->log].produced;
    if (produced == space->consumed)
        return;
    while (space->consumed != produced && recorder->phase != STOPPED) {
        uint32_t available = produced - space->consumed;
        size_t size = available <= LOG_SIZE ? read_record(recorder, space, available) : 0;
        if (size == 0)
            recorder_distrust(recorder);
        space->consumed += (uint32_t)size;
    }
    host_consume(&recorder->host, space->log, space->consumed);
}
