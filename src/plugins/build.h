/* Building and loading users' own code: C files, contest entries and shared objects. */
#ifndef BOUGH_PLUGINS_BUILD_H
#define BOUGH_PLUGINS_BUILD_H

#include "base/files.h"

struct setting {
    char *key, *value;
};

/* A name with settings. A zeroed spec is empty. Its strings point into `text`. */
struct spec {
    char *text, *name;
    ARRAY(struct setting) settings;
};

/* Whether a predictor's name is meant as a path. */
bool names_plugin(const char *name);

struct built_plugin {
    file_image object;  /* The bytes of a shared object. */
    bool reads_targets; /* As far as its source shows. */
};

/* Compiles a plug-in, with the settings as macros. */
bool plugin_build(const struct spec *spec, struct built_plugin *plugin, struct bough_error *error);
/* The same, for one that was written for another simulator. */
bool entry_build(const struct spec *spec, struct built_plugin *plugin, struct bough_error *error);

/* Compiles a C file of analysis routines, all of whose functions are exported. */
bool routines_build(const char *path, file_image *object, struct bough_error *error);
/* Returns a dlopen handle, with globals of its own, or NULL. */
void *plugin_load_copy(const file_image *object, struct bough_error *error);

/* The headers and adapters that are built into bough, so that it needs no installed copy. The list
 * is generated from src/plugins/kit/ and include/, and ends with a NULL name. */
struct kit_file {
    const char *name;
    const unsigned char *bytes;
    size_t size;
};

extern const struct kit_file plugin_kit[];

#endif
