/* An output file that takes its name only when it is worth having. Until then it has a temporary
 * name beside it. Standard output ("-"), pipes and devices are written directly. */
#ifndef BOUGH_BASE_OUTPUT_H
#define BOUGH_BASE_OUTPUT_H

#include "base/error.h"

#include <stddef.h>

struct output {
    int fd;
    char *path;        /* As the user gave it, for messages. */
    char *destination; /* The path with its links followed. */
    char *temporary;   /* NULL once published, or if written directly. */
};

bool output_open(struct output *output, const char *path, struct bough_error *error);
bool output_write(struct output *output, const void *bytes, size_t size, struct bough_error *error);
/* Renames the file into place. It stays open. */
bool output_publish(struct output *output, struct bough_error *error);
/* Closes the file, and removes it unless it was published. */
void output_close(struct output *output);

/* Whether writing one would lose the other. Either may be "-". */
bool would_replace(const char *output_path, const char *input_path);

#endif
