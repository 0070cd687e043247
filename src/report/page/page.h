/* One self-contained HTML file: the style and modules of web/, the charting library, and the data
 * as JSON. The modules put data into the page only as text. web/types.d.ts describes the data. */
#ifndef BOUGH_REPORT_PAGE_PAGE_H
#define BOUGH_REPORT_PAGE_PAGE_H

#include "base/output.h"

#include <jansson.h>

/* Fails early, before any work, if no page could be written. Close it with output_close. */
bool page_open(struct output *page, const char *path, struct bough_error *error);
/* Writes and publishes a page that runs `main_module`. Takes over the reference to `data`. */
bool page_write(struct output *page, const char *main_module, json_t *data,
                struct bough_error *error);

#endif
