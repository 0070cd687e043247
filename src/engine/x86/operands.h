/* Which memory an instruction reads and writes. */
#ifndef BOUGH_ENGINE_X86_OPERANDS_H
#define BOUGH_ENGINE_X86_OPERANDS_H

#include "engine/x86/zydis.h"

enum { MAX_ACCESSES = 2, NO_REGISTER = -1 };

/* A memory operand, as it stands before its instruction runs. */
struct operand {
    int64_t displacement; /* The whole address, if there is no register. */
    uint32_t size;
    int8_t base, index;
    uint8_t scale, segment_prefix;
    uint8_t form; /* enum access_form */
    bool is_32_bit;
};

/* Loads come first. */
struct accesses {
    size_t count;
    struct operand operands[MAX_ACCESSES];
    bool pops_flags;
    bool is_repeated; /* rcx times, by a string instruction. */
    bool is_masked;   /* So its address need not be valid. */
    bool is_prefetch;
};

bool is_prefetch(const struct decoded *decoded);
bool has_accesses(const struct decoded *decoded);
/* Gives one ACCESS_UNRECORDED if the operands do not tell. `end` is the guest's next instruction.
 */
void decode_accesses(const uint8_t *bytes, size_t length, uint64_t end, struct accesses *accesses);
/* The same for the caches, which can do with the first address of each operand. It gives none where
 * even that is not known. */
void decode_addresses(const uint8_t *bytes, size_t length, uint64_t end, struct accesses *accesses);

#endif
