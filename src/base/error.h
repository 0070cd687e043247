#ifndef BOUGH_BASE_ERROR_H
#define BOUGH_BASE_ERROR_H

#include <bough/error.h>
#include <stdbool.h>

/* The released structure cannot grow, so the kind is kept in its last byte, past the text. */
enum { ERROR_KIND_PLACE = sizeof(struct bough_error) - 1 };

/* Leaves errno as it was. */
void error_set(struct bough_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the message and is false, for `return fail(error, "%s: ...", path);`. */
#define fail(...) (error_set(__VA_ARGS__), false)

/* Gives an error that is set its kind, which is otherwise BOUGH_ERROR_OTHER. It is false. */
static inline bool error_classify(struct bough_error *error, enum bough_error_kind kind)
{
    error->message[ERROR_KIND_PLACE] = (char)kind;
    return false;
}

#define fail_as(kind, error, ...) (error_set(error, __VA_ARGS__), error_classify(error, kind))
/* For a failed system call, by errno. */
#define fail_in_system(error, ...)                                                                 \
    fail_as(errno == ENOENT ? BOUGH_ERROR_NOT_FOUND : BOUGH_ERROR_SYSTEM, error, __VA_ARGS__)

#endif
