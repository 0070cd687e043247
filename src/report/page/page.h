/* One self-contained HTML file: the markup, style and scripts of src/report/page/, the charting
 * library, and the data as JSON. The scripts put data into the page only as text. */
#ifndef BOUGH_REPORT_PAGE_PAGE_H
#define BOUGH_REPORT_PAGE_PAGE_H

#include "base/output.h"
#include "base/table.h"

#include <jansson.h>

enum page_kind { PAGE_REPORT, PAGE_SWEEP };

/* Fails early, before any work, if no page could be written. Close it with output_close. */
bool page_open(struct output *page, const char *path, struct bough_error *error);
/* Writes and publishes the page. Takes over the reference to `data`. */
bool page_write(struct output *page, enum page_kind kind, json_t *data, struct bough_error *error);

/* A table that gathers {"summary": {...}, "remarks": [...], "rows": [...]} for a page. */
struct table *collector_open(void);
/* Frees the table and returns a new reference. */
json_t *collector_close(struct table *table);

/* A new reference: a string of users' bytes made printable, or null for none. */
json_t *json_printable(const char *bytes);

#endif
