/* Reads text in any columns, with a branch on each line. */
#include "formats/columns.h"
#include "formats/decimal.h"

#include <inttypes.h>

struct text_table {
    struct columns columns;
    uint64_t line_number, title_lines;
    bool in_data;
    bool counts_from_start; /* Instructions are a running total, and not each row's own. */
};

static bool cell_to_address(const struct decoder *decoder, struct text_span cell, uint64_t *address)
{
    return decoder->options->radix == RADIX_DECIMAL ? field_to_number(cell, address)
                                                    : field_to_hex(cell, address);
}

static bool is_absent(struct text_span cell)
{
    return span_is_empty(cell) || field_is(cell, "-") || field_is(cell, "null");
}

/* Sets a cell for each role, which is empty if the line has none. */
static bool assign_cells(const struct columns *columns, struct text_span line,
                         struct text_span cells[ROLE_COUNT])
{
    struct cells split;
    split_cells(line, columns->delimiter, &split);
    for (int role = 0; role < ROLE_COUNT; role++)
        cells[role] = (struct text_span){line.end, line.end};
    for (size_t i = 0; i < MIN(split.count, columns->count); i++)
        cells[columns->roles[i]] = split.items[i];
    /* Without delimiters, a missing cell would shift the others. Skipped ones at the end may be
     * any number of words. */
    if (columns->roles[columns->count - 1] == ROLE_SKIPPED && split.count >= columns->count)
        return true;
    return columns->delimiter ? split.count <= columns->count : split.count == columns->count;
}

static bool parse_class(const struct columns *columns, const struct text_span *cells,
                        struct text_row *row)
{
    bool is_conditional = true;
    if (columns_have(columns, ROLE_CONDITIONAL) &&
        !field_to_flag(cells[ROLE_CONDITIONAL], &is_conditional))
        return false;
    row->class_bits = is_conditional ? CLASS_CONDITIONAL : CLASS_JUMP;
    return !columns_have(columns, ROLE_KIND) || field_to_kind(cells[ROLE_KIND], row);
}

static bool parse(const struct decoder *decoder, struct text_span line, struct text_row *row,
                  uint64_t *instructions)
{
    const struct columns *columns = &((const struct text_table *)decoder->state)->columns;
    struct text_span cells[ROLE_COUNT];
    *row = (struct text_row){.taken = true};
    if (!assign_cells(columns, line, cells) || !parse_class(columns, cells, row) ||
        (columns_have(columns, ROLE_INSTRUCTIONS) &&
         !field_to_number(cells[ROLE_INSTRUCTIONS], instructions)))
        return false;
    if (row->class_bits == CLASS_MARK)
        return true;
    bool needs_outcome = row->class_bits & CLASS_CONDITIONAL || !is_absent(cells[ROLE_TAKEN]);
    return cell_to_address(decoder, cells[ROLE_ADDRESS], &row->pc) &&
           (!needs_outcome || field_to_outcome(cells[ROLE_TAKEN], &row->taken)) &&
           (is_absent(cells[ROLE_TARGET]) ||
            cell_to_address(decoder, cells[ROLE_TARGET], &row->target));
}

/* Learns the addresses' radix, and how instructions are counted. */
static bool study_rows(struct decoder *decoder, struct text_span rows, struct bough_error *error)
{
    struct text_table *table = decoder->state;
    struct radix_evidence evidence = {0};
    uint64_t last = 0, count, counted = 0, rises = 0;
    while (!span_is_empty(rows)) {
        struct text_span cells[ROLE_COUNT];
        if (!assign_cells(&table->columns, cut_line(&rows), cells) ||
            is_absent(cells[ROLE_ADDRESS]))
            continue;
        radix_consider(&evidence, cells[ROLE_ADDRESS]);
        if (field_to_number(cells[ROLE_INSTRUCTIONS], &count)) {
            rises += counted++ > 0 && count > last;
            last = count;
        }
    }
    table->counts_from_start = counted > 1 && rises == counted - 1;
    return radix_check(&evidence, decoder, error);
}

