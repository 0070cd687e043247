/* DWARF's numbers, beyond the unsigned LEB128 that get_number reads. */
#ifndef BOUGH_SYMBOLS_DWARF_NUMBERS_H
#define BOUGH_SYMBOLS_DWARF_NUMBERS_H

#include "trace/wire.h"

static inline void skip_bytes(struct cursor *in, uint64_t count)
{
    if (cursor_require(in, count <= (uint64_t)(in->end - in->next)))
        in->next += count;
}

/* Little-endian, of up to eight bytes. */
static inline uint64_t get_fixed(struct cursor *in, size_t size)
{
    uint64_t value = 0;
    if (cursor_require(in, size <= sizeof value && size <= (size_t)(in->end - in->next))) {
        memcpy(&value, in->next, size);
        in->next += size;
    }
    return value;
}

static inline int64_t get_signed(struct cursor *in)
{
    const uint8_t *start = in->next;
    uint64_t value = get_number(in);
    size_t bits = 7 * (size_t)(in->next - start);
    if (!in->bad && bits < 64 && in->next[-1] & 0x40)
        value |= ~UINT64_C(0) << bits;
    return (int64_t)value;
}

#endif
