/* What people see, as Markdown for a pull request. Users' text is escaped, so it stays text. */
#include "base/memory.h"
#include "base/text.h"
#include "report/render/renderer.h"

#include <ctype.h>

struct markdown_renderer {
    struct renderer base;
    ARRAY(char *) pending;  /* A text per column and row of this group. */
    ARRAY(char) alignments; /* By column: 'l', 'r', or 0 while it has no value. */
};

static void write_escaped(FILE *out, const char *text)
{
    for (const char *start = text; *text; text++) {
        /* An "@" would mention someone, and only an entity keeps it from that. */
        if (*text == '@')
            fputs("@&#8203;", out);
        else if (strchr("\\`*[]<>|#&~$!", *text) ||
                 (*text == '_' && !(text > start && isalnum((unsigned char)text[-1]) &&
                                    isalnum((unsigned char)text[1]))))
            fprintf(out, "\\%c", *text);
        else
            fputc(*text, out);
    }
}

/* Writes the headings if `texts` is NULL. */
static void write_line(const struct markdown_renderer *markdown, char *const *texts)
{
    const struct table *table = &markdown->base.table;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!markdown->alignments.items[i])
            continue;
        fputs("| ", markdown->base.out);
        write_escaped(markdown->base.out, texts ? texts[i] : column_heading(&table->columns[i]));
        fputc(' ', markdown->base.out);
    }
    fputs("|\n", markdown->base.out);
}

static void write_pending(struct markdown_renderer *markdown)
{
    const struct table *table = &markdown->base.table;
    if (markdown->pending.count > 0 && !markdown->base.abandoned) {
        write_line(markdown, NULL);
        for (size_t i = 0; i < table->column_count; i++)
            if (markdown->alignments.items[i])
                fputs(markdown->alignments.items[i] == 'r' ? "|--:" : "|---", markdown->base.out);
        fputs("|\n", markdown->base.out);
        for (size_t first = 0; first < markdown->pending.count; first += table->column_count)
            write_line(markdown, &markdown->pending.items[first]);
        fputc('\n', markdown->base.out);
    }
    while (markdown->pending.count > 0)
        free(markdown->pending.items[--markdown->pending.count]);
    markdown->alignments.count = 0;
}

static void write_remark(struct table *table, const char *remark)
{
    struct markdown_renderer *markdown = (struct markdown_renderer *)table;
    write_pending(markdown);
    char *text = text_printable(remark + strspn(remark, " -+="));
    write_escaped(markdown->base.out, text);
    fputs("\n\n", markdown->base.out);
    free(text);
}

static void write_summary(struct table *table, const struct column *key, struct cell value)
{
    char *text = cell_for_people(value, key->flags);
    if (*text)
        table_remark(table, "%s: %s", column_heading(key), text);
    free(text);
}

static void keep_row(struct table *table, const struct cell *cells)
{
    struct markdown_renderer *markdown = (struct markdown_renderer *)table;
    array_extend(&markdown->alignments, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        struct cell cell = table->columns[i].flags & COLUMN_FOR_PROGRAMS ? cell_none() : cells[i];
        *array_push(&markdown->pending) = cell_for_people(cell, table->columns[i].flags);
        if (cell.type != CELL_NONE)
            markdown->alignments.items[i] = cell.type == CELL_TEXT ? 'l' : 'r';
    }
}

static void end_group(struct table *table)
{
    write_pending((struct markdown_renderer *)table);
    if (table->omitted && !((struct renderer *)table)->abandoned)
        table_remark(table, "… and %s more.", with_commas(table->omitted).text);
}

static void close_markdown(struct table *table)
{
    struct markdown_renderer *markdown = (struct markdown_renderer *)table;
    end_group(table);
    free(markdown->pending.items);
    free(markdown->alignments.items);
    free(markdown);
}

struct renderer *markdown_renderer_open(void)
{
    static const struct table_operations operations = {write_summary, keep_row, write_remark,
                                                       end_group, close_markdown};
    struct markdown_renderer *markdown = allocate(1, sizeof *markdown);
    markdown->base.table = (struct table){.operations = &operations, .for_people = true};
    return &markdown->base;
}
