/* Small things that LLVM's C API makes long. */
#ifndef BOUGH_COMPILER_IR_IR_H
#define BOUGH_COMPILER_IR_IR_H

#include "base/interner.h"

#include <llvm-c/Core.h>

typedef ARRAY(LLVMValueRef) value_list;

// NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument.
#define FOR_EACH_FUNCTION(name, module)                                                            \
    for (LLVMValueRef name = LLVMGetFirstFunction(module); name; name = LLVMGetNextFunction(name))
#define FOR_EACH_BLOCK(name, function)                                                             \
    for (LLVMBasicBlockRef name = LLVMGetFirstBasicBlock(function); name;                          \
         name = LLVMGetNextBasicBlock(name))
#define FOR_EACH_INSTRUCTION(name, block)                                                          \
    for (LLVMValueRef name = LLVMGetFirstInstruction(block); name;                                 \
         name = LLVMGetNextInstruction(name))
// NOLINTEND(bugprone-macro-parentheses)

/* An interner whose keys are pointers. */
static inline uint32_t intern_pointer(struct interner *interner, const void *pointer)
{
    return intern(interner, &pointer, sizeof pointer, NULL);
}

static inline uint32_t find_pointer(const struct interner *interner, const void *pointer)
{
    return interner_find(interner, &pointer, sizeof pointer);
}

const char *name_of(LLVMValueRef value);
/* The base name of the module's source file. */
const char *source_name(LLVMModuleRef module);
LLVMContextRef context_of(LLVMValueRef value);
LLVMValueRef constant_32(LLVMContextRef context, uint32_t number);

/* Whether code for it is generated from this module. */
bool has_body(LLVMValueRef function);
bool has_attribute(LLVMValueRef function, const char *name);
void add_attribute(LLVMValueRef function, const char *name);
void remove_attribute(LLVMValueRef function, const char *name);
/* On a call or an invoke, or on the function that it calls. */
bool call_has_attribute(LLVMValueRef call, const char *name);
unsigned attribute_kind(const char *name);

/* A call or an invoke. */
bool is_call(LLVMValueRef instruction);
/* NULL if the call is indirect. */
LLVMValueRef direct_callee(LLVMValueRef call);
bool is_must_tail_call(LLVMValueRef instruction);
/* Phis and debug intrinsics do not count as instructions. */
bool takes_slot(LLVMValueRef instruction);
uint32_t function_size(LLVMValueRef function);
/* A select that stands for a branch: of one value, and no mere `and` or `or`. */
bool is_conditional_move(LLVMValueRef instruction);
/* After the phis and any landing pad. */
LLVMValueRef first_insertion_point(LLVMBasicBlockRef block);
/* A phi's entry for a block that leads to it. */
unsigned incoming_index(LLVMValueRef phi, LLVMBasicBlockRef block);
LLVMValueRef incoming(LLVMValueRef phi, LLVMBasicBlockRef block);
/* Returns a new block, as yet without a terminator, that has taken over the ways in and all that
 * came before the instruction. */
LLVMBasicBlockRef split_block_before(LLVMValueRef instruction);

/* Metadata that is a list of integers, after an optional string. */
void set_numbers(LLVMValueRef instruction, const char *kind, const char *heading,
                 const uint32_t *numbers, size_t count);
/* Fills up to `count` numbers of such a list without a string. False if there is none. */
bool get_numbers(LLVMValueRef instruction, const char *kind, uint32_t *numbers, size_t count);
void clear_metadata(LLVMValueRef instruction, const char *kind);
unsigned metadata_kind(LLVMContextRef context, const char *kind);
/* NULL if it has no such operand. */
LLVMValueRef metadata_operand(LLVMValueRef node, unsigned index);

#endif
