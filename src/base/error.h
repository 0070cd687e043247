#ifndef BOUGH_BASE_ERROR_H
#define BOUGH_BASE_ERROR_H

#include <bough/error.h>
#include <stdbool.h>

void error_set(struct bough_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the message and is false, for `return fail(error, "%s: ...", path);`. */
#define fail(...) (error_set(__VA_ARGS__), false)

#endif
