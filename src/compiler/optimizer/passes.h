/* Runs LLVM's own passes. */
#ifndef BOUGH_COMPILER_OPTIMIZER_PASSES_H
#define BOUGH_COMPILER_OPTIMIZER_PASSES_H

#include "compiler/ir/ir.h"

/* Function passes touch only the `chosen` functions. */
void run_llvm_passes(LLVMModuleRef module, const char *passes, const value_list *chosen);

#endif
