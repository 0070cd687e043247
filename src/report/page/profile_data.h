/* A profile as tables for a page. Rows name a function by its id in the subject, and a file by its
 * id here. Each table is cut to a size that keeps the page small enough to mail. */
#ifndef BOUGH_REPORT_PAGE_PROFILE_DATA_H
#define BOUGH_REPORT_PAGE_PROFILE_DATA_H

#include "analysis/profile/profile.h"
#include "report/page/collector.h"
#include "report/sources.h"

struct profile_data {
    const struct cost_profile *profile;
    struct sources sources;
    struct interner paths;
    json_t *files; /* By id: {"path": text, "problem": text, "lines": {number: text}}. */
    size_t source_bytes;
};

struct profile_data profile_data_begin(const struct cost_profile *profile);
/* Unknown if there is no path. */
struct cell cell_file(struct profile_data *data, const char *path);
/* Puts a line of the file that `site` was compiled from into the page, among its neighbours. */
void include_source(struct profile_data *data, const char *path, uint32_t line, uint32_t site);
/* Adds the functions, calls, tree, lines and files to `page`, and with `has_code` the machine code.
 * It ends the data. */
void profile_data_finish(struct profile_data *data, bool has_code, json_t *page);

/* What the subject's filters are, as options; or null. */
json_t *describe_filter(const struct subject *subject);

#endif
