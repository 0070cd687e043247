/* Numbers a function's paths and inserts its stops, as runtime/protocol.h describes. */
#ifndef BOUGH_COMPILER_STOPS_H
#define BOUGH_COMPILER_STOPS_H

#include "compiler/settings/settings.h"
#include "compiler/tables.h"

struct instrumenter {
    const struct settings *settings;
    struct tables tables;
    LLVMBuilderRef builder;
    LLVMValueRef unit, report_path, report_access;
};

void insert_stops(struct instrumenter *instrumenter, const struct shape *shape);

/* Builds a call of one of the runtime's functions. */
void call_runtime(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments,
                  unsigned count);

#endif
