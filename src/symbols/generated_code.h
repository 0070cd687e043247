/* The names that a runtime gives the code that it generates, in a perf map or a jitdump. */
#ifndef BOUGH_SYMBOLS_GENERATED_CODE_H
#define BOUGH_SYMBOLS_GENERATED_CODE_H

#include "base/interner.h"
#include "symbols/spans.h"

#include <time.h>

struct generated_function {
    const char *name;
    uint64_t entry; /* Of its first compilation, which stands for them all. */
};

/* A zeroed one is empty. */
struct generated_code {
    struct spans spans; /* In the order that they were made. Their owners index `functions`. */
    ARRAY(struct generated_function) functions;
    struct interner identities, strings;
};

/* Adds what a process has written since `start`. An older file is that of another with its pid. */
void generated_code_find(struct generated_code *code, uint32_t pid, time_t start);
void generated_code_read_map(struct generated_code *code, const uint8_t *bytes, size_t size);
void generated_code_read_dump(struct generated_code *code, const uint8_t *bytes, size_t size);
void generated_code_free(struct generated_code *code);

#endif
