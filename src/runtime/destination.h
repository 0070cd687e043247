/* Where this process's trace goes. A failure is reported once, and the program runs on. */
#ifndef BOUGH_RUNTIME_DESTINATION_H
#define BOUGH_RUNTIME_DESTINATION_H

#include <stdbool.h>
#include <stddef.h>

/* Reads the environment and the working directory, before the program can change them. */
void destination_configure(void);
bool destination_wants_minimal_trace(void);

/* Opens it if need be. */
void destination_write(const void *bytes, size_t size);
/* Any later write begins another trace, under a numbered name. */
void destination_close(void);

#endif
