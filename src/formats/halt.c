/* HALT's minimal trace: a branch's decimal number and its direction on each line, with -1 for a
 * call and -2 for a return. The number serves as the address. */
#include "formats/words.h"

#define ROW "a branch's number and then 1, 0, -1 or -2"

struct halt {
    uint64_t line_number;
    bool in_data;
};

struct row {
    uint64_t number;
    unsigned class_bits;
    bool taken;
};

static bool parse(struct text_span line, struct row *row)
{
    if (!field_to_number(cut_field(&line), &row->number))
        return false;
    struct text_span direction = cut_field(&line);
    row->taken = !field_is(direction, "0");
    row->class_bits = field_is(direction, "-1")   ? CLASS_CALL | CLASS_INDIRECT
                      : field_is(direction, "-2") ? CLASS_RETURN | CLASS_INDIRECT
                                                  : CLASS_CONDITIONAL;
    return (row->class_bits != CLASS_CONDITIONAL || !row->taken || field_is(direction, "1")) &&
           span_is_empty(cut_field(&line));
}

/* Only a call or a return tells it from the courses' traces, whose numbers are hex. */
static bool recognise(const uint8_t *start, size_t size)
{
    struct text_span text = {start, start + size};
    for (unsigned others = 0; !span_is_empty(text) && others <= MAX_TITLE_LINES;) {
        struct text_span line = cut_line(&text);
        struct row row;
        if (!parse(line, &row))
            others += !span_is_empty(cut_field(&line));
        else if (row.class_bits != CLASS_CONDITIONAL)
            return true;
    }
    return false;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct halt *halt = decoder->state;
    struct text_span line;
    struct row row;
    if (!read_line(&decoder->input, &halt->line_number, &line, error))
        return false;
    if (!line.next) {
        decoder->finished = true;
        return halt->in_data ||
               fail(error, "%s: holds no branches; each line should be " ROW, decoder->input.name);
    }
    if (parse(line, &row)) {
        halt->in_data = true;
        uint32_t site = site_index_find(decoder->sites, row.number, row.class_bits, 0);
        emit_bare(&decoder->out, bough_event(site, row.taken), row.class_bits & CLASS_CONDITIONAL);
        return true;
    }
    struct text_span rest = line, first = cut_field(&rest);
    bool is_title = !span_is_empty(first) && hex_value(*first.next) > 9 && !halt->in_data &&
                    halt->line_number <= MAX_TITLE_LINES;
    return span_is_empty(first) || is_title ||
           fail_on_line(&decoder->input, halt->line_number, line, ROW, error);
}

const struct format halt_format = {.name = "halt",
                                   .facts = BOUGH_UNCONDITIONALS,
                                   .state_size = sizeof(struct halt),
                                   .recognise = recognise,
                                   .decode = decode};
