/* A trace's file, or its member of an archive, open at its first unpacked byte. */
#ifndef BOUGH_FORMATS_OPENED_FILE_H
#define BOUGH_FORMATS_OPENED_FILE_H

#include "formats/input.h"

struct opened_file {
    int fd;
    char *path;    /* The archive's, for a member; NULL for standard input. */
    char *member;  /* NULL if the trace is not in an archive. */
    char *name;    /* For messages. */
    int64_t start; /* Where it starts in the file; -1 if it cannot be read again. */
    struct input input;
};

/* `path` may be "-", or ARCHIVE/MEMBER. Close the file whether or not this succeeds. */
bool file_open(struct opened_file *file, const char *path, struct bough_error *error);
void file_close(struct opened_file *file);

/* Goes back to the start, of `member` if that is now set. */
bool file_rewind(struct opened_file *file, struct bough_error *error);
/* Moves the rest of the file, unpacked, into a scratch file, which takes its place. */
bool file_spool(struct opened_file *file, struct bough_error *error);

/* The file that holds what a path names: itself, or the archive that it leads into. Free it. */
char *holding_file(const char *path);

#endif
