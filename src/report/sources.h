/* Source files, read for display. A file that may not be the one that was compiled is not shown. */
#ifndef BOUGH_REPORT_SOURCES_H
#define BOUGH_REPORT_SOURCES_H

#include "analysis/subject.h"
#include "base/interner.h"

struct source_file {
    const char *problem; /* Why there are no lines, as in "app.c is not there"; or NULL. */
    char *text;
    ARRAY(const char *) lines; /* Without their ends; line 1 first. */
};

/* Set `subject`, and zero the rest. */
struct sources {
    const struct subject *subject;
    /* For output that may be passed on: a trace can name any file, so read only those that the
     * program on this machine names too. */
    bool only_vouched;
    struct interner paths;
    ARRAY(struct source_file *) files;
};

/* The file at `path`, as compiled into the module of `site`: from a mapped folder, its own place or
 * debuginfod. It lasts as long as the sources. */
const struct source_file *sources_get(struct sources *sources, const char *path, uint32_t site);
/* One line without its indentation, or in parentheses why not. Free it. */
char *sources_quote(struct sources *sources, const char *path, uint32_t line, uint32_t site);
void sources_free(struct sources *sources);

#endif
