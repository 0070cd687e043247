/* Typed rows on their way from an analysis to a renderer.
 *
 * A producer gives the summary first, then the columns, then the rows, costliest first. The sink
 * copies what it keeps, so long listings stream. */
#ifndef BOUGH_BASE_TABLE_H
#define BOUGH_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cell_type {
    CELL_NONE, /* Unknown: empty in text and CSV, null in JSON. */
    CELL_TEXT,
    CELL_COUNT,
    CELL_CHANGE, /* A signed difference of counts. */
    CELL_ADDRESS,
    CELL_NUMBER,
    CELL_SHARE, /* A fraction of 1, which people see as a percentage. */
    CELL_FLAG,  /* For programs, 0 or 1 in a row, but false or true in JSON's summary. */
};

struct cell {
    enum cell_type type;
    union {
        const char *text;
        uint64_t count; /* Also addresses and flags. */
        int64_t change;
        double number; /* Also shares. */
    };
};

enum column_flag {
    COLUMN_FOR_PEOPLE = 1,                                   /* Only in text. */
    COLUMN_FOR_PROGRAMS = 2,                                 /* Only in CSV and JSON. */
    COLUMN_ABSENT = COLUMN_FOR_PEOPLE | COLUMN_FOR_PROGRAMS, /* Nowhere. */
    COLUMN_ELASTIC = 4, /* Text may be shortened to fit the terminal. */
    COLUMN_BELOW = 8,   /* In text, a line of its own under the row. */
    COLUMN_PLAIN = 16,  /* In text, numbers are labels: no separators between thousands. */
};

struct column {
    const char *name;
    unsigned flags;      /* enum column_flag */
    const char *heading; /* For people; NULL means the name. */
};

struct table;

struct table_operations {
    void (*summary)(struct table *table, const struct column *key, struct cell value);
    void (*row)(struct table *table, const struct cell *cells);
    /* These may be NULL. */
    void (*remark)(struct table *table, const char *text);
    void (*end_group)(struct table *table);
    /* Writes what is pending and frees the sink. */
    void (*close)(struct table *table);
};

/* A sink begins with this. */
struct table {
    const struct table_operations *operations;
    const struct column *columns;
    size_t column_count;
    bool for_people;
    uint64_t limit;          /* Rows that each group shows; 0 for all. */
    uint64_t shown, omitted; /* In this group. */
};

void table_summary(struct table *table, const char *key, struct cell value);
/* The same with a column's flags and heading. */
void table_summary_as(struct table *table, struct column key, struct cell value);
/* A sentence for people, shown at this place. CSV and JSON leave it out. */
void table_remark(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The columns must outlive the table. */
void table_columns(struct table *table, const struct column *columns, size_t count);
/* Ends the program unless there is a cell per column. Rows past the limit are only counted. */
void table_add_row(struct table *table, const struct cell *cells, size_t count);
/* The same for an array of cells, which it counts. */
#define table_row(table, ...)                                                                      \
    table_add_row(table, __VA_ARGS__, sizeof(__VA_ARGS__) / sizeof(struct cell))
/* Ends a group of rows; the next has a limit of its own. */
void table_end_group(struct table *table);

/* Lets a producer count a row that would not be shown, instead of working it out:
 * `if (table_omits_row(table)) continue;`. */
bool table_omits_row(struct table *table);

/* NULL and "" are unknown. */
static inline struct cell cell_text(const char *text)
{
    return (struct cell){.type = text && *text ? CELL_TEXT : CELL_NONE, .text = text};
}

static inline struct cell cell_none(void)
{
    return (struct cell){.type = CELL_NONE};
}

static inline struct cell cell_count(uint64_t count)
{
    return (struct cell){.type = CELL_COUNT, .count = count};
}

/* For line numbers and the like, where 0 means unknown. */
static inline struct cell cell_nonzero(uint64_t count)
{
    return count ? cell_count(count) : cell_none();
}

static inline struct cell cell_change(int64_t change)
{
    return (struct cell){.type = CELL_CHANGE, .change = change};
}

static inline struct cell cell_address(uint64_t address)
{
    return (struct cell){.type = CELL_ADDRESS, .count = address};
}

static inline struct cell cell_flag(bool flag)
{
    return (struct cell){.type = CELL_FLAG, .count = flag};
}

/* NaN and the infinities are unknown. */
struct cell cell_number(double number);
/* Unknown if `whole` is 0. */
struct cell cell_share(double part, double whole);

#endif
