/* Runs builds and workloads, each in a process group of its own, so that all of one can be ended.
 */
#ifndef BOUGH_TUNE_JOBS_H
#define BOUGH_TUNE_JOBS_H

#include "base/error.h"

struct job {
    const char *program; /* A path. */
    char *const *words;
    const char *folder;
    const char *input, *output, *log; /* Files for the three streams. The last two may be one. */
    unsigned patience;                /* Seconds, or 0 for no limit. */
};

struct job_result {
    int wait_status;
    double seconds;
};

/* From here on, a signal that would end bough ends the job at hand, and makes every job fail. */
void jobs_catch_signals(void);
/* That signal, or 0. */
int jobs_interruption(void);

/* Fails only if the job could not start, or bough was interrupted. */
bool run_job(const struct job *job, struct job_result *result, struct bough_error *error);

#endif
