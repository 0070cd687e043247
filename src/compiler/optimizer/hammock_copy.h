/* Copies a hammock, with sides that no other branch shares. */
#ifndef BOUGH_COMPILER_OPTIMIZER_HAMMOCK_COPY_H
#define BOUGH_COMPILER_OPTIMIZER_HAMMOCK_COPY_H

#include "compiler/optimizer/hammock.h"

/* Takes a hammock's branch that is alone in its block. Nothing leads to the copy yet. */
struct hammock copy_hammock(LLVMBuilderRef builder, LLVMValueRef branch);

#endif
