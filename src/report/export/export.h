/* Profiles for compilers and BOLT. One is of one module, and adds up any number of traces. */
#ifndef BOUGH_REPORT_EXPORT_EXPORT_H
#define BOUGH_REPORT_EXPORT_EXPORT_H

#include "analysis/paths/program.h"
#include "report/export/sample_tree.h"

#include <stdio.h>

/* How much of the selected streams a profile describes: in instructions, or without those in
 * branches. */
struct coverage {
    uint64_t mapped, total;
    const char *module; /* The path of the one module that it is about, or NULL. */
};

/* Begin with only the format and the file. */
struct compiler_profile {
    const struct compiler_format *format;
    FILE *out;
    struct coverage coverage;
    char *path, *build_id; /* Of the module, once it is chosen. */

    struct sample_tree tree;
    struct interner contexts; /* These two are llvm-profgen's. */
    struct counted_keys spans;
};

struct compiler_format {
    bool counts_misses, needs_lines;
    /* `symbolizer` is the module's, if it `needs_lines`. */
    bool (*add)(struct compiler_profile *profile, const struct program *program, uint32_t module,
                struct symbolizer *symbolizer, struct bough_error *error);
    void (*write)(struct compiler_profile *profile); /* NULL if `add` does that. */
};

extern const struct compiler_format bolt_format, llvm_sample_format, llvm_profgen_format,
    gcc_afdo_format;

/* Makes its own passes over the trace, and fails if nothing could be mapped. The module is the one
 * that --module names, or else the first trace's busiest that is no shared library. */
bool compiler_profile_add(struct compiler_profile *profile, struct subject *subject,
                          struct bough_error *error);
void compiler_profile_write(struct compiler_profile *profile);
void compiler_profile_free(struct compiler_profile *profile);

/* A format's `add` that fills the tree. */
bool add_line_counts(struct compiler_profile *profile, const struct program *program,
                     uint32_t module, struct symbolizer *symbolizer, struct bough_error *error);

#endif
