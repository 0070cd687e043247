#include "report/page/page.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/render/renderer.h"

#include <string.h>

/* Embedded by cmake/page.cmake. The library is empty if it was not found. */
extern const char page_chart_library[], page_style_css[], page_common_js[], page_report_html[],
    page_report_js[], page_views_js[], page_sweep_html[], page_sweep_js[];

enum { PAGE_PRECISION = 6 };

bool page_open(struct output *page, const char *path, struct bough_error *error)
{
    *page = (struct output){.fd = -1};
    if (!*page_chart_library)
        return fail(error, "%s: this build has no charts; install libjs-chart.js and build again",
                    path);
    return output_open(page, path, error);
}

/* In JSON a '<' stands only inside strings, where its escape cannot end the script element. */
static int append_escaped(const char *bytes, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(bytes[i], stream);
    }
    return 0;
}

bool page_write(struct output *page, enum page_kind kind, json_t *data, struct bough_error *error)
{
    struct draft draft;
    FILE *stream = draft_begin(&draft);
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>bough</title>\n<style>\n%s</style>\n%s"
            "<script id=\"data\" type=\"application/json\">",
            page_style_css, kind == PAGE_REPORT ? page_report_html : page_sweep_html);
    json_dump_callback(data, append_escaped, stream,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(PAGE_PRECISION));
    json_decref(data);
    fprintf(stream, "</script>\n<script>\n%s\n</script>\n<script>\n%s%s%s</script>\n</html>\n",
            page_chart_library, page_common_js,
            kind == PAGE_REPORT ? page_report_js : page_sweep_js,
            kind == PAGE_REPORT ? page_views_js : "");
    char *text = draft_finish(&draft);
    bool done = output_write(page, text, draft.size, error) && output_publish(page, error);
    free(text);
    return done;
}

json_t *json_printable(const char *bytes)
{
    if (!bytes || !*bytes)
        return json_null();
    char *text = text_printable(bytes);
    json_t *string = json_string(text);
    free(text);
    return string;
}

struct collector {
    struct table base;
    json_t *summary, *remarks, *rows;
};

static json_t *page_value(struct cell cell)
{
    return cell.type == CELL_TEXT ? json_printable(cell.text) : json_from_cell(cell);
}

static void collect_summary(struct table *table, const struct column *key, struct cell value)
{
    struct collector *collector = (struct collector *)table;
    json_object_set_new(collector->summary, key->name, page_value(value));
}

static void collect_remark(struct table *table, const char *text)
{
    struct collector *collector = (struct collector *)table;
    json_array_append_new(collector->remarks, json_printable(text));
}

static void collect_row(struct table *table, const struct cell *cells)
{
    struct collector *collector = (struct collector *)table;
    json_t *row = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        if (!(table->columns[i].flags & COLUMN_FOR_PEOPLE))
            json_object_set_new(row, table->columns[i].name, page_value(cells[i]));
    json_array_append_new(collector->rows, row);
}

struct table *collector_open(void)
{
    static const struct table_operations operations = {
        .summary = collect_summary, .row = collect_row, .remark = collect_remark};
    struct collector *collector = allocate(1, sizeof *collector);
    *collector =
        (struct collector){{.operations = &operations}, json_object(), json_array(), json_array()};
    return &collector->base;
}

json_t *collector_close(struct table *table)
{
    struct collector *collector = (struct collector *)table;
    json_t *all = json_pack("{s:o, s:o, s:o}", "summary", collector->summary, "remarks",
                            collector->remarks, "rows", collector->rows);
    free(collector);
    return all;
}
