/* {"summary": {...}, "rows": [...]}, written a row to a line so that it streams. */
#include "base/memory.h"
#include "base/text.h"
#include "report/render/renderer.h"

#include <inttypes.h>

struct json_renderer {
    struct renderer base;
    json_t *summary;
    bool has_rows;
};

json_t *json_from_cell(struct cell cell)
{
    switch (cell.type) {
    case CELL_TEXT: {
        char *text = text_valid(cell.text);
        json_t *string = json_string(text);
        free(text);
        return string;
    }
    case CELL_COUNT:
        return cell.count <= INT64_MAX ? json_integer((json_int_t)cell.count)
                                       : json_real((double)cell.count);
    case CELL_CHANGE:
        return json_integer(cell.change);
    case CELL_ADDRESS:
        return json_sprintf("0x%" PRIx64, cell.count);
    case CELL_NUMBER:
    case CELL_SHARE:
        return json_real(cell.number);
    case CELL_FLAG:
        return json_boolean(cell.count);
    case CELL_NONE:
        break;
    }
    return json_null();
}

/* ASCII only, so that no control character reaches a terminal. */
static void write_object(const json_t *object, FILE *out)
{
    json_dumpf(object, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DATA_PRECISION));
}

static void write_opening(struct json_renderer *json)
{
    fputs("{\"summary\": ", json->base.out);
    write_object(json->summary, json->base.out);
    fputs(",\n \"rows\": [", json->base.out);
}

static void keep_summary(struct table *table, const struct column *key, struct cell value)
{
    char *name = text_valid(key->name);
    json_object_set_new(((struct json_renderer *)table)->summary, name, json_from_cell(value));
    free(name);
}

static void write_row(struct table *table, const struct cell *cells)
{
    struct json_renderer *json = (struct json_renderer *)table;
    if (!json->has_rows)
        write_opening(json);
    fputs(json->has_rows ? ",\n  " : "\n  ", json->base.out);
    json->has_rows = true;

    json_t *row = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        if (!(table->columns[i].flags & COLUMN_FOR_PEOPLE))
            json_object_set_new(row, table->columns[i].name,
                                cells[i].type == CELL_FLAG
                                    ? json_integer((json_int_t)cells[i].count)
                                    : json_from_cell(cells[i]));
    write_object(row, json->base.out);
    json_decref(row);
}

static void close_json(struct table *table)
{
    struct json_renderer *json = (struct json_renderer *)table;
    if (!json->base.abandoned) {
        if (!json->has_rows)
            write_opening(json);
        fputs("]}\n", json->base.out);
    }
    json_decref(json->summary);
    free(json);
}

struct renderer *json_renderer_open(void)
{
    static const struct table_operations operations = {
        .summary = keep_summary, .row = write_row, .close = close_json};
    struct json_renderer *json = allocate(1, sizeof *json);
    json->base.table.operations = &operations;
    json->summary = json_object();
    return &json->base;
}
