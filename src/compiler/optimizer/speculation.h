/* Runs a block's work whether or not its branch leads there. A load or store that was not to
 * happen goes to a slot of the function's own, so no address of the program's is touched that would
 * not have been: nothing can fault, and no other thread can tell. */
#ifndef BOUGH_COMPILER_OPTIMIZER_SPECULATION_H
#define BOUGH_COMPILER_OPTIMIZER_SPECULATION_H

#include "compiler/ir/ir.h"

enum { CANNOT_SPECULATE = -1 };

/* Whether a branch's successor has no other way in, and no phis. */
bool is_private_side(LLVMBasicBlockRef side);
/* The operations that it would take, or CANNOT_SPECULATE. */
int speculation_work(LLVMBasicBlockRef side);

/* For one function. Begin with only the builder. */
struct speculator {
    LLVMBuilderRef builder;
    LLVMValueRef scratch;
};

/* Moves the work of a private successor, 0 or 1, to before the branch. */
void speculate(struct speculator *speculator, LLVMValueRef branch, unsigned way);
/* Before the branch, a value that is `chosen` if it goes this way, and never a branch again. */
LLVMValueRef select_by(const struct speculator *speculator, LLVMValueRef branch, unsigned way,
                       LLVMValueRef chosen, LLVMValueRef other);

#endif
