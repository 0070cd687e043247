/* Labelling. A label is the metadata `!branch_unique_num !{i32 N}`. Below FIRST_AUTOMATIC_NUMBER, N
 * is the branch's number; from there on the runtime adds the file's base to it. */
#ifndef BOUGH_COMPILER_LABEL_H
#define BOUGH_COMPILER_LABEL_H

#include "compiler/ir/ir.h"
#include "compiler/settings/settings.h"

/* Labels the chosen branches that have no label yet. */
void label_module(LLVMModuleRef module, const struct settings *settings);
/* Whether that has been done, even if it chose nothing. */
bool is_labelled(LLVMModuleRef module);
/* UNIT_NONE if it has none. */
uint32_t label_of(LLVMValueRef instruction);

/* Whether the settings choose a function as a whole. */
bool is_chosen_function(LLVMValueRef function, const struct settings *settings);

#endif
