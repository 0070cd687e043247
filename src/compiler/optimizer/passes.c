#include "compiler/optimizer/passes.h"

#include <llvm-c/Transforms/PassBuilder.h>

/* For the passes' costs. Each function's attributes name its processor. */
static LLVMTargetMachineRef open_machine(LLVMModuleRef module)
{
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, NULL))
        return NULL;
    return LLVMCreateTargetMachine(target, LLVMGetTarget(module), "", "", LLVMCodeGenLevelDefault,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}

void run_llvm_passes(LLVMModuleRef module, const char *passes, const value_list *chosen)
{
    if (chosen->count == 0)
        return;
    /* The C API runs passes only on whole modules, but they skip functions marked optnone. */
    value_list shielded = {0};
    FOR_EACH_FUNCTION (function, module) {
        if (has_attribute(function, "optnone"))
            continue;
        add_attribute(function, "optnone");
        *array_push(&shielded) = function;
    }
    for (size_t i = 0; i < chosen->count; i++)
        remove_attribute(chosen->items[i], "optnone");
    LLVMTargetMachineRef machine = open_machine(module);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    if (LLVMRunPasses(module, passes, machine, options))
        abort(); /* Only a misspelt pass fails. */
    LLVMDisposePassBuilderOptions(options);
    if (machine)
        LLVMDisposeTargetMachine(machine);
    /* A pass may have deleted a function, so only those still there are touched. */
    struct interner were_shielded = {0};
    for (size_t i = 0; i < shielded.count; i++)
        intern_pointer(&were_shielded, shielded.items[i]);
    FOR_EACH_FUNCTION (function, module)
        if (find_pointer(&were_shielded, function) != INTERNER_ABSENT)
            remove_attribute(function, "optnone");
    interner_free(&were_shielded);
    free(shielded.items);
}
