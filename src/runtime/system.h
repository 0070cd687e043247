/* Memory and messages that keep off the program's allocator and streams. */
#ifndef BOUGH_RUNTIME_SYSTEM_H
#define BOUGH_RUNTIME_SYSTEM_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Prints "bough: " and a line on standard error. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A global symbol of the process, or NULL. */
void *find_symbol(const char *name);

/* Returns the mask as it was. */
sigset_t block_signals(void);

/* Zeroed pages. Ends the process if there are none. */
void *map_memory(size_t size) __attribute__((returns_nonnull));
void unmap_memory(void *memory, size_t size);

/* A zeroed one is empty. */
struct bytes {
    uint8_t *start;
    size_t size, capacity;
};

/* Lengthens it and returns the new part, which is zeroed unless it was used before. */
void *bytes_extend(struct bytes *bytes, size_t size) __attribute__((returns_nonnull));
void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_free(struct bytes *bytes);

/* The encodings of docs/trace-format.md. */
void bytes_number(struct bytes *bytes, uint64_t number);
void bytes_string(struct bytes *bytes, const char *text);

static inline uint64_t encode_difference(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

#endif