static bool settle_columns(struct decoder *decoder, struct text_span sample,
                           struct bough_error *error)
{
    struct columns *columns = &((struct text_table *)decoder->state)->columns;
    enum certainty certainty = columns_infer(columns, sample);
    if (decoder->options->columns) {
        struct text_span rows = rows_of_sample(sample);
        uint8_t delimiter =
            certainty == COLUMNS_SETTLED ? columns->delimiter : delimiter_of(cut_line(&rows));
        bool parsed = columns_parse(columns, decoder->options->columns, error);
        columns->delimiter = delimiter;
        return parsed;
    }
    if (certainty == COLUMNS_SETTLED)
        return true;
    char *list = certainty == COLUMNS_DOUBTFUL ? columns_spell(columns) : NULL;
    fail_as(
        BOUGH_ERROR_UNKNOWN_FORMAT, error,
        "%s: its columns are not clear; if it is a trace, say what they are, as in --columns %s",
        decoder->input.name, list ? list : "address,taken,target,-");
    free(list);
    return false;
}

static bool start(struct decoder *decoder, struct bough_error *error)
{
    struct text_table *table = decoder->state;
    struct input *input = &decoder->input;
    if (!input_want(input, INPUT_MAX_WANTED, error))
        return false;
    struct text_span sample = sample_of(input->next, input_available(input));
    if (!settle_columns(decoder, sample, error))
        return false;
    const struct columns *columns = &table->columns;
    decoder->held_facts =
        (columns_have(columns, ROLE_TARGET) ? BOUGH_TARGETS : 0) |
        (columns_have(columns, ROLE_INSTRUCTIONS) ? BOUGH_INSTRUCTIONS : 0) |
        (columns_have(columns, ROLE_KIND) ? BOUGH_UNCONDITIONALS | BOUGH_MARKS : 0) |
        (columns_have(columns, ROLE_CONDITIONAL) ? BOUGH_UNCONDITIONALS : 0);
    return study_rows(decoder, rows_of_sample(sample), error);
}

static bool fail_on_row(const struct decoder *decoder, struct text_span line,
                        struct bough_error *error)
{
    const struct text_table *table = decoder->state;
    char *list = columns_spell(&table->columns);
    char *what = format_string("the columns %s (--columns changes them)", list);
    fail_on_line(&decoder->input, table->line_number, line, what, error);
    free(what);
    free(list);
    return false;
}

static bool take_row(struct decoder *decoder, const struct text_row *row, uint64_t instructions,
                     struct bough_error *error)
{
    struct text_table *table = decoder->state;
    if (table->counts_from_start && instructions < decoder->out.instructions)
        return fail_as(BOUGH_ERROR_DAMAGED, error,
                       "%s: line %" PRIu64 ": the running total of instructions falls; skip that "
                       "column with - in --columns",
                       decoder->input.name, table->line_number);
    decoder->out.instructions =
        instructions + (table->counts_from_start ? 0 : decoder->out.instructions);
    table->in_data = true;
    emit_row(decoder, row);
    return true;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct text_table *table = decoder->state;
    struct text_span line;
    if (!read_line(&decoder->input, &table->line_number, &line, error))
        return false;
    if (!line.next) {
        decoder->finished = true;
        return table->in_data
                   ? radix_check_sites(decoder, error)
                   : fail_as(BOUGH_ERROR_UNKNOWN_FORMAT, error,
                             "%s: holds no branches; check --columns", decoder->input.name);
    }
    struct text_row row;
    uint64_t instructions = 0;
    if (parse(decoder, line, &row, &instructions))
        return take_row(decoder, &row, instructions, error);
    struct cells cells;
    split_cells(line, 0, &cells);
    bool is_title = !table->in_data && line_is_title(line) && span_is_empty(rows_of_sample(line));
    return cells.count == 0 || (is_title && table->title_lines++ < MAX_TITLE_LINES) ||
           fail_on_row(decoder, line, error);
}

static bool recognise(const uint8_t *bytes, size_t size)
{
    struct columns columns;
    return columns_infer(&columns, sample_of(bytes, size)) != COLUMNS_UNLIKELY;
}

const struct format columns_format = {.name = "text",
                                      .state_size = sizeof(struct text_table),
                                      .recognise = recognise,
                                      .start = start,
                                      .decode = decode};
