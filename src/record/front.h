/* The process that was started as bough stands in for the program: it takes the signals that are
 * sent to the job, and stops and ends when the program does. It is the program's parent. The
 * recording is made by another of its children, which has to run on while the job is stopped, since
 * the program's descendants may. */
#ifndef BOUGH_RECORD_FRONT_H
#define BOUGH_RECORD_FRONT_H

#include "base/error.h"

#include <signal.h>
#include <stdint.h>

/* Returns only in the child, or on failure. The child gets SIGCHLD when the front has news, and has
 * all other signals blocked until front_release. */
bool front_split(bool adopts_orphans, struct bough_error *error);
/* As fork, but the new process is a child of the front. */
pid_t front_fork(void);
/* Those of the front's children that have ended, and of theirs. */
uint64_t front_page_faults(void);
pid_t front_pid(void);
/* For the program's process, before its exec. */
void front_restore_signals(void);
/* From here on bough is an ordinary job, which signals stop and end. */
void front_release(void);

/* A signal that reached the front; or as SIGCHLD, what waitid has told it of a child. */
struct front_signal {
    siginfo_t info;
    bool reached_group; /* As Ctrl-C does. Otherwise it was sent to the front alone. */
    int wait_status;    /* For a child that has ended. */
};

bool front_next_signal(struct front_signal *signal);
void front_stop(int number);
void front_continue(void);
/* SIGSTOP cannot be caught, so this has to be asked from time to time. */
bool front_was_stopped_from_outside(void);

/* Returns the exit status, or dies of the signal, that a wait status holds. */
int end_as(int wait_status);

#endif
