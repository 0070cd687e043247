/* One run of the system's compiler, in a scratch folder that holds the kit. No shell is involved.
 */
#ifndef BOUGH_PLUGINS_COMPILATION_H
#define BOUGH_PLUGINS_COMPILATION_H

#include "plugins/build.h"

struct compilation {
    char *folder;
    ARRAY(char *) strings; /* Freed at the end. */
    ARRAY(char *) command;
};

/* Close it whether or not this succeeds. */
bool compilation_open(struct compilation *compilation, struct bough_error *error);
void compilation_close(struct compilation *compilation);

/* The result lasts as long as the compilation. */
char *compilation_text(struct compilation *compilation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Writes a file in the folder, with any folders above it. */
bool compilation_write(struct compilation *compilation, const char *name, const char *prefix,
                       const void *bytes, size_t size, struct bough_error *error);

void add_word(struct compilation *compilation, char *word);
/* Parted by blanks. */
void add_words(struct compilation *compilation, const char *words);
void add_variable(struct compilation *compilation, const char *name, const char *otherwise);
/* Makes a macro of a setting, which the source must mention. */
bool add_macro(struct compilation *compilation, const struct setting *setting, const char *source,
               struct bough_error *error);

/* Runs the command to make a shared object, and gives its bytes. */
bool compilation_run(struct compilation *compilation, const struct spec *spec, file_image *object,
                     struct bough_error *error);

#endif
