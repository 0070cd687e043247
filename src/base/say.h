#ifndef BOUGH_BASE_SAY_H
#define BOUGH_BASE_SAY_H

#include <stdarg.h>

/* Prints "bough: " and one line on standard error, with any control characters spelled out. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void say_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

#endif
