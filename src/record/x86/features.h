/* What cpuid tells the program: this processor's answers, or those of a made-up one that is the
 * same on every machine. */
#ifndef BOUGH_RECORD_X86_FEATURES_H
#define BOUGH_RECORD_X86_FEATURES_H

#include "base/error.h"
#include "engine/protocol.h"

#define FEATURE_LEVELS "x86-64, x86-64-v2, x86-64-v3 or x86-64-v4"

/* From 1 to 4; or 0 if it names none. */
int feature_level_named(const char *name);
/* Fails if this processor lacks one of the level's features. */
bool fix_features(struct fixed_cpu *cpu, int level, struct bough_error *error);
/* The names of those that a level has, or this processor for level 0, with spaces between. Free it.
 */
char *feature_names(int level);

#endif
