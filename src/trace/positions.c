#include "trace/positions.h"

#include <string.h>

static uint32_t string_id(const struct catalog *catalog, const char *text)
{
    return interner_find(&catalog->strings, text, strlen(text));
}

uint32_t frame_number(const struct catalog *catalog, const struct bough_frame *frame)
{
    return frame ? interner_find(&catalog->frames, frame, sizeof *frame) + 1 : 0;
}

void put_frames(byte_array *out, const struct catalog *catalog)
{
    put_number(out, interner_count(&catalog->strings));
    for (uint32_t i = 0; i < interner_count(&catalog->strings); i++)
        put_string(out, interner_key(&catalog->strings, i));

    put_number(out, interner_count(&catalog->frames));
    for (uint32_t i = 0; i < interner_count(&catalog->frames); i++) {
        const struct bough_frame *frame = interner_key(&catalog->frames, i);
        put_number(out, string_id(catalog, frame->function));
        put_number(out, string_id(catalog, frame->file));
        put_number(out, frame->line);
        put_number(out, frame->column);
        put_number(out, frame_number(catalog, frame->inlined_at));
    }
}

void put_positions(byte_array *out, const struct catalog *catalog)
{
    put_frames(out, catalog);
    const char *last_symbol = NULL;
    uint32_t symbol_number = 0;
    for (size_t i = 0; i < catalog->positions.count; i++) {
        const struct bough_position *position = &catalog->positions.items[i];
        if (position->symbol != last_symbol)
            symbol_number = position->symbol ? string_id(catalog, position->symbol) + 1 : 0;
        last_symbol = position->symbol;
        put_number(out, symbol_number);
        put_number(out, frame_number(catalog, position->frame));
    }
}

struct frame_table get_frames(struct cursor *in, struct catalog *catalog)
{
    struct frame_table table = {0};
    for (uint64_t left = get_number_below(in, MAX_SITES); left > 0 && !in->bad; left--)
        *array_push(&table.strings) = intern_string(&catalog->strings, get_string(in));
    size_t string_count = table.strings.count;
    *array_push(&table.strings) = ""; /* A spoilt cursor yields index 0, which must exist. */
    table.strings.count = string_count;

    array_extend(&table.frames, 1);
    for (uint64_t left = get_number_below(in, MAX_SITES); left > 0 && !in->bad; left--) {
        struct bough_frame frame;
        frame.function = table.strings.items[get_number_below(in, string_count)];
        frame.file = table.strings.items[get_number_below(in, string_count)];
        frame.line = (uint32_t)get_number(in);
        frame.column = (uint32_t)get_number(in);
        struct numbered_frame caller = table.frames.items[get_number_below(in, table.frames.count)];
        frame.inlined_at = caller.frame;
        cursor_require(in, caller.depth < MAX_INLINE_DEPTH);
        *array_push(&table.frames) =
            (struct numbered_frame){catalog_intern_frame(catalog, frame), caller.depth + 1};
    }
    return table;
}

const struct bough_frame *get_frame(struct cursor *in, const struct frame_table *table)
{
    return table->frames.items[get_number_below(in, table->frames.count)].frame;
}

void frame_table_free(struct frame_table *table)
{
    free(table->strings.items);
    free(table->frames.items);
}

void get_positions(struct cursor *in, struct catalog *catalog)
{
    struct frame_table table = get_frames(in, catalog);
    catalog->positions.count = 0;
    while (cursor_has_more(in) &&
           cursor_require(in, catalog->positions.count < catalog->sites.count)) {
        uint64_t symbol = get_number_below(in, table.strings.count + 1);
        const struct bough_frame *frame = get_frame(in, &table);
        *array_push(&catalog->positions) =
            (struct bough_position){symbol ? table.strings.items[symbol - 1] : NULL, frame};
    }
    frame_table_free(&table);
}
