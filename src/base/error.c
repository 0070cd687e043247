#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct bough_error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, ERROR_KIND_PLACE, format, arguments);
    va_end(arguments);
    error_classify(error, BOUGH_ERROR_OTHER);
    errno = cause;
}

enum bough_error_kind bough_error_kind(const struct bough_error *error)
{
    return (enum bough_error_kind)error->message[ERROR_KIND_PLACE];
}
