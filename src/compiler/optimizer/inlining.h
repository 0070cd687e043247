/* Inlines the calls across which branches predict each other. */
#ifndef BOUGH_COMPILER_OPTIMIZER_INLINING_H
#define BOUGH_COMPILER_OPTIMIZER_INLINING_H

#include "compiler/optimizer/guide.h"

/* Takes only calls that save `price` mispredictions for each instruction. Returns the instructions
 * added, which are within `budget`. The callers get new shapes. */
uint64_t inline_correlated_calls(struct guide *guide, double price, double budget);

#endif
