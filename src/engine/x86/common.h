/* The shapes of the commonest instructions, from a table. A short program runs some thousands of
 * different ones, and asking Zydis about each would be a quarter of its cost. */
#ifndef BOUGH_ENGINE_X86_COMMON_H
#define BOUGH_ENGINE_X86_COMMON_H

#include "engine/x86/decode.h"

/* False if it is not one of them. MAX_INSTRUCTION_LENGTH bytes must be there. */
bool shape_if_common(const uint8_t *bytes, struct shape *shape);

/* A ModRM byte, with its SIB byte and its displacement. */
static inline size_t modrm_size(const uint8_t *modrm)
{
    enum { HAS_SIB = 4, NO_BASE = 5 };
    unsigned mode = modrm[0] >> 6, base = modrm[0] & 7;
    if (mode == 3)
        return 1;
    bool has_sib = base == HAS_SIB;
    base = has_sib ? modrm[1] & 7 : base;
    return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0);
}

#endif
