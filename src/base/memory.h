/* Allocation that cannot fail (it ends the process instead), and growing arrays. */
#ifndef BOUGH_BASE_MEMORY_H
#define BOUGH_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

_Noreturn void out_of_memory(void);

/* Zeroed. Release these four with free(). */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *copy_string(const char *text) __attribute__((returns_nonnull));
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* A zeroed ARRAY is empty; free its `items`. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

void *array_reserved(void *items, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));

static inline void *array_extended(void *items, size_t *count, size_t *capacity, size_t wanted,
                                   size_t size)
{
    if (wanted > *capacity || !items)
        items = array_reserved(items, capacity, wanted, size);
    if (wanted > *count) {
        memset((char *)items + *count * size, 0, (wanted - *count) * size);
        *count = wanted;
    }
    return items;
}

/* Lengthens an array, with zeroed items, to at least `wanted`. Items may move. */
#define array_extend(array, wanted)                                                                \
    ((array)->items = array_extended((array)->items, &(array)->count, &(array)->capacity,          \
                                     (wanted), sizeof *(array)->items))

/* Appends a zeroed item and returns its address. */
#define array_push(array)                                                                          \
    (array_extend(array, (array)->count + 1), &(array)->items[(array)->count - 1])

#endif
