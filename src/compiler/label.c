#include "compiler/label.h"

#include "compiler/lines.h"
#include "runtime/protocol.h"
#include "symbols/names.h"
#include "symbols/symbolizer.h"

#include <fnmatch.h>

#define LABEL "branch_unique_num"
#define LABELLED "bough.labelled"

enum { LARGEST_LABEL = 1 << 26 };

uint32_t label_of(LLVMValueRef instruction)
{
    uint32_t label;
    return get_numbers(instruction, LABEL, &label, 1) && label < LARGEST_LABEL ? label : UNIT_NONE;
}

bool is_labelled(LLVMModuleRef module)
{
    return LLVMGetNamedMetadata(module, LABELLED, strlen(LABELLED));
}

/* A glob names the end of a path, from some slash on. */
static bool path_matches(const char *glob, const char *path)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/'), tail = tail ? tail + 1 : NULL)
        if (fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

static bool any_path_matches(const word_list *globs, const char *path)
{
    for (size_t i = 0; i < globs->count; i++)
        if (path_matches(globs->items[i], path))
            return true;
    return false;
}

static bool any_name_matches(const word_list *globs, const char *name)
{
    for (size_t i = 0; i < globs->count; i++)
        if (symbol_matches(globs->items[i], name))
            return true;
    return false;
}

bool is_chosen_function(LLVMValueRef function, const struct settings *settings)
{
    struct interner strings = {0};
    size_t length;
    bool is_chosen =
        !settings_choose(settings) ||
        any_name_matches(&settings->functions, demangle(&strings, name_of(function))) ||
        any_path_matches(&settings->files,
                         LLVMGetSourceFileName(LLVMGetGlobalParent(function), &length));
    interner_free(&strings);
    return is_chosen;
}

/* Whether the branch's position chooses it. A function that was inlined still has its name. */
static bool is_chosen_place(LLVMValueRef branch, const struct settings *settings,
                            struct interner *strings, uint32_t *number)
{
    LLVMMetadataRef location = settings_choose(settings) ? location_of(branch) : NULL;
    if (!location)
        return false;
    struct source_place place = place_of(context_of(branch), location, strings);
    bool is_chosen = any_path_matches(&settings->files, place.file) ||
                     any_name_matches(&settings->functions, place.function);
    for (size_t i = 0; i < settings->branches.count; i++) {
        const struct branch_choice *choice = &settings->branches.items[i];
        if (choice->line == place.line && (!choice->column || choice->column == place.column) &&
            path_matches(choice->file, place.file)) {
            is_chosen = true;
            *number = MIN(*number, choice->number);
        }
    }
    return is_chosen;
}

static bool is_branch(LLVMValueRef instruction)
{
    if (!LLVMIsATerminatorInst(instruction) || LLVMIsAInvokeInst(instruction))
        return false;
    for (unsigned i = 1; i < LLVMGetNumSuccessors(instruction); i++)
        if (LLVMGetSuccessor(instruction, i) != LLVMGetSuccessor(instruction, 0))
            return true;
    return false;
}

static uint32_t first_free_label(LLVMModuleRef module)
{
    uint32_t next = FIRST_AUTOMATIC_NUMBER;
    FOR_EACH_FUNCTION (function, module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                next = MAX(next, label_of(instruction) + 1); /* UNIT_NONE wraps to 0. */
    return next;
}

void label_module(LLVMModuleRef module, const struct settings *settings)
{
    uint32_t next = first_free_label(module);
    struct interner strings = {0};
    FOR_EACH_FUNCTION (function, module) {
        bool is_whole = has_body(function) && is_chosen_function(function, settings);
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                uint32_t number = UNIT_NONE;
                if ((is_branch(instruction) ||
                     (settings->selects && is_conditional_move(instruction))) &&
                    label_of(instruction) == UNIT_NONE &&
                    (is_chosen_place(instruction, settings, &strings, &number) || is_whole)) {
                    number = number == UNIT_NONE ? next++ : number;
                    set_numbers(instruction, LABEL, NULL, &number, 1);
                }
            }
        }
    }
    interner_free(&strings);
    LLVMGetOrInsertNamedMetadata(module, LABELLED, strlen(LABELLED));
}
