/* Decides what a block is: which of the guest's instructions it takes in, and how it ends. */
#ifndef BOUGH_ENGINE_X86_SCAN_H
#define BOUGH_ENGINE_X86_SCAN_H

#include "engine/cache.h"
#include "engine/x86/decode.h"

struct source {
    uint64_t pc;
    uint32_t mapping;
    bool may_change; /* It lies in writable or shared memory. */
    uint8_t mode;
    uint64_t stack_pointer, touched;
    bool is_cut_short; /* By `touched`. */
    /* The instructions stand end to end in `bytes`. A direct jump or call that is not the last is a
     * leap. With no instructions, `size` is how many bytes could be fetched. */
    size_t size, count;
    uint8_t bytes[MAX_BLOCK_BYTES + MAX_INSTRUCTION_LENGTH + 1]; /* Padded for whole-word copies. */
    struct shape shapes[MAX_BLOCK_INSTRUCTIONS];
};

/* Needs the engine's lock. If the guest serves page faults itself, the thread that does so may need
 * that lock; so generated code is then read only below `touched`, where it is known to be there. */
void scan_block(struct source *source, uint64_t pc, uint8_t mode, uint64_t stack_pointer,
                uint64_t touched);
/* Of all that the translation of a block depends on. */
uint64_t source_fingerprint(const struct source *source, uint8_t variant);

/* A branch's displacement, or the bytes that a return pops. */
static inline int32_t branch_immediate(const uint8_t *bytes, struct shape shape)
{
    const uint8_t *end = bytes + shape.length;
    switch (shape.immediate_size) {
    case 0:
        return 0;
    case 1:
        return (int8_t)end[-1];
    case 2:
        return (int16_t)(end[-2] | end[-1] << 8);
    default:
        return (int32_t)(end[-4] | end[-3] << 8 | end[-2] << 16 | (uint32_t)end[-1] << 24);
    }
}

/* The address that a RIP-relative operand names. `end` is the guest's next instruction. */
static inline uint64_t rip_target(const uint8_t *bytes, struct shape shape, uint64_t end)
{
    int32_t displacement;
    __builtin_memcpy(&displacement, bytes + shape.modrm_offset + 1, sizeof displacement);
    uint64_t target = end + (uint64_t)displacement;
    return shape.traits & ADDRESS_32 ? (uint32_t)target : target;
}

#endif
