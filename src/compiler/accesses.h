/* Reporting loads and stores, for --memory. */
#ifndef BOUGH_COMPILER_ACCESSES_H
#define BOUGH_COMPILER_ACCESSES_H

#include "compiler/stops.h"

bool accesses_memory(LLVMValueRef instruction);
/* Inserts the reports before it. */
void report_accesses(const struct instrumenter *instrumenter, LLVMValueRef instruction);

#endif
