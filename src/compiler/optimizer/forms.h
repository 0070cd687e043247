/* Prices a decision, in the default core's cycles, with a branch and without. */
#ifndef BOUGH_COMPILER_OPTIMIZER_FORMS_H
#define BOUGH_COMPILER_OPTIMIZER_FORMS_H

#include "compiler/optimizer/guide.h"
#include "compiler/optimizer/hammock.h"

enum form {
    FORM_AS_IT_IS,
    FORM_UNMARKED, /* It is random, but its misses cost less than the wait that its mark invites. */
    FORM_BRANCH,
    FORM_BRANCHLESS,
    FORM_BOTH,
};

/* Of any terminator. The hammock is filled unless the answer is to leave it. */
enum form branch_form(const struct guide *guide, LLVMValueRef terminator, struct hammock *hammock);
/* Of selects in one block that share a condition. */
enum form select_form(const struct guide *guide, const value_list *selects);

/* Whether so many misses for each execution are worth so many more operations. */
bool misses_pay_for(const struct guide *guide, double saved_misses, int work);

#endif
