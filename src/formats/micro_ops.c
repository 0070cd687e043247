/* Reads the traces of Penn's CIS 501: a line of fourteen columns for each x86 micro-operation. A
 * branch is conditional if it reads the flags. */
#include "formats/columns.h"

#define ROW "a micro-operation in fourteen columns"

enum { NUMBER, ADDRESS, FLAGS = 5, OUTCOME, TARGET = 11, MACRO, MICRO, COLUMN_COUNT };

struct micro_op {
    struct text_row row;
    uint64_t number; /* Within its instruction, from 1. */
    bool is_branch;
};

static bool parse(struct text_span line, struct micro_op *op)
{
    struct cells split;
    split_cells(line, 0, &split);
    const struct text_span *cells = split.items;
    if (split.count != COLUMN_COUNT || !field_to_decimal(cells[NUMBER], &op->number) ||
        !field_to_hex(cells[ADDRESS], &op->row.pc) || !field_to_hex(cells[TARGET], &op->row.target))
        return false;
    op->row.taken = field_is(cells[OUTCOME], "T");
    op->is_branch = op->row.taken || field_is(cells[OUTCOME], "N");
    unsigned indirect = field_is(cells[MICRO], "JMP_REG") ? CLASS_INDIRECT : 0;
    op->row.class_bits = field_is(cells[FLAGS], "R")      ? CLASS_CONDITIONAL
                         : field_is(cells[MACRO], "RET")  ? CLASS_RETURN | CLASS_INDIRECT
                         : field_is(cells[MACRO], "CALL") ? CLASS_CALL | indirect
                                                          : indirect;
    return (op->is_branch || field_is(cells[OUTCOME], "-")) &&
           (field_is(cells[FLAGS], "-") || field_is_among(cells[FLAGS], "r w"));
}

static bool recognise(const uint8_t *start, size_t size)
{
    struct text_span text = sample_of(start, size);
    struct micro_op op;
    for (int i = 0; i <= MAX_TITLE_LINES && !span_is_empty(text); i++)
        if (parse(cut_line(&text), &op))
            return true;
    return false;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    uint64_t *line_number = decoder->state;
    struct text_span line;
    struct micro_op op;
    if (!read_line(&decoder->input, line_number, &line, error))
        return false;
    decoder->finished = !line.next;
    if (decoder->finished)
        return true;
    if (!parse(line, &op))
        return line_is_blank(line) ||
               (decoder->out.instructions == 0 && *line_number <= MAX_TITLE_LINES &&
                line_is_title(line)) ||
               fail_on_line(&decoder->input, *line_number, line, ROW, error);
    decoder->out.instructions += op.number == 1;
    if (op.is_branch)
        emit_row(decoder, &op.row);
    return true;
}

const struct format micro_ops_format = {
    .name = "micro-ops",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .state_size = sizeof(uint64_t),
    .recognise = recognise,
    .decode = decode,
};
