/* The code by which a stop hands its word to the runtime. */
#ifndef BOUGH_COMPILER_REPORTING_H
#define BOUGH_COMPILER_REPORTING_H

#include "compiler/stops.h"

/* A function that stands in for `report_path`, and calls it only if the thread's buffer has no
 * room. NULL if the target has none. */
LLVMValueRef define_quick_report(LLVMModuleRef module, LLVMValueRef report_path);
/* Puts its body in place of each call. */
void inline_quick_reports(LLVMModuleRef module);

#endif
