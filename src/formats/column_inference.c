#include "formats/columns.h"

#include "base/interner.h"

static enum column_role role_named(struct text_span name)
{
    static const char *const names[ROLE_COUNT] = {
        [ROLE_ADDRESS] = "address addr pc ip branchpc branchip branchaddr branchaddress",
        [ROLE_TAKEN] = "taken outcome direction dir actual istaken branchtaken branchoutcome "
                       "takennottaken",
        [ROLE_TARGET] = "target tgt dest destination targetpc targetaddr targetaddress "
                        "branchtarget",
        [ROLE_KIND] = "kind type branchkind branchtype",
        [ROLE_INSTRUCTIONS] = "instructions icount instructioncount instrcount instcount",
        [ROLE_CONDITIONAL] = "conditional isconditional cond iscond",
    };
    for (int role = ROLE_ADDRESS; role < ROLE_COUNT; role++)
        if (field_is_among(name, names[role]))
            return (enum column_role)role;
    return ROLE_SKIPPED;
}

static bool is_number(struct text_span cell)
{
    uint64_t value;
    return field_to_hex(cell, &value) || field_to_decimal(cell, &value);
}

static bool looks_like_row(struct text_span line)
{
    struct cells cells;
    split_cells(line, 0, &cells);
    size_t numbers = 0, outcomes = 0, either = 0;
    for (size_t i = 0; i < cells.count; i++) {
        bool taken, number = is_number(cells.items[i]);
        bool outcome = field_to_outcome(cells.items[i], &taken);
        numbers += number;
        outcomes += outcome;
        either += number || outcome;
    }
    return numbers > 0 && outcomes > 0 && either > 1;
}

struct text_span rows_of_sample(struct text_span sample)
{
    for (unsigned titles = 0; !span_is_empty(sample) && titles <= MAX_TITLE_LINES;) {
        struct text_span rest = sample, line = cut_line(&rest);
        if (looks_like_row(line))
            return sample;
        titles += !line_is_blank(line);
        sample = rest;
    }
    return (struct text_span){sample.end, sample.end};
}

/* Whether no role is given twice, and those that are needed are there. */
static bool is_complete(const struct columns *columns)
{
    size_t counts[ROLE_COUNT] = {0};
    for (size_t i = 0; i < columns->count; i++)
        if (++counts[columns->roles[i]] > 1 && columns->roles[i] != ROLE_SKIPPED)
            return false;
    return counts[ROLE_ADDRESS] && counts[ROLE_TAKEN];
}

/* A header may be a comment. With "executed" it is of a profile, whose "taken" is a count. */
static enum certainty read_header(struct columns *columns, struct text_span line)
{
    while (line.next < line.end && (*line.next == '#' || *line.next == ' '))
        line.next++;
    size_t size = (size_t)(line.end - line.next);
    *columns = (struct columns){.delimiter = delimiter_of(line)};
    if (!columns->delimiter && memchr(line.next, '\t', size) && !memmem(line.next, size, "\t\t", 2))
        columns->delimiter = '\t';
    struct cells cells;
    split_cells(line, columns->delimiter, &cells);
    for (; columns->count < cells.count; columns->count++) {
        if (field_is(cells.items[columns->count], "executed"))
            return COLUMNS_UNLIKELY;
        columns->roles[columns->count] = (uint8_t)role_named(cells.items[columns->count]);
    }
    return is_complete(columns) ? COLUMNS_SETTLED : COLUMNS_DOUBTFUL;
}

/* As in "pc=0x40 taken=1", or a line of JSON. */
static bool read_labels(struct columns *columns, struct text_span line)
{
    struct cells cells;
    split_cells(line, 0, &cells);
    *columns = (struct columns){.count = cells.count};
    for (size_t i = 1; i < cells.count; i++) {
        if (field_is(cells.items[i - 1], "executed"))
            return false;
        if (columns->roles[i - 1] == ROLE_SKIPPED)
            columns->roles[i] = (uint8_t)role_named(cells.items[i - 1]);
    }
    return is_complete(columns);
}

/* What a column's cells in the sample are like. Each is a count of them. */
struct survey {
    size_t numbers, outcomes, flags, kinds, rises, digits, prefixes;
    uint64_t last;
};

struct table_survey {
    struct text_span text;
    struct columns *columns;
    struct survey cells[MAX_COLUMNS];
    size_t rows;
};

static void survey_cell(struct survey *survey, struct text_span cell, bool is_first)
{
    bool flag;
    uint64_t value;
    survey->numbers += is_number(cell);
    survey->outcomes += field_to_outcome(cell, &flag);
    survey->flags += field_to_flag(cell, &flag);
    survey->kinds += field_to_kind(cell, &(struct text_row){0});
    survey->digits += (size_t)(cell.end - cell.next);
    survey->prefixes += cell.end - cell.next > 2 && (cell.next[1] | 0x20) == 'x';
    if (field_to_decimal(cell, &value)) {
        survey->rises += is_first || value > survey->last;
        survey->last = value;
    }
}

/* Cuts the next row that is not blank. */
static bool next_row(struct text_span *text, const struct columns *columns, struct cells *cells)
{
    for (cells->count = 0; cells->count == 0 && !span_is_empty(*text);)
        split_cells(cut_line(text), columns->delimiter, cells);
    return cells->count > 0;
}

/* A few damaged rows do not hide the shape of the rest; reading them names their lines. */
static bool nearly_all(size_t count, size_t rows)
{
    return count >= rows - rows / 10;
}

/* How many rows have an address that was seen before, and how many of those have its last target
 * for the same outcome. */
