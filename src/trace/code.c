#include "trace/code.h"

#include "trace/attachments.h"
#include "trace/positions.h"

void code_add_bytes(struct code *code, uint64_t pc, const uint8_t *bytes, size_t size)
{
    if (code->ranges.count == 0 || code->ranges.items[code->ranges.count - 1].end != pc)
        *array_push(&code->ranges) = (struct code_range){.start = pc, .offset = code->bytes.count};
    code->ranges.items[code->ranges.count - 1].end = pc + size;
    put_bytes(&code->bytes, bytes, size);
}

void code_add_line(struct code *code, uint64_t start, uint64_t end, const struct bough_frame *frame)
{
    frame = catalog_intern_chain(&code->frames, frame);
    struct code_line *last = code->lines.count ? &code->lines.items[code->lines.count - 1] : NULL;
    if (last && last->end == start && last->frame == frame)
        last->end = end;
    else if (frame)
        *array_push(&code->lines) = (struct code_line){.start = start, .end = end, .frame = frame};
}

/* The first range that ends above `pc`, or NULL. */
static const struct code_range *range_from(const struct code *code, uint64_t pc)
{
    size_t low = 0, high = code->ranges.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (code->ranges.items[middle].end <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < code->ranges.count ? &code->ranges.items[low] : NULL;
}

const uint8_t *code_at(const struct code *code, uint64_t pc, size_t *available)
{
    const struct code_range *range = range_from(code, pc);
    *available = range && range->start <= pc ? range->end - pc : 0;
    return *available ? code->bytes.items + range->offset + (pc - range->start) : NULL;
}

bool code_overlaps(const struct code *code, uint64_t start, uint64_t end)
{
    const struct code_range *range = range_from(code, start);
    return range && range->start < end;
}

static int compare_to_line(const void *key, const void *item)
{
    uint64_t pc = *(const uint64_t *)key;
    const struct code_line *line = item;
    return (pc >= line->end) - (pc < line->start);
}

const struct bough_frame *code_frame_at(const struct code *code, uint64_t pc)
{
    if (code->lines.count == 0)
        return NULL;
    const struct code_line *line =
        bsearch(&pc, code->lines.items, code->lines.count, sizeof *line, compare_to_line);
    return line ? line->frame : NULL;
}

/* A stretch of addresses is its distance from the one before, and its size. */
static void put_stretch(byte_array *out, uint64_t *last_end, uint64_t start, uint64_t end)
{
    put_number(out, start - *last_end);
    put_number(out, end - start);
    *last_end = end;
}

/* Returns its start. */
static uint64_t get_stretch(struct cursor *in, uint64_t *end)
{
    uint64_t start = *end + get_number(in), last_end = *end;
    *end = start + get_number(in);
    cursor_require(in, start >= last_end && *end > start);
    return start;
}

static void write_bytes(const struct code *code, struct encoder *encoder)
{
    byte_array out = {0};
    uint64_t end = 0;
    for (size_t i = 0; i < code->ranges.count; i++) {
        const struct code_range *range = &code->ranges.items[i];
        put_stretch(&out, &end, range->start, range->end);
        put_bytes(&out, code->bytes.items + range->offset, range->end - range->start);
    }
    encoder_write_packed(encoder, SECTION_CODE, &out);
}

static void get_bytes(struct cursor *in, void *code)
{
    for (uint64_t end = 0; cursor_has_more(in);) {
        uint64_t start = get_stretch(in, &end);
        if (!cursor_require(in, !in->bad && end - start <= (size_t)(in->end - in->next)))
            return;
        code_add_bytes(code, start, in->next, end - start);
        in->next += end - start;
    }
}

static int by_start(const void *a, const void *b)
{
    const struct code_line *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

static void write_lines(struct code *code, struct encoder *encoder)
{
    qsort(code->lines.items, code->lines.count, sizeof *code->lines.items, by_start);
    byte_array out = {0};
    put_frames(&out, &code->frames);
    uint64_t end = 0;
    for (size_t i = 0; i < code->lines.count; i++) {
        const struct code_line *line = &code->lines.items[i];
        if (line->end <= end) /* The linker folded two functions into one. */
            continue;
        put_stretch(&out, &end, MAX(line->start, end), line->end);
        put_number(&out, frame_number(&code->frames, line->frame));
    }
    encoder_write_packed(encoder, SECTION_LINES, &out);
}

static void get_lines(struct cursor *in, void *context)
{
    struct code *code = context;
    struct frame_table table = get_frames(in, &code->frames);
    for (uint64_t end = 0; cursor_has_more(in);) {
        struct code_line *line = array_push(&code->lines);
        line->start = get_stretch(in, &end);
        line->end = end;
        line->frame = get_frame(in, &table);
    }
    frame_table_free(&table);
}

void code_write(struct code *code, struct encoder *encoder)
{
    if (code->ranges.count > 0)
        write_bytes(code, encoder);
    if (code->lines.count > 0)
        write_lines(code, encoder);
}

bool code_load(struct code *code, const struct bough_reader *reader, struct bough_error *error)
{
    *code = (struct code){0};
    return attachment_read_last(reader, SECTION_CODE, get_bytes, code, error) &&
           attachment_read_last(reader, SECTION_LINES, get_lines, code, error);
}

void code_free(struct code *code)
{
    free(code->ranges.items);
    free(code->bytes.items);
    free(code->lines.items);
    catalog_free(&code->frames);
    *code = (struct code){0};
}
