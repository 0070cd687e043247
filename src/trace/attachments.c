#include "trace/attachments.h"

#include "trace/native_reader.h"

enum attachment_result attachment_next(const struct bough_reader *reader,
                                       struct attachment_search *search, struct bough_error *error)
{
    const struct native_reader *native = as_native(reader);
    while (native && search->next < native->attachments.count) {
        const struct attachment_place *place = &native->attachments.items[search->next++];
        if (place->tag != search->tag)
            continue;
        search->offset = place->offset;
        search->payload.count = 0;
        uint8_t *bytes = array_extend(&search->payload, place->size);
        return native_read(native, place->offset + sizeof(struct section_header), bytes,
                           place->size, error)
                   ? ATTACHMENT_FOUND
                   : ATTACHMENT_FAILED;
    }
    return ATTACHMENT_NONE;
}

bool attachment_damaged(const struct bough_reader *reader, const struct attachment_search *search,
                        struct bough_error *error)
{
    return native_damaged(as_native(reader), search->offset, error);
}

bool attachment_read_last(const struct bough_reader *reader, uint32_t tag,
                          void (*get)(struct cursor *in, void *context), void *context,
                          struct bough_error *error)
{
    const struct native_reader *native = as_native(reader);
    size_t end = native ? native->attachments.count : 0;
    while (end > 0 && native->attachments.items[end - 1].tag != tag)
        end--;
    if (end == 0)
        return true;
    struct attachment_search search = {.tag = tag, .next = end - 1};
    bool loaded = attachment_next(reader, &search, error) == ATTACHMENT_FOUND;
    if (loaded) {
        ZSTD_DCtx *decompressor = ZSTD_createDCtx();
        if (!decompressor)
            out_of_memory();
        byte_array unpacked = {0};
        struct cursor in = {.next = search.payload.items,
                            .end = search.payload.items + search.payload.count};
        in = get_packed(&in, MAX_SECTION_SIZE, &unpacked, decompressor);
        get(&in, context);
        loaded = !in.bad || attachment_damaged(reader, &search, error);
        ZSTD_freeDCtx(decompressor);
        free(unpacked.items);
    }
    free(search.payload.items);
    return loaded;
}
