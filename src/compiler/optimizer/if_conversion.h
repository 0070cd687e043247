/* Removes the branches that are marked unpredictable, where their misses cost more cycles than
 * doing the work of both sides. */
#ifndef BOUGH_COMPILER_OPTIMIZER_IF_CONVERSION_H
#define BOUGH_COMPILER_OPTIMIZER_IF_CONVERSION_H

#include "compiler/optimizer/guide.h"

void convert_to_selects(const struct guide *guide);

#endif
