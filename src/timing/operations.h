/* A block of code as the operations that a core runs for it. */
#ifndef BOUGH_TIMING_OPERATIONS_H
#define BOUGH_TIMING_OPERATIONS_H

#include "predict/cpus.h"
#include "timing/x86/instructions.h"

/* Time is counted in these, so that a share of a cycle is a whole number. */
enum { TICKS_PER_CYCLE = 60 };

/* In place of an access's size. */
enum { PREFETCH_SIZE = 7 };

enum unit {
    UNIT_INTEGER,
    UNIT_LOAD,
    UNIT_STORE,
    UNIT_MULTIPLIER,
    UNIT_DIVIDER, /* Of both kinds. */
    UNIT_VECTOR,
    UNIT_VECTOR_ADD,
    UNIT_VECTOR_MULTIPLY,
    UNIT_COUNT,
};

/* Ticks, by unit. */
typedef uint32_t unit_times __attribute__((vector_size(4 * UNIT_COUNT), aligned(4)));

/* Values are kept in the registers, in four more for the model's own use, and in memory slots. */
enum {
    LOADED_VALUE = REGISTER_COUNT,
    COMPUTED_VALUE,
    CONDITION_VALUE,
    DISCARDED_VALUE,
    FIRST_SLOT,
    SLOT_COUNT = 4096,
};

/* A trace has no addresses. So each integer register has a made-up value, which follows additions
 * of constants and is drawn afresh at any other write, and an access without an index register goes
 * to the slot that this value and its displacement pick. That is enough for a store to feed a later
 * load through the stack, a global or a field. */
typedef uint16_t register_values __attribute__((vector_size(2 * INTEGER_REGISTERS), aligned(2)));

/* The made-up values: those at a block's start, those drawn in it, and a zero. */
enum { DRAWN_VALUES = INTEGER_REGISTERS, ZERO_VALUE = 2 * INTEGER_REGISTERS, VALUE_COUNT };

/* Durations are in ticks. */
struct operation {
    uint8_t sources[MOST_SOURCES], results[MOST_RESULTS];
    uint8_t base; /* The made-up value that its address starts from. */
    uint16_t offset;
    uint8_t size_bits; /* Of its access. */
    /* The slot is added, under these masks, to the last source and to the last result. */
    uint16_t load_mask, store_mask;
    uint16_t latency;
    uint16_t instruction; /* Counting from the block's first. */
};

/* An operation with what it takes of the core, while a block is put together. */
struct planned_operation {
    struct operation operation;
    uint8_t unit;
    uint16_t occupancy; /* Of its unit. */
    uint16_t issue;     /* Its share of the renamer; 0 if it is fused to another. */
};

/* The operations that are renamed together, in about a cycle or two. */
enum { GROUP_SIZE = 8 };

struct operation_group {
    unit_times occupancy;
    uint16_t issue;
    uint8_t count, window_share;
    uint8_t loads, stores; /* By bit. */
    struct operation operations[GROUP_SIZE];
};

struct timed_block {
    register_values kept, steps; /* The next values are (kept ? value : drawn) + step. */
    uint64_t start;
    uint32_t bytes, instructions;
    uint32_t issue, count; /* Of all its operations. */
    uint32_t group_count;
    struct planned_operation *plan; /* The same operations, in the block's own allocation. */
    struct operation_group groups[];
};

/* `bytes` may be NULL or too few: instructions that cannot be read count as simple and independent.
 * With `knows_addresses` no slots are used. Free the block. */
struct timed_block *timed_block_build(const struct cpu *cpu, bool knows_addresses, uint64_t start,
                                      uint32_t instructions, const uint8_t *bytes, size_t size);

/* A block that is like another but for its operations. Free it. */
struct timed_block *timed_block_like(const struct timed_block *model,
                                     const struct planned_operation *operations, size_t count);

/* An operation of an integer unit, with no operands. */
struct planned_operation simple_operation(const struct cpu *cpu);

#endif
