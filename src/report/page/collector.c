#include "report/page/collector.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/render/renderer.h"

struct collector {
    struct table base;
    json_t *summary, *remarks, *rows;
    char *names;
    ARRAY(struct column) columns;
};

json_t *json_printable(const char *bytes)
{
    if (!bytes || !*bytes)
        return json_null();
    char *text = text_printable(bytes);
    json_t *string = json_string(text);
    free(text);
    return string;
}

char *clip_text(const char *bytes, size_t width)
{
    size_t size = text_fit(bytes, width);
    return format_string("%.*s%s", (int)size, bytes, bytes[size] ? "…" : "");
}

static json_t *page_value(struct cell cell)
{
    return cell.type == CELL_TEXT ? json_printable(cell.text) : json_from_cell(cell);
}

static void collect_summary(struct table *table, const struct column *key, struct cell value)
{
    json_object_set_new(((struct collector *)table)->summary, key->name, page_value(value));
}

static void collect_remark(struct table *table, const char *text)
{
    json_array_append_new(((struct collector *)table)->remarks, json_printable(text));
}

static void collect_row(struct table *table, const struct cell *cells)
{
    json_t *row = json_array();
    for (size_t i = 0; i < table->column_count; i++)
        if (!(table->columns[i].flags & COLUMN_FOR_PEOPLE))
            json_array_append_new(row, page_value(cells[i]));
    json_array_append_new(((struct collector *)table)->rows, row);
}

struct table *collector_open(void)
{
    static const struct table_operations operations = {
        .summary = collect_summary, .row = collect_row, .remark = collect_remark};
    struct collector *collector = allocate(1, sizeof *collector);
    *collector = (struct collector){.base.operations = &operations,
                                    .summary = json_object(),
                                    .remarks = json_array(),
                                    .rows = json_array()};
    return &collector->base;
}

struct table *collector_of(const char *names)
{
    struct collector *collector = (struct collector *)collector_open();
    for (char *rest = collector->names = copy_string(names); rest;)
        *array_push(&collector->columns) = (struct column){.name = strsep(&rest, " ")};
    table_columns(&collector->base, collector->columns.items, collector->columns.count);
    return &collector->base;
}

json_t *collector_close(struct table *table)
{
    struct collector *collector = (struct collector *)table;
    json_t *columns = json_array();
    for (size_t i = 0; i < table->column_count; i++)
        if (!(table->columns[i].flags & COLUMN_FOR_PEOPLE))
            json_array_append_new(columns, json_string(table->columns[i].name));
    json_t *all = json_pack("{s:o, s:o, s:o, s:o}", "summary", collector->summary, "remarks",
                            collector->remarks, "columns", columns, "rows", collector->rows);
    free(collector->names);
    free(collector->columns.items);
    free(collector);
    return all;
}
