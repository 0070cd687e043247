#include "timing/operations.h"

#include "base/memory.h"

/* Of one block. Only a damaged trace has longer straight code, and the rest of it is free. */
enum { MOST_DECODED = 1 << 16 };

/* Typical of the cores since 2020, which differ little in these. In cycles. */
static const struct class_timing {
    uint8_t unit, latency;
    uint8_t occupancy; /* How long it keeps one of its units from the next operation. */
    uint8_t micro_operations;
} class_timings[INSTRUCTION_CLASSES] = {
    [CLASS_NOTHING] = {UNIT_INTEGER, 0, 0, 1},
    [CLASS_PREFETCH] = {UNIT_LOAD, 0, 1, 1},
    [CLASS_MOVE] = {UNIT_INTEGER, 0, 0, 1},
    [CLASS_INTEGER] = {UNIT_INTEGER, 1, 1, 1},
    [CLASS_SELECT] = {UNIT_INTEGER, 1, 1, 1},
    [CLASS_BRANCH] = {UNIT_INTEGER, 1, 1, 1},
    [CLASS_COUNT_BITS] = {UNIT_INTEGER, 2, 2, 1},
    [CLASS_MULTIPLY] = {UNIT_MULTIPLIER, 3, 1, 1},
    [CLASS_WIDE_MULTIPLY] = {UNIT_MULTIPLIER, 4, 1, 2},
    [CLASS_DIVIDE] = {UNIT_DIVIDER, 12, 6, 2},
    [CLASS_WIDE_DIVIDE] = {UNIT_DIVIDER, 15, 8, 2},
    [CLASS_VECTOR] = {UNIT_VECTOR, 1, 1, 1},
    [CLASS_SHUFFLE] = {UNIT_VECTOR, 1, 2, 1},
    [CLASS_CROSS_LANES] = {UNIT_VECTOR, 4, 3, 1},
    [CLASS_VECTOR_MULTIPLY] = {UNIT_VECTOR_MULTIPLY, 4, 1, 1},
    [CLASS_FLOAT_ADD] = {UNIT_VECTOR_ADD, 3, 1, 1},
    [CLASS_FLOAT_MULTIPLY] = {UNIT_VECTOR_MULTIPLY, 4, 1, 1},
    [CLASS_FLOAT_DIVIDE] = {UNIT_DIVIDER, 11, 3, 1},
    [CLASS_DOUBLE_DIVIDE] = {UNIT_DIVIDER, 13, 5, 1},
    [CLASS_DOUBLE_ROOT] = {UNIT_DIVIDER, 19, 8, 1},
    [CLASS_CONVERT] = {UNIT_VECTOR_ADD, 6, 2, 2},
    [CLASS_GATHER] = {UNIT_LOAD, 20, 16, 12},
    [CLASS_LOCKED] = {UNIT_DIVIDER, 12, 12, 4},
    [CLASS_STRING] = {UNIT_DIVIDER, 45, 45, 40},
    [CLASS_MICROCODE] = {UNIT_DIVIDER, 60, 60, 200},
};

struct builder {
    const struct cpu *cpu;
    bool knows_addresses;
    ARRAY(struct planned_operation) operations;
    uint32_t instruction;
    uint32_t drawn; /* Integer registers, by bit. */
    register_values steps;
    /* A register that is written again in the block has a value that no other access shares. */
    uint16_t generations[INTEGER_REGISTERS];
    bool last_fuses;
};

static unsigned unit_count(const struct cpu *cpu, enum unit unit)
{
    const struct unit_counts *units = &cpu->units;
    const uint8_t counts[UNIT_COUNT] = {[UNIT_INTEGER] = units->integer,
                                        [UNIT_LOAD] = units->loads,
                                        [UNIT_STORE] = units->stores,
                                        [UNIT_MULTIPLIER] = units->multipliers,
                                        [UNIT_VECTOR] = units->vector,
                                        [UNIT_VECTOR_ADD] = units->vector_adds,
                                        [UNIT_VECTOR_MULTIPLY] = units->vector_multiplies};
    return MAX(counts[unit], 1);
}

