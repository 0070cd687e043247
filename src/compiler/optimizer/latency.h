/* A processor runs on past a branch, but must wait for a conditional move's condition. That costs
 * time where the next condition in a loop waits in turn for what was chosen. */
#ifndef BOUGH_COMPILER_OPTIMIZER_LATENCY_H
#define BOUGH_COMPILER_OPTIMIZER_LATENCY_H

#include "compiler/ir/ir.h"

struct choice {
    LLVMBasicBlockRef block;
    LLVMValueRef condition;
    value_list results, values; /* What is chosen, and what it is chosen from. */
    LLVMBasicBlockRef sides[2]; /* Their loads will need the condition. NULL where there is none. */
};

/* The cycles by which choosing without a branch lengthens each turn of the innermost loop. */
double waiting_cycles(const struct choice *choice);

#endif
