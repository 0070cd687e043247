/* Source positions, from debug locations. */
#ifndef BOUGH_COMPILER_LINES_H
#define BOUGH_COMPILER_LINES_H

#include "compiler/ir/ir.h"

struct source_place {
    const char *function, *file; /* Demangled, and a whole path. */
    uint32_t line, column;
    LLVMMetadataRef inlined_at;
};

/* The instruction's location or, if the optimiser dropped that, the nearest. NULL if none. */
LLVMMetadataRef location_of(LLVMValueRef instruction);
/* The texts belong to `strings`. */
struct source_place place_of(LLVMContextRef context, LLVMMetadataRef location,
                             struct interner *strings);

#endif
