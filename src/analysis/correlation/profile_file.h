/* A profile on disk; docs/optimizing.md gives the format. */
#ifndef BOUGH_ANALYSIS_CORRELATION_PROFILE_FILE_H
#define BOUGH_ANALYSIS_CORRELATION_PROFILE_FILE_H

#include "analysis/correlation/profile.h"
#include "base/output.h"

/* Whether a regular file begins as a profile does. */
bool is_profile_file(const char *path);
/* Free the profile whether or not this succeeds. */
bool profile_read(struct profile *profile, const char *path, struct bough_error *error);
/* Writes the training counts, and publishes the file. */
bool profile_write(const struct profile *profile, struct output *output, struct bough_error *error);

#endif
