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
