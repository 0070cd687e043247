/* The program that the recorder starts, and the signals that are meant for it. One at a time. */
#ifndef BOUGH_RECORD_CHILD_H
#define BOUGH_RECORD_CHILD_H

#include "record/channel_host.h"

#include <sys/types.h>

/* Searches PATH as execvp does. Returns NULL and sets errno if there is no such program. */
char *find_program(const char *name);

/* Returns the pid, or -1. Signals ring the channel's doorbell from now until child_release. */
pid_t child_start(const struct channel_host *host, uint32_t ring, const char *path,
                  char *const *command, struct bough_error *error);
/* Passes on the signals that have come, and returns whether the child has ended. */
bool child_poll(pid_t child, int *wait_status);
void child_release(void);

/* So that a pipe on a standard stream sees its end when the program closes it. */
void give_up_stream(int fd);

#endif
