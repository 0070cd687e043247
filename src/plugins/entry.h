/* The files of a predictor that was written for another simulator. */
#ifndef BOUGH_PLUGINS_ENTRY_H
#define BOUGH_PLUGINS_ENTRY_H

#include "base/files.h"
#include "plugins/interfaces.h"

struct entry_file {
    char *path; /* Absolute, and where #include would look for it. */
    file_image image;
    char *code;
    bool is_compiled; /* On its own. */
    bool is_of_kit;   /* It is the simulator's, and has a stand-in. */
};

struct entry {
    const struct interface *interface;
    /* What the user named, all that they include with quotes, and the bodies of those headers. */
    ARRAY(struct entry_file) files;
    size_t main; /* The file that the adapter includes. */
    char *code;  /* Of all but the simulator's files. */
};

/* `path` is any of its main files, or their folder. Free the entry whether or not this succeeds. */
bool entry_find(struct entry *entry, const char *path, struct bough_error *error);
void entry_free(struct entry *entry);

bool is_cxx_file(const char *path);

#endif
