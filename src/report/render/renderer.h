/* What the renderers share. */
#ifndef BOUGH_REPORT_RENDER_RENDERER_H
#define BOUGH_REPORT_RENDER_RENDERER_H

#include "base/table.h"

#include <jansson.h>
#include <stdio.h>

/* Significant digits of fractions in CSV and JSON. */
enum { DATA_PRECISION = 12 };

struct renderer {
    struct table table;
    FILE *out;
    bool abandoned; /* Closing only frees. */
};

struct renderer *text_renderer_open(FILE *out);
struct renderer *csv_renderer_open(void);
struct renderer *json_renderer_open(void);

struct renderer *markdown_renderer_open(void);

/* A cell as people see it, to free. */
char *cell_for_people(struct cell cell, unsigned flags);
const char *column_heading(const struct column *column);

/* A new reference. */
json_t *json_from_cell(struct cell cell);

#endif
