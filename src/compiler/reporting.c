#include "compiler/reporting.h"

#include <llvm-c/Transforms/PassBuilder.h>

#define BUFFER_NAME "__bough_buffer"

static LLVMValueRef load_buffer(LLVMModuleRef module, LLVMBuilderRef builder)
{
    LLVMTypeRef pointer = LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0);
    LLVMValueRef buffer = LLVMAddGlobal(module, pointer, BUFFER_NAME);
    LLVMSetThreadLocalMode(buffer, LLVMInitialExecTLSModel);
    LLVMSetVisibility(buffer, LLVMHiddenVisibility);
    LLVMValueRef load = LLVMBuildLoad2(builder, pointer, buffer, "");
    LLVMSetVolatile(load, true);
    return load;
}

/* As the runtime's reserve_word. */
static LLVMValueRef reserve_word(LLVMBuilderRef builder, LLVMTypeRef wide, LLVMValueRef buffer)
{
    static const char code[] = "xaddq $0, ($1)", constraints[] = "=r,r,0,~{flags},~{memory}";
    LLVMTypeRef type = LLVMFunctionType(wide, (LLVMTypeRef[]){LLVMTypeOf(buffer), wide}, 2, false);
    LLVMValueRef add = LLVMGetInlineAsm(type, code, strlen(code), constraints, strlen(constraints),
                                        true, false, LLVMInlineAsmDialectATT, false);
    return LLVMBuildCall2(builder, type, add,
                          (LLVMValueRef[]){buffer, LLVMConstInt(wide, 1, false)}, 2, "");
}

/* Goes on in a new block if the condition holds, as it nearly always will. */
static void require(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(condition));
    LLVMBasicBlockRef next = LLVMInsertBasicBlockInContext(context, otherwise, "");
    LLVMValueRef weights[] = {
        LLVMMDStringInContext(context, "branch_weights", strlen("branch_weights")),
        constant_32(context, BUFFER_WORDS), constant_32(context, 1)};
    LLVMSetMetadata(LLVMBuildCondBr(builder, condition, next, otherwise),
                    LLVMGetMDKindIDInContext(context, "prof", strlen("prof")),
                    LLVMMDNodeInContext(context, weights, COUNT_OF(weights)));
    LLVMPositionBuilderAtEnd(builder, next);
}

LLVMValueRef define_quick_report(LLVMModuleRef module, LLVMValueRef report_path)
{
    if (strncmp(LLVMGetTarget(module), "x86_64", strlen("x86_64")) != 0 ||
        strstr(LLVMGetTarget(module), "x32"))
        return NULL;
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef narrow = LLVMInt32TypeInContext(context), wide = LLVMInt64TypeInContext(context);
    LLVMValueRef function =
        LLVMAddFunction(module, "__bough_report", LLVMGlobalGetValueType(report_path));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(function, "alwaysinline");
    add_attribute(function, "nounwind");
    add_attribute(function, "noprofile");
    LLVMValueRef unit = LLVMGetParam(function, 0), word = LLVMGetParam(function, 1);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMBasicBlockRef slow = LLVMAppendBasicBlockInContext(context, function, "");

    LLVMValueRef first_word = LLVMBuildLoad2(builder, narrow, unit, "");
    require(builder, LLVMBuildIsNotNull(builder, first_word, ""), slow);
    LLVMValueRef buffer = load_buffer(module, builder), place = reserve_word(builder, wide, buffer);
    require(builder,
            LLVMBuildICmp(builder, LLVMIntULT, place, LLVMConstInt(wide, BUFFER_WORDS, false), ""),
            slow);
    LLVMValueRef skipped =
        LLVMConstInt(wide, offsetof(struct buffer, words) / sizeof(uint32_t), false);
    LLVMValueRef words = LLVMBuildGEP2(builder, narrow, buffer, &skipped, 1, "");
    LLVMSetVolatile(LLVMBuildStore(builder, LLVMBuildAdd(builder, first_word, word, ""),
                                   LLVMBuildGEP2(builder, narrow, words, &place, 1, "")),
                    true);
    LLVMBuildRetVoid(builder);

    LLVMPositionBuilderAtEnd(builder, slow);
    call_runtime(builder, report_path, (LLVMValueRef[]){unit, word}, 2);
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    return function;
}

void inline_quick_reports(LLVMModuleRef module)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    if (LLVMRunPasses(module, "always-inline", NULL, options))
        abort(); /* Only a misspelt pass fails. */
    LLVMDisposePassBuilderOptions(options);
    /* With no use, the object file would name it without saying that it is thread-local. */
    LLVMValueRef buffer = LLVMGetNamedGlobal(module, BUFFER_NAME);
    if (!LLVMGetFirstUse(buffer))
        LLVMDeleteGlobal(buffer);
}
