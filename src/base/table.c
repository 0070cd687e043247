#include "base/table.h"

#include "base/memory.h"
#include "base/say.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void table_summary(struct table *table, const char *key, struct cell value)
{
    table_summary_as(table, (struct column){.name = key}, value);
}

void table_summary_as(struct table *table, struct column key, struct cell value)
{
    if (!(key.flags & (table->for_people ? COLUMN_FOR_PROGRAMS : COLUMN_FOR_PEOPLE)))
        table->operations->summary(table, &key, value);
}

void table_remark(struct table *table, const char *format, ...)
{
    if (!table->operations->remark)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    table->operations->remark(table, text);
    free(text);
}

void table_columns(struct table *table, const struct column *columns, size_t count)
{
    table->columns = columns;
    table->column_count = count;
}

bool table_omits_row(struct table *table)
{
    bool full = table->limit && table->shown >= table->limit;
    table->omitted += full;
    return full;
}

void table_add_row(struct table *table, const struct cell *cells, size_t count)
{
    if (count != table->column_count) {
        say("a row of %zu cells for %zu columns; please report this", count, table->column_count);
        abort();
    }
    if (table_omits_row(table))
        return;
    table->operations->row(table, cells);
    table->shown++;
}

void table_end_group(struct table *table)
{
    if (table->operations->end_group)
        table->operations->end_group(table);
    table->shown = table->omitted = 0;
}

struct cell cell_number(double number)
{
    return (struct cell){.type = isfinite(number) ? CELL_NUMBER : CELL_NONE, .number = number};
}

struct cell cell_share(double part, double whole)
{
    return whole != 0 ? (struct cell){.type = CELL_SHARE, .number = part / whole} : cell_none();
}
