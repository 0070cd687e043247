/* Tells LLVM which branches no processor predicts, which counts alone cannot. */
#ifndef BOUGH_COMPILER_OPTIMIZER_UNPREDICTABLE_H
#define BOUGH_COMPILER_OPTIMIZER_UNPREDICTABLE_H

#include "compiler/optimizer/guide.h"

/* Marks the branches and selects that the default model often missed. A marked select stays a
 * conditional move, where the code generator might have made a branch of it. */
void mark_unpredictable(const struct guide *guide, struct guided_function *guided);
/* Whether a terminator is so marked, and only chooses between values. */
bool may_become_select(LLVMValueRef terminator);
/* Has LLVM make conditional moves of those that it can. */
void convert_to_selects(const struct guide *guide);

#endif
