/* Everything that bough says on standard error. */
#ifndef BOUGH_CLI_MESSAGES_H
#define BOUGH_CLI_MESSAGES_H

#include <bough/error.h>
#include <stdint.h>

/* Prints "bough: " and one line, with any control characters spelled out. */
void print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints the error and returns EXIT_BAD_INPUT. */
int print_error(const struct bough_error *error);
/* Flushes standard output and returns the exit status, having said so if a write failed. */
int finish_output(void);

/* Shows how many conditional branches are done, on a terminal, once work has taken a second.
 * `total` is 0 if unknown. Cheap enough to call for every batch, from one thread at a time.
 * Reaching the total, a message and finish_table each clear the line. */
void progress_show(uint64_t done, uint64_t total);
void progress_clear(void);

#endif