static struct planned_operation operation_of(const struct cpu *cpu, struct class_timing timing)
{
    unsigned units = unit_count(cpu, timing.unit);
    return (struct planned_operation){
        .operation = {.results = {DISCARDED_VALUE, DISCARDED_VALUE},
                      .base = ZERO_VALUE,
                      .latency = timing.latency * TICKS_PER_CYCLE},
        .unit = timing.unit,
        .occupancy = (uint16_t)((timing.occupancy * TICKS_PER_CYCLE + units / 2) / units),
        .issue = (uint16_t)(timing.micro_operations * TICKS_PER_CYCLE / cpu->width)};
}

struct planned_operation simple_operation(const struct cpu *cpu)
{
    return operation_of(cpu, class_timings[CLASS_INTEGER]);
}

static struct operation *add(struct builder *builder, struct class_timing timing)
{
    struct planned_operation *planned = array_push(&builder->operations);
    *planned = operation_of(builder->cpu, timing);
    planned->operation.instruction = (uint16_t)builder->instruction;
    return &planned->operation;
}

/* Sets the first two sources and the address. Returns the mask for its slot, or 0 if it has none.
 */
static uint16_t set_address(const struct builder *builder, struct operation *operation,
                            const struct memory_operand *memory)
{
    operation->sources[0] = memory->base == STACK_POINTER ? NO_REGISTER : memory->base;
    operation->sources[1] = memory->index;
    operation->offset = (uint16_t)memory->displacement;
    operation->size_bits = MIN(memory->size_bits, PREFETCH_SIZE - 1);
    unsigned base = memory->base - (unsigned)FIRST_INTEGER_REGISTER;
    if (base < INTEGER_REGISTERS) {
        operation->base = (uint8_t)(base + (builder->drawn >> base & 1 ? DRAWN_VALUES : 0));
        operation->offset += builder->steps[base];
    }
    return builder->knows_addresses || memory->index != NO_REGISTER ? 0 : SLOT_COUNT - 1;
}

static void set_results(struct operation *operation, const struct instruction *instruction)
{
    for (size_t i = 0; i < MOST_RESULTS; i++)
        if (instruction->results[i] != NO_REGISTER)
            operation->results[i] = instruction->results[i];
}

static void add_load(struct builder *builder, const struct instruction *instruction, bool is_alone)
{
    enum { VECTOR_DELAY = 3 };
    bool is_vector = instruction->results[0] >= FIRST_VECTOR_REGISTER;
    uint8_t latency = (uint8_t)(builder->cpu->caches[0].latency + (is_vector ? VECTOR_DELAY : 0));
    struct operation *load = add(builder, (struct class_timing){UNIT_LOAD, latency, 1, is_alone});
    load->load_mask = set_address(builder, load, &instruction->load);
    load->sources[MOST_SOURCES - 1] = load->load_mask ? FIRST_SLOT : NO_REGISTER;
    load->results[0] = LOADED_VALUE;
    if (is_alone)
        set_results(load, instruction);
}

static void add_store(struct builder *builder, const struct instruction *instruction, uint8_t value)
{
    struct operation *store = add(builder, (struct class_timing){UNIT_STORE, 0, 1, 1});
    store->store_mask = set_address(builder, store, &instruction->store);
    store->sources[MOST_SOURCES - 1] = value;
    store->results[MOST_RESULTS - 1] = store->store_mask ? FIRST_SLOT : DISCARDED_VALUE;
}

static void add_work(struct builder *builder, const struct instruction *instruction)
{
    struct class_timing timing = class_timings[instruction->class];
    timing.occupancy <<= instruction->is_double_width && timing.unit >= UNIT_VECTOR;
    struct operation *work = add(builder, timing);
    memcpy(work->sources, instruction->sources, sizeof work->sources);
    set_results(work, instruction);
    if (instruction->class == CLASS_PREFETCH) {
        set_address(builder, work, &instruction->load);
        work->size_bits = PREFETCH_SIZE;
    }
    if (instruction->load.is_read)
        work->sources[work->sources[0] == NO_REGISTER   ? 0
                      : work->sources[1] == NO_REGISTER ? 1
                                                        : 2] = LOADED_VALUE;
    if (instruction->store.is_written)
        work->results[work->results[0] == DISCARDED_VALUE ? 0 : 1] = COMPUTED_VALUE;
}

