/* Counts, as LLVM's metadata. */
#ifndef BOUGH_COMPILER_OPTIMIZER_WEIGHTS_H
#define BOUGH_COMPILER_OPTIMIZER_WEIGHTS_H

#include "compiler/ir/shape.h"
#include "graph/copy_graph.h"

/* `terminator` is that of the shape's `block`, or a copy of it. Does nothing, and is false, if no
 * way was counted. */
bool set_branch_weights(LLVMValueRef terminator, const struct shape *shape, uint32_t block,
                        const struct copy_way *ways);
/* Keeps a count that clang's own profile gave. */
void set_entry_count(LLVMValueRef function, uint64_t count);

#endif
