/* The label of a sample of one instruction's addresses or values. */
#ifndef BOUGH_ANALYSIS_MEMORY_MEMORY_LABELS_H
#define BOUGH_ANALYSIS_MEMORY_MEMORY_LABELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum dominance { VARIED, ONE_CONSTANT, ONE_STRIDE };

struct label {
    enum dominance dominance;
    uint64_t dominant; /* 0 if varied. */
};

static inline bool same_label(struct label a, struct label b)
{
    return a.dominance == b.dominance && a.dominant == b.dominant;
}

/* The term that three quarters of the sample share; failing that, if `tries_strides`, the
 * difference that three quarters of its neighbouring terms have. */
struct label label_sample(const uint64_t *terms, size_t count, bool tries_strides);

#endif
