#include "formats/columns.h"

#include "base/text.h"

static const char *const role_names[] = {
    [ROLE_SKIPPED] = "-",     [ROLE_ADDRESS] = "address", [ROLE_TAKEN] = "taken",
    [ROLE_TARGET] = "target", [ROLE_KIND] = "kind",       [ROLE_INSTRUCTIONS] = "instructions"};

static bool is_padding(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '"' || byte == '\'';
}

static struct text_span cut_delimited(struct text_span *line, uint8_t delimiter)
{
    struct text_span cell = {line->next, line->next};
    for (bool is_quoted = false;
         cell.end < line->end && (is_quoted || (*cell.end != delimiter && *cell.end != '#'));
         cell.end++)
        is_quoted ^= *cell.end == '"';
    line->next = cell.end < line->end && *cell.end == delimiter ? cell.end + 1 : line->end;
    while (cell.next < cell.end && is_padding(*cell.next))
        cell.next++;
    while (cell.next < cell.end && is_padding(cell.end[-1]))
        cell.end--;
    return cell;
}

static bool is_punctuation(uint8_t byte)
{
    static const bool marks[256] = {
        [' '] = true, ['\t'] = true, [','] = true, [';'] = true, ['|'] = true,
        ['"'] = true, ['\''] = true, [':'] = true, ['='] = true, ['{'] = true,
        ['}'] = true, ['['] = true,  [']'] = true, ['('] = true, [')'] = true};
    return marks[byte];
}

static struct text_span cut_word(struct text_span *line)
{
    while (line->next < line->end && is_punctuation(*line->next))
        line->next++;
    struct text_span word = {line->next, line->next};
    while (word.end < line->end && !is_punctuation(*word.end) && *word.end != '#')
        word.end++;
    line->next = span_is_empty(word) ? line->end : word.end;
    return word;
}

void split_cells(struct text_span line, uint8_t delimiter, struct cells *cells)
{
    cells->count = 0;
    for (size_t i = 0; i < MAX_COLUMNS && !span_is_empty(line); i++) {
        struct text_span *cell = &cells->items[i];
        *cell = delimiter ? cut_delimited(&line, delimiter) : cut_word(&line);
        if (!delimiter && field_is(*cell, "not"))
            cell->end = cut_word(&line).end;
        cells->count = span_is_empty(*cell) ? cells->count : i + 1;
    }
}

uint8_t delimiter_of(struct text_span line)
{
    const uint8_t *comment = memchr(line.next, '#', (size_t)(line.end - line.next));
    size_t size = (size_t)((comment ? comment : line.end) - line.next);
    if (memchr(line.next, ':', size) || memchr(line.next, '=', size) ||
        memchr(line.next, '(', size))
        return 0;
    for (const char *delimiter = ";|,"; *delimiter; delimiter++)
        if (memchr(line.next, *delimiter, size))
            return (uint8_t)*delimiter;
    return 0;
}

bool columns_have(const struct columns *columns, enum column_role role)
{
    return memchr(columns->roles, role, columns->count) != NULL;
}

bool columns_parse(struct columns *columns, const char *list, struct bough_error *error)
{
    *columns = (struct columns){0};
    struct text_span rest = {(const uint8_t *)list, (const uint8_t *)list + strlen(list)};
    for (struct text_span word; !span_is_empty(word = cut_field(&rest));) {
        uint8_t role = 0;
        while (role < COUNT_OF(role_names) && !field_is(word, role_names[role]))
            role++;
        if (role == COUNT_OF(role_names) || columns->count == MAX_COLUMNS ||
            (role != ROLE_SKIPPED && columns_have(columns, role)))
            return fail_as(BOUGH_ERROR_USAGE, error,
                           "--columns takes address, taken, target, kind and instructions once "
                           "each, and - for others, up to %d in all; not '%.*s'",
                           MAX_COLUMNS, (int)(word.end - word.next), word.next);
        columns->roles[columns->count++] = role;
    }
    return (columns_have(columns, ROLE_ADDRESS) && columns_have(columns, ROLE_TAKEN)) ||
           fail_as(BOUGH_ERROR_USAGE, error, "--columns needs address and taken, but has '%s'",
                   list);
}

char *columns_spell(const struct columns *columns)
{
    struct draft text;
    FILE *out = draft_begin(&text);
    for (size_t i = 0; i < columns->count; i++)
        fprintf(out, "%s%s", i ? "," : "",
                role_names[columns->roles[i] < COUNT_OF(role_names) ? columns->roles[i] : 0]);
    return draft_finish(&text);
}
