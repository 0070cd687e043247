/* One compilation unit's line table, in DWARF 2 to 5. libdw's will not do: it sorts the rows of
 * discarded functions in among the live ones, and refuses a table with a wide discriminator. */
#ifndef BOUGH_SYMBOLS_LINE_TABLE_H
#define BOUGH_SYMBOLS_LINE_TABLE_H

#include "symbols/spans.h"
#include "trace/wire.h"

struct line_row {
    uint64_t address;
    uint32_t file, line, column, discriminator;
};

/* Rows of rising address. The last only ends the one before. */
struct line_sequence {
    size_t first, count;
};

/* A zeroed one is empty. */
struct line_table {
    ARRAY(char *) files; /* Each joined to its folder; NULL where there is none. */
    ARRAY(struct line_row) rows;
    ARRAY(struct line_sequence) sequences;
    struct spans spans; /* Of the sequences. */
};

struct line_sections {
    struct cursor lines, line_strings, strings;
    const struct spans *code; /* A sequence that starts elsewhere was discarded by the linker. */
};

/* Reads the table at an offset. `folder` is the unit's, and may be NULL. A table that is damaged or
 * of an unknown version is left without rows. Free it in any case. */
bool line_table_read(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *folder);
void line_table_free(struct line_table *table);

/* These return NULL if there is none. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
const char *line_table_file(const struct line_table *table, uint64_t index);

#endif
