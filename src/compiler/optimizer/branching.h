/* Adds branches: for conditional moves that are predictable and make their loop wait, and beside a
 * branchless form, for decisions that are random only some of the time. This must come last, since
 * LLVM's simplifycfg would undo it. */
#ifndef BOUGH_COMPILER_OPTIMIZER_BRANCHING_H
#define BOUGH_COMPILER_OPTIMIZER_BRANCHING_H

#include "compiler/optimizer/guide.h"

void add_branches(const struct guide *guide);

#endif
