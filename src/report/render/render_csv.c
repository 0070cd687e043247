/* RFC 4180, with line feeds between records as Unix tools expect. */
#include "base/memory.h"
#include "base/text.h"
#include "report/render/renderer.h"

#include <inttypes.h>
#include <string.h>

struct csv_renderer {
    struct renderer base;
    bool has_header;
    /* The summary, which is written only if the table has no columns. It owns its text. */
    ARRAY(struct cell) keys, values;
};

static void write_text(FILE *out, const char *bytes)
{
    char *text = text_printable(bytes);
    bool quoted = strpbrk(text, ",\"") != NULL;
    if (quoted)
        fputc('"', out);
    /* A spreadsheet would run the cell as a formula. */
    if (*text && strchr("=+-@", *text))
        fputc('\'', out);
    for (const char *next = text; *next; next++) {
        if (*next == '"')
            putc_unlocked('"', out);
        putc_unlocked(*next, out);
    }
    if (quoted)
        fputc('"', out);
    free(text);
}

static void write_cell(FILE *out, struct cell cell)
{
    switch (cell.type) {
    case CELL_NONE:
        break;
    case CELL_TEXT:
        write_text(out, cell.text);
        break;
    case CELL_COUNT:
        fprintf(out, "%" PRIu64, cell.count);
        break;
    case CELL_CHANGE:
        fprintf(out, "%" PRId64, cell.change);
        break;
    case CELL_ADDRESS:
        fprintf(out, "0x%" PRIx64, cell.count);
        break;
    case CELL_NUMBER:
    case CELL_SHARE:
        fprintf(out, "%.*g", DATA_PRECISION, cell.number);
        break;
    case CELL_FLAG:
        fputc(cell.count ? '1' : '0', out);
        break;
    }
}

/* Writes the header if `cells` is NULL. */
static void write_record(struct csv_renderer *csv, const struct cell *cells)
{
    const struct table *table = &csv->base.table;
    bool first = true;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].flags & COLUMN_FOR_PEOPLE)
            continue;
        if (!first)
            fputc(',', csv->base.out);
        first = false;
        write_cell(csv->base.out, cells ? cells[i] : cell_text(table->columns[i].name));
    }
    fputc('\n', csv->base.out);
}

static void write_header(struct csv_renderer *csv)
{
    if (!csv->has_header)
        write_record(csv, NULL);
    csv->has_header = true;
}

static void write_row(struct table *table, const struct cell *cells)
{
    write_header((struct csv_renderer *)table);
    write_record((struct csv_renderer *)table, cells);
}

static void keep_summary(struct table *table, const struct column *key, struct cell value)
{
    struct csv_renderer *csv = (struct csv_renderer *)table;
    if (value.type == CELL_TEXT)
        value.text = copy_string(value.text);
    *array_push(&csv->keys) = (struct cell){.type = CELL_TEXT, .text = copy_string(key->name)};
    *array_push(&csv->values) = value;
}

static void write_cells(FILE *out, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        write_cell(out, cells[i]);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
}

static void free_cells(struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i].type == CELL_TEXT)
            free((char *)cells[i].text);
    free(cells);
}

static void close_csv(struct table *table)
{
    struct csv_renderer *csv = (struct csv_renderer *)table;
    if (!csv->base.abandoned && table->columns) {
        write_header(csv);
    } else if (!csv->base.abandoned) {
        write_cells(csv->base.out, csv->keys.items, csv->keys.count);
        write_cells(csv->base.out, csv->values.items, csv->values.count);
    }
    free_cells(csv->keys.items, csv->keys.count);
    free_cells(csv->values.items, csv->values.count);
    free(csv);
}

struct renderer *csv_renderer_open(void)
{
    static const struct table_operations operations = {
        .summary = keep_summary, .row = write_row, .close = close_csv};
    struct csv_renderer *csv = allocate(1, sizeof *csv);
    csv->base.table.operations = &operations;
    return &csv->base;
}
