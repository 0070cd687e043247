/* What the timing model needs to know of an instruction, whatever its architecture, and how x86-64
 * code gives it. */
#ifndef BOUGH_TIMING_X86_INSTRUCTIONS_H
#define BOUGH_TIMING_X86_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Register 0 is always ready. Then come the integer registers, in the order of their encoding. */
enum {
    NO_REGISTER,
    FIRST_INTEGER_REGISTER,
    INTEGER_REGISTERS = 16,
    STACK_POINTER = FIRST_INTEGER_REGISTER + 4,
    FLAGS_REGISTER = FIRST_INTEGER_REGISTER + INTEGER_REGISTERS,
    X87_REGISTER, /* Stands for the whole of that stack. */
    FIRST_MASK_REGISTER,
    FIRST_VECTOR_REGISTER = FIRST_MASK_REGISTER + 8,
    REGISTER_COUNT = FIRST_VECTOR_REGISTER + 32,
};

/* The integer registers that a call leaves as they were, by bit: rbx, rsp, rbp and r12 to r15. */
enum { PRESERVED_REGISTERS = 0xf038 };

enum instruction_class {
    CLASS_NOTHING, /* Also idioms that clear a register. */
    CLASS_PREFETCH,
    CLASS_MOVE, /* Between registers, or to or from memory. */
    CLASS_INTEGER,
    CLASS_SELECT,
    CLASS_BRANCH,
    CLASS_COUNT_BITS,
    CLASS_MULTIPLY,
    CLASS_WIDE_MULTIPLY,
    CLASS_DIVIDE,
    CLASS_WIDE_DIVIDE,
    CLASS_VECTOR,
    CLASS_SHUFFLE,
    CLASS_CROSS_LANES, /* Also between vector and integer registers. */
    CLASS_VECTOR_MULTIPLY,
    CLASS_FLOAT_ADD,
    CLASS_FLOAT_MULTIPLY,
    CLASS_FLOAT_DIVIDE,
    CLASS_DOUBLE_DIVIDE,
    CLASS_DOUBLE_ROOT,
    CLASS_CONVERT,
    CLASS_GATHER,
    CLASS_LOCKED,
    CLASS_STRING,
    CLASS_MICROCODE,
    INSTRUCTION_CLASSES,
};

enum { MOST_SOURCES = 3, MOST_RESULTS = 2 };

struct memory_operand {
    bool is_read, is_written;
    uint8_t base, index; /* Registers. With neither, the displacement is the address. */
    uint8_t size_bits;   /* log2 of its bytes, rounded down. */
    uint64_t displacement;
};

struct instruction {
    uint8_t length;
    uint8_t class; /* enum instruction_class */
    uint8_t sources[MOST_SOURCES], results[MOST_RESULTS];
    struct memory_operand load, store;
    uint32_t overwritten; /* Integer registers that get a new value, by bit. */
    /* An integer register that only has a constant added, and the constant. */
    uint8_t stepped;
    int32_t step;
    bool is_conditional_jump, fuses_with_jump;
    bool is_double_width; /* It takes a vector unit twice. */
};

/* Returns false if the bytes are no instruction. */
bool decode_instruction(const uint8_t *bytes, size_t size, uint64_t pc,
                        struct instruction *instruction);

/* 0 if the bytes are no instruction. Much quicker. */
size_t instruction_length(const uint8_t *bytes, size_t size);

/* Writes an instruction as objdump would at `address`. Returns its length, or 0 if it is none. */
size_t disassemble(const uint8_t *bytes, size_t size, uint64_t address, char *text, size_t room);

#endif
