#include "trace/wire.h"

#include "trace/layout.h"

#include <string.h>

enum { MAX_NUMBER_SIZE = 10, WORTH_COMPRESSING = 64 };
/* No honest table unpacks to more than this for each of its bytes, beyond a first MiB. */
enum { MAX_EXPANSION = 4096, FREE_EXPANSION = 1 << 20 };

/* Makes room for `size` more bytes, without clearing them. */
static uint8_t *room(byte_array *out, size_t size)
{
    if (!out->items || out->capacity - out->count < size)
        out->items = array_reserved(out->items, &out->capacity, out->count + size, 1);
    return out->items + out->count;
}

void put_bytes(byte_array *out, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(room(out, size), bytes, size);
    out->count += size;
}

void put_number(byte_array *out, uint64_t value)
{
    uint8_t *next = room(out, MAX_NUMBER_SIZE);
    for (; value >= 0x80; value >>= 7)
        *next++ = (uint8_t)(value | 0x80);
    *next++ = (uint8_t)value;
    out->count = (size_t)(next - out->items);
}

void put_string(byte_array *out, const char *text)
{
    put_bytes(out, text, strlen(text) + 1);
}

void put_packed(byte_array *out, const void *bytes, size_t size, ZSTD_CCtx *compressor)
{
    if (size < WORTH_COMPRESSING) {
        put_number(out, PACKED_RAW);
        put_bytes(out, bytes, size);
        return;
    }
    put_number(out, PACKED_ZSTD);
    size_t bound = ZSTD_compressBound(size);
    size_t packed = ZSTD_compress2(compressor, room(out, bound), bound, bytes, size);
    if (ZSTD_isError(packed)) /* Given the bound, only allocation can fail. */
        out_of_memory();
    out->count += packed;
}

uint64_t get_number(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor_has_more(in); shift += 7) {
        uint8_t byte = *in->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_require(in, false);
    return 0;
}

uint64_t get_number_below(struct cursor *in, uint64_t limit)
{
    uint64_t value = get_number(in);
    return cursor_require(in, value < limit) ? value : 0;
}

const char *get_string(struct cursor *in)
{
    const uint8_t *start = in->next;
    const uint8_t *zero = cursor_has_more(in) ? memchr(start, 0, (size_t)(in->end - start)) : NULL;
    if (!cursor_require(in, zero != NULL))
        return "";
    in->next = zero + 1;
    return (const char *)start;
}

struct cursor get_packed(struct cursor *in, size_t limit, byte_array *scratch,
                         ZSTD_DCtx *decompressor)
{
    uint64_t packing = get_number_below(in, PACKED_ZSTD + 1);
    struct cursor rest = *in;
    size_t packed = (size_t)(in->end - in->next);
    in->next = in->end;
    if (packing == PACKED_RAW)
        return rest;
    unsigned long long size = ZSTD_getFrameContentSize(rest.next, packed);
    if (!cursor_require(&rest, size <= limit))
        return rest;
    scratch->count = 0;
    uint8_t *bytes = room(scratch, size);
    if (!cursor_require(&rest,
                        ZSTD_decompressDCtx(decompressor, bytes, size, rest.next, packed) == size))
        return rest;
    return (struct cursor){bytes, bytes + size, false};
}

struct cursor get_table(struct cursor *in, struct expansion *expansion, byte_array *scratch,
                        ZSTD_DCtx *decompressor)
{
    expansion->packed += (size_t)(in->end - in->next);
    uint64_t left = FREE_EXPANSION + expansion->packed * MAX_EXPANSION - expansion->unpacked;
    struct cursor table = get_packed(in, MIN(left, MAX_SECTION_SIZE), scratch, decompressor);
    expansion->unpacked += (size_t)(table.end - table.next);
    return table;
}
