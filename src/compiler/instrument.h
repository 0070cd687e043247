/* Instruments the functions that have a labelled branch, and ties the module to the runtime. */
#ifndef BOUGH_COMPILER_INSTRUMENT_H
#define BOUGH_COMPILER_INSTRUMENT_H

#include "compiler/ir/ir.h"
#include "compiler/settings/settings.h"

void instrument_module(LLVMModuleRef module, const struct settings *settings);
bool is_instrumented(LLVMModuleRef module);

#endif
