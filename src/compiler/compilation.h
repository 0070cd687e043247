/* One of clang's jobs that makes code, run with bough's passes between its optimiser and its back
 * end. Its messages and side outputs are those that clang alone would give. */
#ifndef BOUGH_COMPILER_COMPILATION_H
#define BOUGH_COMPILER_COMPILATION_H

#include "compiler/jobs.h"

bool job_makes_code(const word_list *job);
/* Sets *status as job_run does. */
bool compile_job(struct workshop *workshop, const struct settings *settings, const word_list *job,
                 int *status, struct bough_error *error);

#endif