static void count_repeats(const struct table_survey *table, const size_t places[ROLE_COUNT],
                          size_t *repeats, size_t *agreements)
{
    struct interner keys = {0};
    ARRAY(uint64_t) targets = {0};
    struct cells cells;
    for (struct text_span text = table->text; next_row(&text, table->columns, &cells);) {
        if (cells.count != table->columns->count)
            continue;
        uint64_t key[ROLE_TARGET + 1];
        for (int role = 0; role <= ROLE_TARGET; role++) {
            struct text_span cell = cells.items[places[role]];
            key[role] = hash_bytes(cell.next, (size_t)(cell.end - cell.next));
        }
        bool is_new;
        uint32_t id = intern(&keys, &key[ROLE_ADDRESS], 2 * sizeof *key, &is_new);
        *repeats += !is_new;
        *agreements += !is_new && targets.items && targets.items[id] == key[ROLE_TARGET];
        array_extend(&targets, id + 1)[id] = key[ROLE_TARGET];
    }
    interner_free(&keys);
    free(targets.items);
}

/* The outcome is the column of words such as T, or else of flags. Returns how many could be it. */
static size_t choose_outcome(struct table_survey *table, size_t *place)
{
    size_t candidates = 0;
    for (int wants_flags = 0; wants_flags < 2 && candidates == 0; wants_flags++)
        for (size_t i = 0; i < table->columns->count; i++)
            if (nearly_all(table->cells[i].outcomes, table->rows) &&
                nearly_all(table->cells[i].flags, table->rows) == wants_flags && candidates++ == 0)
                *place = i;
    return candidates;
}

/* The address is the first of the widest numbers, and a second as wide may be its target. A column
 * that only rises counts something. Returns how many columns remain unexplained. */
static size_t choose_addresses(struct table_survey *table, size_t places[ROLE_COUNT])
{
    struct columns *columns = table->columns;
    size_t widest = 0, unexplained = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < columns->count; i++) {
            const struct survey *survey = &table->cells[i];
            bool counts = columns->count > 2 && table->rows > 3 && survey->rises == table->rows;
            if (columns->roles[i] || counts)
                continue;
            enum column_role role =
                columns_have(columns, ROLE_ADDRESS) ? ROLE_TARGET : ROLE_ADDRESS;
            bool is_numeric = nearly_all(survey->numbers, table->rows);
            if (pass == 0)
                widest = is_numeric ? MAX(widest, survey->digits) : widest;
            else if (is_numeric && 3 * survey->digits >= 2 * widest && !columns_have(columns, role))
                columns->roles[places[role] = i] = (uint8_t)role;
            else if (nearly_all(survey->kinds, table->rows) && !columns_have(columns, ROLE_KIND))
                columns->roles[i] = ROLE_KIND;
            else
                unexplained++;
        }
    }
    return unexplained;
}

static enum certainty judge_content(struct table_survey *table)
{
    struct columns *columns = table->columns;
    size_t places[ROLE_COUNT] = {0}, outcomes = choose_outcome(table, &places[ROLE_TAKEN]);
    if (outcomes == 0)
        return COLUMNS_UNLIKELY;
    columns->roles[places[ROLE_TAKEN]] = ROLE_TAKEN;
    size_t unexplained = choose_addresses(table, places), repeats = 0, agreements = 0;
    if (!columns_have(columns, ROLE_ADDRESS))
        return COLUMNS_UNLIKELY;
    count_repeats(table, places, &repeats, &agreements);
    if (columns_have(columns, ROLE_TARGET) && 2 * agreements < repeats) {
        columns->roles[places[ROLE_TARGET]] = ROLE_SKIPPED;
        unexplained++;
    }
    /* Any table may have a number and a flag, but in a trace the branches come round again. */
    bool is_branchy = repeats > 0 || table->cells[places[ROLE_ADDRESS]].prefixes > 0 ||
                      table->cells[places[ROLE_TAKEN]].flags == 0;
    return outcomes == 1 && unexplained == 0 && is_branchy ? COLUMNS_SETTLED : COLUMNS_DOUBTFUL;
}

static enum certainty read_content(struct columns *columns, struct text_span rows)
{
    struct text_span text = rows;
    *columns = (struct columns){.delimiter = delimiter_of(cut_line(&text))};
    struct table_survey table = {.text = rows, .columns = columns};
    struct cells cells;
    for (text = rows; next_row(&text, columns, &cells); table.rows++) {
        columns->count = table.rows == 0 ? cells.count : columns->count;
        for (size_t i = 0; i < cells.count; i++)
            survey_cell(&table.cells[i], cells.items[i], table.rows == 0);
    }
    return judge_content(&table);
}

enum certainty columns_infer(struct columns *columns, struct text_span sample)
{
    struct text_span rows = rows_of_sample(sample), rest = rows;
    if (span_is_empty(rows))
        return COLUMNS_UNLIKELY;
    struct text_span first = cut_line(&rest);
    for (struct text_span titles = {sample.next, rows.next}; !span_is_empty(titles);) {
        enum certainty certainty = read_header(columns, cut_line(&titles));
        struct cells cells;
        /* A title that is a comment may be spelled unlike the rows. */
        if (columns->delimiter &&
            !memchr(first.next, columns->delimiter, (size_t)(first.end - first.next)))
            columns->delimiter = 0;
        if (!columns->delimiter)
            columns->delimiter = delimiter_of(first);
        split_cells(first, columns->delimiter, &cells);
        bool fits =
            columns->delimiter ? cells.count <= columns->count : cells.count == columns->count;
        if (certainty == COLUMNS_UNLIKELY || (certainty == COLUMNS_SETTLED && fits))
            return certainty;
    }
    return read_labels(columns, first) ? COLUMNS_SETTLED : read_content(columns, rows);
}
