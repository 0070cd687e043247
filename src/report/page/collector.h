/* A table that gathers {"summary": {}, "remarks": [], "columns": [], "rows": [[]]} for a page. */
#ifndef BOUGH_REPORT_PAGE_COLLECTOR_H
#define BOUGH_REPORT_PAGE_COLLECTOR_H

#include "base/table.h"

#include <jansson.h>

struct table *collector_open(void);
/* The same, with columns of these names, which are separated by spaces. */
struct table *collector_of(const char *names);
/* Frees the table and returns a new reference. */
json_t *collector_close(struct table *table);

/* A new reference: a string of users' bytes made printable, or null for none. */
json_t *json_printable(const char *bytes);
/* At most so many columns of it, and a mark if there was more. Free it. */
char *clip_text(const char *bytes, size_t width);

#endif
