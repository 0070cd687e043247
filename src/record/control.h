/* Steering a recording from another process. The two talk over a socket that has no file, and is
 * named for the trace's device and inode, so any path to the trace will do. */
#ifndef BOUGH_RECORD_CONTROL_H
#define BOUGH_RECORD_CONTROL_H

#include "base/error.h"

#include <stdint.h>

enum control_request { CONTROL_NONE, CONTROL_START, CONTROL_STOP, CONTROL_FINISH };

/* Returns when the request has taken effect. */
bool control_send(const char *trace, enum control_request request, struct bough_error *error);

/* The recorder's end. Zeroed, it is closed. */
struct control {
    bool is_open;
    int listener, client;
    enum control_request request; /* The one that awaits its answer. */
    int64_t deadline;             /* For that. */
    uint32_t switches;            /* The recorder's own copy of the channel's. */
};

/* Also marks the trace as growing, until control_close. Does nothing unless it is a regular file.
 */
void control_open(struct control *control, int trace_fd);
/* Sets `request`, if one has come from this user and none awaits its answer. */
bool control_receive(struct control *control);
/* `refusal` is NULL for success. */
void control_answer(struct control *control, const char *refusal);
/* Leaves a request that awaits its answer as it is. */
void control_close(struct control *control, int trace_fd);

#endif
