/* Calling Zydis from the engine. It is ordinary code, which uses vector registers and finds its
 * stack canary through %fs, so it runs only between zydis_enter and zydis_leave, under the engine's
 * lock. */
#ifndef BOUGH_ENGINE_X86_ZYDIS_H
#define BOUGH_ENGINE_X86_ZYDIS_H

#include "engine/system.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

extern bool has_fsgsbase;

/* Call while %fs is still the engine's. */
void zydis_init(void);
void zydis_enter(void);
void zydis_leave(void);
ZyanStatus zydis_decode(const uint8_t *bytes, size_t available, struct decoded *decoded);
/* The number of the general register that this is part of, or -1. */
int general_register(ZydisRegister name);

#endif
