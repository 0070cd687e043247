/* Profiles in other tools' formats. */
#ifndef BOUGH_REPORT_EXPORT_EXPORT_H
#define BOUGH_REPORT_EXPORT_EXPORT_H

#include "analysis/paths/program.h"

#include <stdio.h>

/* How much of the selected streams a profile describes: in instructions, or without those in
 * branches. */
struct coverage {
    uint64_t mapped, total;
    const char *module; /* The path of the one module that it is about, or NULL. */
};

/* Each makes its own passes over the trace, and fails if nothing could be mapped. */
typedef bool profile_writer(FILE *out, struct subject *subject, struct coverage *coverage,
                            struct bough_error *error);

profile_writer write_bolt_profile, write_sample_profile;

/* The one module that an optimiser is to be told about: the one that --module names, or else the
 * busiest that is no shared library. */
bool choose_module(const struct program *program, uint32_t *module, struct bough_error *error);
/* The instructions that a fragment ran, or its branches if the trace has no instructions. */
uint64_t fragment_weight(const struct program *program, uint32_t id);
uint64_t program_weight(const struct program *program);

#endif
