/* The columns that say which branch a row is about. */
#ifndef BOUGH_SYMBOLS_SITE_CELLS_H
#define BOUGH_SYMBOLS_SITE_CELLS_H

#include "base/table.h"
#include "symbols/locator.h"

/* Programs get SITE_COLUMNS before a row's figures. PLACE_COLUMNS come after the figures: the
 * inline chain for programs, and the same facts in short for people. */
// clang-format off
#define SITE_COLUMNS                                                                               \
    {"module", COLUMN_FOR_PROGRAMS, NULL}, {"address", COLUMN_FOR_PROGRAMS, NULL},                 \
    {"function", COLUMN_FOR_PROGRAMS, NULL}, {"file", COLUMN_FOR_PROGRAMS, NULL},                  \
    {"line", COLUMN_FOR_PROGRAMS, NULL}
#define PLACE_COLUMNS                                                                              \
    {"inlined_at", COLUMN_FOR_PROGRAMS, NULL}, {"where", COLUMN_FOR_PEOPLE, NULL},                 \
    {"function", COLUMN_FOR_PEOPLE | COLUMN_ELASTIC, NULL}
#define SITE_CELLS(site)                                                                           \
    cell_text((site).module), cell_address((site).address), cell_text((site).function),            \
    cell_text((site).file), cell_nonzero((site).line)
#define PLACE_CELLS(site)                                                                          \
    cell_text((site).inlined_at), cell_text((site).where), cell_text((site).short_function)
// clang-format on

struct site_cells {
    const char *module, *function, *file;
    uint64_t address;
    uint32_t line;
    char *inlined_at;     /* FILE:LINE of each inlined call, innermost first, joined by " < ". */
    char *where;          /* "parse.c:12 < main.c:40", or "libc.so.6+0x9a3f0". */
    char *short_function; /* Without parameters or template arguments. */
};

struct site_cells site_cells_of(struct locator *locator, uint32_t site);
void site_cells_free(struct site_cells *cells);

#endif
