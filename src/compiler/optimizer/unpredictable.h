/* Tells LLVM which branches no processor predicts, which counts alone cannot. */
#ifndef BOUGH_COMPILER_OPTIMIZER_UNPREDICTABLE_H
#define BOUGH_COMPILER_OPTIMIZER_UNPREDICTABLE_H

#include "compiler/optimizer/guide.h"

/* Marks the branches and selects that the default model often missed. A marked select stays a
 * conditional move, where the code generator might have made a branch of it. All that ran
 * often also get their odds, until drop_odds. */
void mark_unpredictable(const struct guide *guide, struct guided_function *guided);
void drop_odds(LLVMModuleRef module);

bool is_random_rate(double miss_rate);
/* Whether a terminator is a conditional branch that is so marked. */
bool is_unpredictable(LLVMValueRef terminator);

struct odds {
    bool is_known;
    double true_share, miss_rate;
    double steady_share, steady_miss_rate; /* In the stints of steadiness.h. */
};

/* Of a conditional branch or a select. */
struct odds odds_of(LLVMValueRef decision);

/* These take a conditional branch. Way 0 is for a true condition. */
double way_share(LLVMValueRef branch, unsigned way);
void set_share(LLVMValueRef branch, double true_share);
/* Marks it, and sets both. */
void set_odds(LLVMValueRef branch, double true_share, double miss_rate);
/* This also takes a select. */
void forget_misses(LLVMValueRef decision);

#endif
