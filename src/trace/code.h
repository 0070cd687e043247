/* The machine code that ran, and its source lines, as a recording stores them. Addresses are pcs,
 * as in sites. */
#ifndef BOUGH_TRACE_CODE_H
#define BOUGH_TRACE_CODE_H

#include "trace/encoder.h"

struct code_range {
    uint64_t start, end;
    size_t offset; /* In `bytes`. */
};

struct code_line {
    uint64_t start, end;
    const struct bough_frame *frame;
};

/* Zeroed, it is empty. */
struct code {
    ARRAY(struct code_range) ranges; /* In order, and no two touch. */
    byte_array bytes;
    ARRAY(struct code_line) lines; /* In order, once loaded or written. */
    struct catalog frames;         /* Holds only those of the lines. */
};

/* Leaves it empty for a trace that holds no code. Free it whether or not this succeeds. */
bool code_load(struct code *code, const struct bough_reader *reader, struct bough_error *error);
void code_free(struct code *code);

/* The bytes from `pc` on, or NULL. */
const uint8_t *code_at(const struct code *code, uint64_t pc, size_t *available);
/* Whether there are any between the two. */
bool code_overlaps(const struct code *code, uint64_t start, uint64_t end);
/* NULL if unknown. */
const struct bough_frame *code_frame_at(const struct code *code, uint64_t pc);

/* Bytes must be added in the order of their addresses. Lines may come in any. */
void code_add_bytes(struct code *code, uint64_t pc, const uint8_t *bytes, size_t size);
void code_add_line(struct code *code, uint64_t start, uint64_t end,
                   const struct bough_frame *frame);
/* What it writes takes the place of any code written before. */
void code_write(struct code *code, struct encoder *encoder);

#endif
