/* What the translator needs to know of an instruction. All of it
 * needs the engine's lock. */
#ifndef BOUGH_ENGINE_X86_DECODE_H
#define BOUGH_ENGINE_X86_DECODE_H

#include "engine/system.h"

enum { MAX_INSTRUCTION_LENGTH = 15 };

/* These continue enum branch_form. */
enum form {
    FORM_PLAIN = BRANCH_FORMS,
    FORM_SYSCALL,
    FORM_TRAP,   /* Runs as it is, but may not come back: it ends its block. */
    FORM_MARKER, /* The last instruction of a request to Valgrind. */
    FORM_CPUID,
    FORM_SELECT, /* A conditional move. These three are plain unless an option says otherwise. */
    FORM_TRANSACTION, /* xbegin */
    FORM_READ_GS,
    FORM_WRITE_GS,
    FORM_FAR_RETURN,  /* And iret. */
    FORM_UNSUPPORTED, /* Far jumps and calls, and loads of the %gs selector. */
    FORM_INVALID,
    FORM_INCOMPLETE, /* It runs past the bytes that were given. */
};

enum trait {
    USES_R11 = 1,
    USES_GS = 2,
    RIP_RELATIVE = 4,
    MAY_BE_ABSOLUTE = 8, /* Its RIP-relative operand can take a SIB byte in place of rip. */
    STORES = 16,
    STORES_TO_STACK = 32, /* And nowhere else. */
    ADDRESS_32 = 64,
    COUNTS_RCX = 128, /* loop and jrcxz, which have no long form. */
};

struct shape {
    uint8_t form, traits, length, opcode;
    uint8_t modrm_offset;
    uint8_t immediate_size; /* Of a branch, whose immediate is its last bytes. */
    uint8_t segment_prefix; /* 0x64, 0x65 or 0. */
    uint8_t rex;
    uint8_t spare_register; /* One that it leaves alone, and that its ModRM byte can name. */
    uint8_t gs_register;    /* The operand of rdgsbase and wrgsbase. */
    bool accesses_memory : 1, prefetches : 1;
};

/* An instruction with a %gs operand, rewritten to find the %gs base, plus `base`, in `spare`. */
struct gs_rewrite {
    uint8_t bytes[MAX_INSTRUCTION_LENGTH], length;
    uint8_t spare;
    int8_t base; /* A register, or -1. */
};

static inline bool pops_flags(struct shape shape)
{
    return shape.opcode == 0x9d && shape.modrm_offset == 0;
}

/* Call while %fs is still the engine's. */
void decode_init(void);
/* Fills it in place, since a copy would wait for all of its small stores. */
void decode(const uint8_t *bytes, size_t available, struct shape *shape);

/* Appends its first bytes and its address, in at most 64 characters. Needs no lock. */
void describe_instruction(char *text, uint64_t pc);

bool rewrite_gs_operand(const uint8_t *bytes, size_t length, struct gs_rewrite *rewrite);

#endif
