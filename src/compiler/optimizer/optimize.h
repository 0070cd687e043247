/* Transforms a module by a profile. */
#ifndef BOUGH_COMPILER_OPTIMIZER_OPTIMIZE_H
#define BOUGH_COMPILER_OPTIMIZER_OPTIMIZE_H

#include "compiler/ir/ir.h"
#include "compiler/settings/settings.h"

/* Fails only if the profile cannot be read. */
bool optimize_module(LLVMModuleRef module, const struct settings *settings,
                     struct bough_error *error);

#endif
