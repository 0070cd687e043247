#include "analysis/memory/memory_labels.h"

#include "base/vectors.h"

ALWAYS_INLINE uint64_t item(const uint64_t *terms, size_t i, bool is_stride)
{
    return is_stride ? terms[i + 1] - terms[i] : terms[i];
}

ALWAYS_INLINE size_t count_equal(const uint64_t *terms, size_t count, bool is_stride,
                                 uint64_t wanted)
{
    size_t equal = 0;
    for (size_t i = 0; i < count; i++)
        equal += item(terms, i, is_stride) == wanted;
    return equal;
}

/* Each outsider parts at most two pairs of neighbours, so few equal pairs rule out a dominant. */
ALWAYS_INLINE bool may_have_dominant(const uint64_t *terms, size_t count, bool is_stride)
{
    size_t equal_pairs = 0;
    for (size_t i = 0; i + 1 < count; i++)
        equal_pairs += item(terms, i, is_stride) == item(terms, i + 1, is_stride);
    return equal_pairs + 2 * (count / 4) + 1 >= count;
}

/* Boyer and Moore's vote: if anything has a majority, this does. */
ALWAYS_INLINE uint64_t vote(const uint64_t *terms, size_t count, bool is_stride)
{
    uint64_t leader = 0;
    for (size_t i = 0, lead = 0; i < count; i++) {
        uint64_t next = item(terms, i, is_stride);
        leader = lead == 0 ? next : leader;
        lead += next == leader ? 1 : SIZE_MAX;
    }
    return leader;
}

ALWAYS_INLINE bool find_dominant(const uint64_t *terms, size_t count, bool is_stride,
                                 uint64_t *dominant)
{
    *dominant = item(terms, count / 2, is_stride);
    size_t equal = count_equal(terms, count, is_stride, *dominant);
    if (4 * equal <= count && may_have_dominant(terms, count, is_stride)) {
        *dominant = vote(terms, count, is_stride);
        equal = count_equal(terms, count, is_stride, *dominant);
    }
    return 4 * equal >= 3 * count;
}

ALWAYS_INLINE struct label find_label(const uint64_t *terms, size_t count, bool tries_strides)
{
    uint64_t dominant;
    if (find_dominant(terms, count, false, &dominant))
        return (struct label){ONE_CONSTANT, dominant};
    if (tries_strides && find_dominant(terms, count - 1, true, &dominant))
        return (struct label){ONE_STRIDE, dominant};
    return (struct label){VARIED, 0};
}

VECTORISED(struct label, label_quickly, (const uint64_t *terms, size_t count, bool tries_strides),
           (terms, count, tries_strides), find_label(terms, count, tries_strides))

struct label label_sample(const uint64_t *terms, size_t count, bool tries_strides)
{
    return label_quickly(terms, count, tries_strides);
}
