/* The one way to write a file. It has no name until it is worth having, so nothing is left behind
 * however the process ends. Descriptors ("-", /dev/fd/N), pipes and devices are written directly.
 * formats/guard.h decides beforehand whether a name may be used. */
#ifndef BOUGH_BASE_OUTPUT_H
#define BOUGH_BASE_OUTPUT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

struct output {
    int fd;
    char *path;        /* As the user gave it, for messages. */
    char *destination; /* From output_destination; NULL if written directly. */
    struct stat old;   /* What had that name at the start; zeroed if nothing did. */
    bool is_published;
    uint64_t size; /* Written so far. */
};

/* The regular file that writing `path` would make or replace, as an absolute path to free, with
 * links followed. NULL if `path` is written directly, or its folder is missing. */
char *output_destination(const char *path);
/* Whether output_open would succeed. It disturbs no pipe. */
bool output_probe(const char *path, struct bough_error *error);

bool output_open(struct output *output, const char *path, struct bough_error *error);
bool output_write(struct output *output, const void *bytes, size_t size, struct bough_error *error);
/* Checks that all has reached the file, and gives it its name, with the mode of the file that it
 * replaces. It fails if another file has taken the name meanwhile, and is then kept beside it. */
bool output_publish(struct output *output, struct bough_error *error);
/* Names a file that is still growing. output_publish then fails if it has lost that name. */
bool output_publish_early(struct output *output, struct bough_error *error);
/* An output that was not published vanishes. */
void output_close(struct output *output);

#endif
