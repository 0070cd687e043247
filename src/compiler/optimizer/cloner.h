/* Rebuilds a function from a graph of copies. */
#ifndef BOUGH_COMPILER_OPTIMIZER_CLONER_H
#define BOUGH_COMPILER_OPTIMIZER_CLONER_H

#include "compiler/ir/shape.h"
#include "graph/copy_graph.h"

/* Why the function's blocks cannot be copied, or NULL. */
const char *obstacle_to_cloning(LLVMValueRef function);

/* Values that cross blocks are left in stack slots, for these passes to tidy. */
#define PASSES_AFTER_CLONING "function(mem2reg,adce)"

/* With `weighs`, each copy gets its own weights if it ran. The shape is stale afterwards. */
void clone_blocks(const struct shape *shape, const struct copy_graph *graph, bool weighs);

#endif
