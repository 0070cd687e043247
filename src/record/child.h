/* The program that the recorder starts, and the signals that are meant for it. One at a time, and
 * between front_split and front_release. */
#ifndef BOUGH_RECORD_CHILD_H
#define BOUGH_RECORD_CHILD_H

#include "record/channel_host.h"

#include <sys/types.h>

struct child {
    pid_t pid;
    bool has_ended, is_awaited; /* The second holds until its orphans have ended too. */
    int wait_status;
    bool adopts_orphans; /* Set before the start. */
    bool is_stopped, was_stopped_for_front;
};

/* News of it or for it rings the channel's doorbell from now on. */
bool child_start(struct child *child, const struct channel_host *host, uint32_t ring,
                 const char *path, char *const *command, struct bough_error *error);
/* Passes on the signals that have come, and has the front stop and continue with the program.
 * Returns whether it has ended, and so has every orphan that was adopted. */
bool child_poll(struct child *child, struct job *job);
/* For what a stopped front cannot tell: that it has been stopped, or that the program has gone on.
 */
void child_follow_front(struct child *child);

/* So that a pipe on a standard stream sees its end when the program closes it. */
void give_up_stream(int fd);

#endif
