/* A scratch copy of the current folder. Builds and workloads run there, so that the user's files
 * survive whatever they do, and however bough ends. */
#ifndef BOUGH_TUNE_WORKSPACE_H
#define BOUGH_TUNE_WORKSPACE_H

#include "base/error.h"
#include "base/interner.h"

#include <sys/stat.h>

struct workspace {
    char *source, *scratch;
    char *root;               /* The copy, inside the scratch folder. */
    struct interner paths;    /* Relative to the source, folders before what they hold. */
    ARRAY(struct stat) files; /* By path. */
    uint64_t bytes;
};

/* Close it whether or not this succeeds. */
bool workspace_open(struct workspace *workspace, struct bough_error *error);
void workspace_close(struct workspace *workspace);

/* Makes the copy afresh. Compiled files in it look older than their sources. */
bool workspace_reset(struct workspace *workspace, struct bough_error *error);
/* A digest of the files that were made, changed or removed since, but for `ignored`; 0 if none. */
uint64_t workspace_changes(const struct workspace *workspace, const char *ignored);

/* The text with each mention of the source folder turned into one of the copy. Free it. */
char *workspace_redirect(const struct workspace *workspace, const char *text);

/* Replaces `to`, and makes any folders that it needs. */
bool copy_file(const char *from, const char *to, mode_t mode, struct bough_error *error);
uint64_t digest_file(const char *path);

#endif
