/* Aligned text for people. Rows wait until their widths are known: to the end of their group, or
 * a page at a time in a long listing. */
#include "base/memory.h"
#include "base/text.h"
#include "report/render/renderer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { GAP = 2, INDENT = 4, NARROWEST_ELASTIC = 12, WIDEST_ELASTIC = 100, PAGE_ROWS = 1000 };

static const char bold[] = "\033[1m", dim[] = "\033[2m", plain[] = "\033[0m";

struct layout {
    size_t width;
    bool numeric, has_values;
};

struct text_renderer {
    struct renderer base;
    size_t screen_width; /* 0 if unlimited. */
    bool colour;
    bool has_written, after_remark, has_heading;
    ARRAY(char *) summary; /* Keys and values in turn. */
    ARRAY(char *) pending; /* A text per column and row. */
    ARRAY(struct layout) layouts;
};

char *cell_for_people(struct cell cell, unsigned flags)
{
    switch (cell.type) {
    case CELL_TEXT:
        return text_printable(cell.text);
    case CELL_COUNT:
        return flags & COLUMN_PLAIN ? format_string("%" PRIu64, cell.count)
                                    : copy_string(with_commas(cell.count).text);
    case CELL_CHANGE:
        if (cell.change < 0)
            return format_string("-%s", with_commas(-(uint64_t)cell.change).text);
        return format_string("%s%s", cell.change ? "+" : "", with_commas(cell.change).text);
    case CELL_ADDRESS:
        return format_string("0x%" PRIx64, cell.count);
    case CELL_NUMBER:
        return format_string("%.*f", fabs(cell.number) < 100 ? 3 : 1, cell.number);
    case CELL_SHARE:
        return format_string("%.*f%%", fabs(cell.number) < 0.1 ? 2 : 1, cell.number * 100);
    case CELL_FLAG:
        return copy_string(cell.count ? "yes" : "no");
    case CELL_NONE:
        break;
    }
    return copy_string("");
}

const char *column_heading(const struct column *column)
{
    return column->heading ? column->heading : column->name;
}

static void set_style(struct text_renderer *text, const char *style)
{
    if (text->colour)
        fputs(style, text->base.out);
}

static void start_paragraph(struct text_renderer *text)
{
    if (text->has_written)
        fputc('\n', text->base.out);
    text->has_written = true;
    text->after_remark = false;
}

static void write_wrapped(struct text_renderer *text, const char *words, int indent)
{
    size_t room = text->screen_width ? MAX(text->screen_width, 40) - indent : SIZE_MAX;
    while (*words) {
        size_t size = text_fit(words, room);
        const char *space = words[size] ? memrchr(words, ' ', size + 1) : NULL;
        if (space && space > words)
            size = (size_t)(space - words);
        fprintf(text->base.out, "%*s%.*s\n", indent, "", (int)size, words);
        words += size + strspn(words + size, " ");
    }
}

static void clear_texts(char **texts, size_t *count)
{
    while (*count > 0)
        free(texts[--*count]);
}

static void write_summary(struct text_renderer *text)
{
    char **entries = text->summary.items;
    size_t width = 0;
    for (size_t i = 0; i < text->summary.count; i += 2)
        width = MAX(width, text_width(entries[i]));
    if (text->summary.count)
        start_paragraph(text);
    for (size_t i = 0; i < text->summary.count; i += 2)
        fprintf(text->base.out, "%s%*s%s\n", entries[i],
                (int)(width - text_width(entries[i]) + GAP), "", entries[i + 1]);
    clear_texts(entries, &text->summary.count);
}

/* A column with nothing in it takes no room. */
static bool is_in_line(const struct text_renderer *text, size_t column)
{
    return text->layouts.items[column].has_values &&
           !(text->base.table.columns[column].flags & COLUMN_BELOW);
}

static void fit_to_screen(struct text_renderer *text)
{
    const struct table *table = &text->base.table;
    for (;;) {
        size_t total = 0;
        struct layout *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++) {
            struct layout *layout = &text->layouts.items[i];
            if (!is_in_line(text, i))
                continue;
            total += layout->width + GAP;
            if (table->columns[i].flags & COLUMN_ELASTIC &&
                layout->width > (widest ? widest->width : NARROWEST_ELASTIC))
                widest = layout;
        }
        if (widest && widest->width > WIDEST_ELASTIC)
            widest->width = WIDEST_ELASTIC;
        else if (widest && text->screen_width && total > text->screen_width + GAP)
            widest->width--;
        else
            return;
    }
}

