/* Puts a branchless copy beside a hammock, and chooses between them by the rule of steadiness.h. */
#ifndef BOUGH_COMPILER_OPTIMIZER_BOTH_FORMS_H
#define BOUGH_COMPILER_OPTIMIZER_BOTH_FORMS_H

#include "compiler/optimizer/hammock.h"

/* The branch must begin a hammock. The rule's state is the call's own, so threads share nothing. It
 * is left in stack slots. */
void keep_both_forms(struct speculator *speculator, LLVMValueRef branch, double steady_share);

#endif
