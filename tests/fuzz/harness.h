/* What the fuzzers share. */
#ifndef BOUGH_TESTS_FUZZ_HARNESS_H
#define BOUGH_TESTS_FUZZ_HARNESS_H

#include "base/error.h"
#include "base/table.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file that holds these bytes until the next call. */
const char *file_holding(const void *bytes, size_t size);
FILE *nowhere(void);
/* Inputs carry no options, so that they are real files. Their hash chooses what is done to them. */
uint32_t choice_for(const uint8_t *bytes, size_t size);
/* A table that is rendered to nowhere, in a chosen format. */
struct table *table_for(uint32_t choice);
void close_table(struct table *table);
/* Aborts unless a message was set. */
void check_refusal(const struct bough_error *error);

/* Does to a trace what one of the commands would. `format` may be NULL. */
void use_trace(const char *path, const char *format, uint32_t choice);

#endif