/* Writes the headings if `texts` is NULL. */
static void write_line(struct text_renderer *text, char **texts)
{
    const struct table *table = &text->base.table;
    size_t spaces = 0; /* Owed, so that no line ends in them. */
    for (size_t i = 0; i < table->column_count; i++) {
        if (!is_in_line(text, i))
            continue;
        const struct layout *layout = &text->layouts.items[i];
        const char *value = texts ? texts[i] : column_heading(&table->columns[i]);
        size_t width = text_width(value);
        bool cut = width > layout->width;
        size_t size = cut ? text_fit(value, layout->width - 1) : strlen(value);
        size_t padding = cut ? 0 : layout->width - width;
        spaces += layout->numeric ? padding : 0;
        if (size > 0) {
            fprintf(text->base.out, "%*s%.*s%s", (int)spaces, "", (int)size, value, cut ? "…" : "");
            spaces = 0;
        }
        spaces += GAP + (layout->numeric ? 0 : padding);
    }
}

static void write_pending(struct text_renderer *text)
{
    const struct table *table = &text->base.table;
    write_summary(text);
    if (text->pending.count == 0)
        return;
    fit_to_screen(text);
    if (!text->has_heading) {
        start_paragraph(text);
        set_style(text, bold);
        write_line(text, NULL);
        set_style(text, plain);
        fputc('\n', text->base.out);
        text->has_heading = true;
    }
    for (size_t first = 0; first < text->pending.count; first += table->column_count) {
        char **texts = &text->pending.items[first];
        write_line(text, texts);
        fputc('\n', text->base.out);
        for (size_t i = 0; i < table->column_count; i++)
            if (table->columns[i].flags & COLUMN_BELOW)
                write_wrapped(text, texts[i], INDENT);
    }
    clear_texts(text->pending.items, &text->pending.count);
}

static void keep_summary(struct table *table, const struct column *key, struct cell value)
{
    struct text_renderer *text = (struct text_renderer *)table;
    if (value.type == CELL_NONE)
        return;
    char *name = text_printable(column_heading(key));
    for (char *underscore = name; (underscore = strchr(underscore, '_'));)
        *underscore = ' ';
    *array_push(&text->summary) = name;
    *array_push(&text->summary) = cell_for_people(value, key->flags);
}

static void keep_row(struct table *table, const struct cell *cells)
{
    struct text_renderer *text = (struct text_renderer *)table;
    array_extend(&text->layouts, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct cell cell = column->flags & COLUMN_FOR_PROGRAMS ? cell_none() : cells[i];
        char *value = cell_for_people(cell, column->flags);
        *array_push(&text->pending) = value;
        if (cell.type == CELL_NONE)
            continue;
        struct layout *layout = &text->layouts.items[i];
        size_t width = MAX(text_width(value), text_width(column_heading(column)));
        *layout = (struct layout){MAX(layout->width, width), cell.type != CELL_TEXT, true};
    }
    if (text->pending.count >= PAGE_ROWS * table->column_count)
        write_pending(text);
}

static void write_remark(struct table *table, const char *remark)
{
    struct text_renderer *text = (struct text_renderer *)table;
    write_pending(text);
    if (!text->after_remark)
        start_paragraph(text);
    char *printable = text_printable(remark);
    write_wrapped(text, printable, 0);
    free(printable);
    text->after_remark = true;
}

static void end_group(struct table *table)
{
    struct text_renderer *text = (struct text_renderer *)table;
    write_pending(text);
    if (table->omitted) {
        set_style(text, dim);
        fprintf(text->base.out, "… %s more; --top 0 shows all", with_commas(table->omitted).text);
        set_style(text, plain);
        fputc('\n', text->base.out);
    }
    text->has_heading = false;
    text->layouts.count = 0;
}

static void close_text(struct table *table)
{
    struct text_renderer *text = (struct text_renderer *)table;
    if (!text->base.abandoned)
        end_group(table);
    clear_texts(text->summary.items, &text->summary.count);
    clear_texts(text->pending.items, &text->pending.count);
    free(text->summary.items);
    free(text->pending.items);
    free(text->layouts.items);
    free(text);
}

static size_t screen_width(FILE *out)
{
    const char *columns = getenv("COLUMNS");
    long wanted = columns ? strtol(columns, NULL, 10) : 0;
    if (wanted > 0)
        return (size_t)wanted;
    struct winsize size;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

struct renderer *text_renderer_open(FILE *out)
{
    static const struct table_operations operations = {keep_summary, keep_row, write_remark,
                                                       end_group, close_text};
    struct text_renderer *text = allocate(1, sizeof *text);
    text->base.table = (struct table){.operations = &operations, .for_people = true};
    text->screen_width = screen_width(out);
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    text->colour = isatty(fileno(out)) && !(no_colour && *no_colour) &&
                   !(terminal && strcmp(terminal, "dumb") == 0);
    return &text->base;
}