static void follow_values(struct builder *builder, const struct instruction *instruction)
{
    enum { APART = 0x29b };
    for (unsigned i = 0; i < INTEGER_REGISTERS; i++)
        if (instruction->overwritten >> i & 1)
            builder->steps[i] = (uint16_t)(APART * builder->generations[i]++);
    builder->drawn |= instruction->overwritten;
    if (instruction->stepped != NO_REGISTER)
        builder->steps[instruction->stepped - FIRST_INTEGER_REGISTER] +=
            (uint16_t)instruction->step;
}

/* The last operation of a branch is the one that finds a misprediction out. */
static void add_instruction(struct builder *builder, const struct instruction *instruction)
{
    bool moves = instruction->class == CLASS_MOVE, stores = instruction->store.is_written;
    bool is_branch = instruction->class == CLASS_BRANCH;
    bool accesses = instruction->load.is_read || stores;
    if (instruction->load.is_read)
        add_load(builder, instruction, moves && !stores);
    if (stores && is_branch)
        add_store(builder, instruction, NO_REGISTER);
    if (!(moves && accesses) && !(instruction->is_conditional_jump && builder->last_fuses))
        add_work(builder, instruction);
    if (stores && !is_branch)
        add_store(builder, instruction,
                  !moves                      ? COMPUTED_VALUE
                  : instruction->load.is_read ? LOADED_VALUE
                                              : instruction->sources[0]);
    builder->last_fuses = instruction->fuses_with_jump;
    follow_values(builder, instruction);
}

struct timed_block *timed_block_like(const struct timed_block *model,
                                     const struct planned_operation *operations, size_t count)
{
    size_t group_count = (count + GROUP_SIZE - 1) / GROUP_SIZE;
    struct timed_block *block = allocate(1, sizeof *block + group_count * sizeof *block->groups +
                                                count * sizeof *operations);
    *block = *model;
    block->count = (uint32_t)count;
    block->group_count = (uint32_t)group_count;
    block->issue = 0;
    block->plan = (struct planned_operation *)(block->groups + group_count);
    for (size_t i = 0; i < count; i++) {
        struct planned_operation planned = block->plan[i] = operations[i];
        struct operation_group *group = &block->groups[i / GROUP_SIZE];
        group->occupancy[planned.unit] += planned.occupancy;
        group->issue += planned.issue;
        group->window_share += planned.issue > 0;
        group->loads |= (planned.unit == UNIT_LOAD) << group->count;
        group->stores |= (planned.unit == UNIT_STORE) << group->count;
        group->operations[group->count++] = planned.operation;
        block->issue += planned.issue;
    }
    return block;
}

struct timed_block *timed_block_build(const struct cpu *cpu, bool knows_addresses, uint64_t start,
                                      uint32_t instructions, const uint8_t *bytes, size_t size)
{
    enum { USUAL_LENGTH = 4 };
    struct builder builder = {.cpu = cpu, .knows_addresses = knows_addresses};
    uint32_t used = 0;
    for (; builder.instruction < MIN(instructions, MOST_DECODED); builder.instruction++) {
        struct instruction instruction;
        if (!bytes || !decode_instruction(bytes + used, size - used, start + used, &instruction)) {
            instruction = (struct instruction){.length = USUAL_LENGTH, .class = CLASS_INTEGER};
            bytes = NULL;
        }
        add_instruction(&builder, &instruction);
        used += instruction.length;
    }
    struct timed_block model = {
        .steps = builder.steps, .start = start, .bytes = used, .instructions = instructions};
    for (unsigned i = 0; i < INTEGER_REGISTERS; i++)
        model.kept[i] = builder.drawn >> i & 1 ? 0 : UINT16_MAX;
    struct timed_block *block =
        timed_block_like(&model, builder.operations.items, builder.operations.count);
    free(builder.operations.items);
    return block;
}
