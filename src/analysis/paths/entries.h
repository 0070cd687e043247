/* Which fragments make up which function. Symbols help, but are not needed. */
#ifndef BOUGH_ANALYSIS_PATHS_ENTRIES_H
#define BOUGH_ANALYSIS_PATHS_ENTRIES_H

#include "analysis/paths/fragments.h"

/* Tells jumps within a function from tail calls and from unwinding. Sets `unwinds`, and `entry` in
 * the fragments that are known to begin a function. Returns, by fragment, a landing place that
 * belongs with it, chained through that place's own element; NO_FRAGMENT ends a chain. Free it. */
uint32_t *find_entries(struct fragments *fragments);

/* Sets `entry` in all other fragments, once they are linked. Code that two functions jump to
 * becomes a function of its own. */
void assign_functions(struct fragments *fragments, const uint32_t *landings);

#endif
