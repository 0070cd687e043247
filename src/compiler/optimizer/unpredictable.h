/* Tells LLVM which branches no processor predicts, which counts alone cannot. */
#ifndef BOUGH_COMPILER_OPTIMIZER_UNPREDICTABLE_H
#define BOUGH_COMPILER_OPTIMIZER_UNPREDICTABLE_H

#include "compiler/optimizer/guide.h"

/* Marks the branches and selects that the default model often missed. A marked select stays a
 * conditional move, where the code generator might have made a branch of it. Branches also get
 * their miss rates, until drop_miss_rates. */
void mark_unpredictable(const struct guide *guide, struct guided_function *guided);
void drop_miss_rates(LLVMModuleRef module);

bool is_random_rate(double miss_rate);
/* Whether a terminator is a conditional branch that is so marked. */
bool is_unpredictable(LLVMValueRef terminator);

/* These take a conditional branch. Way 0 is for a true condition. */
double miss_rate(LLVMValueRef branch);
double way_share(LLVMValueRef branch, unsigned way);
/* Marks it, and sets both. */
void set_odds(LLVMValueRef branch, double true_share, double miss_rate);
void forget_misses(LLVMValueRef branch);

#endif
