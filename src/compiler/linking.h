/* Adding the runtime to a link. */
#ifndef BOUGH_COMPILER_LINKING_H
#define BOUGH_COMPILER_LINKING_H

#include "compiler/jobs.h"

/* Whether a job links a program or a shared library. */
bool makes_image(const word_list *job);

/* Extends clang's `command`, of which `link` is the last job. For another target than the host's,
 * the runtime is first compiled from its sources. */
bool add_runtime(word_list *command, const word_list *link, const char *target,
                 struct workshop *workshop, struct bough_error *error);

#endif
