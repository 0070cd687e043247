#ifndef BOUGH_COMPILER_SAY_H
#define BOUGH_COMPILER_SAY_H

/* Prints "bough: " and one line on standard error, with any control characters spelled out. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
