#include "trace/parts.h"

#include "trace/attachments.h"

void parts_write(struct parts *parts, struct encoder *encoder)
{
    if (parts->list.count == 0)
        return;
    byte_array out = {0};
    for (size_t i = 0; i < parts->list.count; i++) {
        struct part *part = &parts->list.items[i];
        span_list_merge(&part->spans);
        put_string(&out, part->name);
        put_number(&out, part->spans.count);
        for (size_t k = 0; k < part->spans.count; k++) {
            const struct stream_span *span = &part->spans.items[k];
            put_number(&out, span->thread);
            put_number(&out, span->from);
            put_number(&out, span->to - span->from);
        }
    }
    encoder_write_packed(encoder, SECTION_PARTS, &out);
}

struct loading {
    struct parts *parts;
    uint32_t threads;
};

static void get_parts(struct cursor *in, void *context)
{
    const struct loading *loading = context;
    while (cursor_has_more(in)) {
        struct part *part = array_push(&loading->parts->list);
        part->name = copy_string(get_string(in));
        for (uint64_t left = get_number(in); left > 0 && !in->bad; left--) {
            struct stream_span *span = array_push(&part->spans);
            span->thread = (uint32_t)get_number_below(in, loading->threads + 1ull);
            span->from = get_number(in);
            span->to = span->from + get_number(in);
            cursor_require(in, span->thread > 0 && span->to > span->from);
        }
        span_list_merge(&part->spans);
    }
}

bool parts_load(struct parts *parts, const struct bough_reader *reader, struct bough_error *error)
{
    *parts = (struct parts){0};
    struct loading loading = {.parts = parts, .threads = bough_reader_summary(reader)->threads};
    return attachment_read_last(reader, SECTION_PARTS, get_parts, &loading, error);
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->list.count; i++) {
        free(parts->list.items[i].name);
        free(parts->list.items[i].spans.items);
    }
    free(parts->list.items);
}

const struct part *parts_find(const struct parts *parts, const char *name)
{
    for (size_t i = 0; i < parts->list.count; i++)
        if (strcmp(parts->list.items[i].name, name) == 0)
            return &parts->list.items[i];
    return NULL;
}
