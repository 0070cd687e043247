/* The commands that clang would run, and running them in a scratch folder of their own. */
#ifndef BOUGH_COMPILER_JOBS_H
#define BOUGH_COMPILER_JOBS_H

#include "base/interner.h"
#include "compiler/settings/settings.h"

struct workshop {
    char *folder;
    struct interner strings; /* Owns the words of plans. */
    bool is_verbose;
};

struct job_list {
    ARRAY(word_list) jobs;
    word_list messages; /* The driver's warnings and errors. */
    word_list banner;   /* Its other lines, which -v shows. */
    const char *target; /* The triple, or NULL. */
    bool has_errors;
};

bool workshop_open(struct workshop *workshop, struct bough_error *error);
/* Removes the folder. If a signal asked the process to end meanwhile, it now does. */
void workshop_close(struct workshop *workshop);
/* The result lasts as long as the workshop. */
const char *workshop_text(struct workshop *workshop, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *workshop_file(struct workshop *workshop, const char *name);

/* Asks clang, with -###, what `command` would do. Its temporary files fall in the folder. */
bool job_list_make(struct job_list *plan, struct workshop *workshop, const word_list *command,
                   struct bough_error *error);
void job_list_free(struct job_list *plan);

/* Sets *status as a shell would. Fails only if the job cannot be started. */
bool job_run(const struct workshop *workshop, const word_list *job, int *status,
             struct bough_error *error);

/* Paths; NULL leaves a stream as it is. */
struct redirection {
    const char *input, *errors;
};

bool job_run_with(const struct workshop *workshop, const word_list *job,
                  const struct redirection *streams, int *status, struct bough_error *error);

/* The place of a word in a job, or 0 if it is not there. */
size_t job_find(const word_list *job, const char *word);
/* The word after that one, or NULL. */
const char *job_value(const word_list *job, const char *word);
/* Appends words, up to a NULL. */
void job_add(word_list *job, ...) __attribute__((sentinel));

#endif
