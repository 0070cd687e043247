/* How libbough reports failure.
 *
 * A function that can fail takes a struct bough_error, returns false or NULL, and leaves one
 * line in it: what went wrong, where, and what to do. Running out of memory is the exception:
 * it prints a line and ends the process. Sizes read from files are bounded before they are used. */
#ifndef BOUGH_ERROR_H
#define BOUGH_ERROR_H

#define BOUGH_API __attribute__((visibility("default")))

struct bough_error {
    char message[1024];
};

enum bough_error_kind {
    BOUGH_ERROR_OTHER,
    BOUGH_ERROR_NOT_FOUND,      /* There is no such file or folder. */
    BOUGH_ERROR_SYSTEM,         /* Another failure to open, read or write, such as a full disk. */
    BOUGH_ERROR_UNKNOWN_FORMAT, /* The file is not a trace that bough recognises. */
    BOUGH_ERROR_UNSUPPORTED,    /* It is, but of a format or version that cannot be read. */
    BOUGH_ERROR_CUT_SHORT,      /* It ends too soon. BOUGH_OPEN_PARTIAL reads such a native one. */
    BOUGH_ERROR_DAMAGED,
    BOUGH_ERROR_USAGE, /* The caller's mistake, or a trace past the format's limits. */
};

#ifdef __cplusplus
extern "C" {
#endif

/* The kind of an error that libbough has set, or of a copy of all of one. More may be added. */
BOUGH_API enum bough_error_kind bough_error_kind(const struct bough_error *error);

#ifdef __cplusplus
}
#endif

#endif
