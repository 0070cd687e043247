/* A branch whose two ways meet again, after at most one block each that can be speculated. */
#ifndef BOUGH_COMPILER_OPTIMIZER_HAMMOCK_H
#define BOUGH_COMPILER_OPTIMIZER_HAMMOCK_H

#include "compiler/optimizer/speculation.h"

struct hammock {
    LLVMValueRef branch;
    LLVMBasicBlockRef join;
    LLVMBasicBlockRef from[2]; /* By way: its side, or the branch's own block if it has none. */
    int work;
};

/* Takes a conditional branch. */
bool find_hammock(LLVMValueRef branch, struct hammock *hammock);
/* What waiting_cycles gives for its phis. */
double hammock_wait(const struct hammock *hammock);
/* Its sides must be private. The C API cannot take an entry from a phi. So the branch is only made
 * idle, with empty sides and the same values on both, for LLVM to remove. */
void flatten_hammock(struct speculator *speculator, const struct hammock *hammock);

/* Where a side that can be speculated jumps to, or NULL. */
LLVMBasicBlockRef end_of_side(LLVMBasicBlockRef side);
/* The selects that would make two ways into a block alike. */
int merging_work(LLVMBasicBlockRef join, LLVMBasicBlockRef first, LLVMBasicBlockRef second);
/* Adds them. `chosen` is where the branch's way 0 enters from. */
void merge_ways(const struct speculator *speculator, LLVMValueRef branch, LLVMBasicBlockRef join,
                LLVMBasicBlockRef chosen, LLVMBasicBlockRef other);
void go_always(LLVMValueRef branch, unsigned way);

#endif
