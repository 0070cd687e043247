/* A profile on disk; docs/optimizing.md gives the format. */
#ifndef BOUGH_ANALYSIS_CORRELATION_PROFILE_FILE_H
#define BOUGH_ANALYSIS_CORRELATION_PROFILE_FILE_H

#include "analysis/correlation/profile.h"
#include "base/output.h"

/* Whether a regular file begins as a profile does. */
bool is_profile_file(const char *path);
/* Free the profile whether or not this succeeds. */
bool profile_read(struct profile *profile, const char *path, struct bough_error *error);
/* Keeps only the rows of functions with these names, which is much quicker. */
bool profile_read_some(struct profile *profile, const char *path, const struct interner *names,
                       struct bough_error *error);
/* Writes the training counts, and publishes the file. */
bool profile_write(const struct profile *profile, struct output *output, struct bough_error *error);

#endif
