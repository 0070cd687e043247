/* Loops that are compiled twice: for any processor, and for those with AVX2, chosen at run time. */
#ifndef BOUGH_BASE_VECTORS_H
#define BOUGH_BASE_VECTORS_H

#include <stdbool.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define WIDE_TARGET __attribute__((target("avx2,bmi,bmi2")))
#else
#define WIDE_TARGET
#endif

/* False on older processors, and when BOUGH_PORTABLE is set. Decided once, at start-up. */
extern bool use_wide_vectors;

/* Defines a static function `name` that returns `call`, whose ALWAYS_INLINE callees are compiled
 * both ways. `parameters` and `arguments` are in parentheses. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define VECTORISED(type, name, parameters, arguments, call)                                        \
    WIDE_TARGET static type name##_wide parameters                                                 \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    static type name parameters                                                                    \
    {                                                                                              \
        return use_wide_vectors ? name##_wide arguments : (call);                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
