#include "compiler/instrument.h"

#include "compiler/label.h"
#include "compiler/reporting.h"

#define UNIT_NAME "__bough_unit"

/* Before the program's constructors, and after those of the sanitizers. */
enum { CONSTRUCTOR_PRIORITY = 2 };

bool is_instrumented(LLVMModuleRef module)
{
    return LLVMGetNamedGlobal(module, UNIT_NAME);
}

static LLVMValueRef declare(LLVMModuleRef module, const char *name, LLVMTypeRef *parameters,
                            unsigned count)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (function)
        return function;
    LLVMTypeRef none = LLVMVoidTypeInContext(LLVMGetModuleContext(module));
    function = LLVMAddFunction(module, name, LLVMFunctionType(none, parameters, count, false));
    LLVMSetVisibility(function, LLVMHiddenVisibility);
    add_attribute(function, "nounwind");
    return function;
}

/* As KEEPS_REGISTERS does. */
static bool keeps_registers(LLVMModuleRef module)
{
    const char *triple = LLVMGetTarget(module);
    return strncmp(triple, "x86_64", 6) == 0 || strncmp(triple, "aarch64", 7) == 0;
}

/* A resolver runs while the program is being relocated, before the runtime can. */
static bool is_resolver(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsAGlobalIFunc(LLVMGetUser(use)))
            return true;
    return false;
}

static bool may_instrument(LLVMValueRef function)
{
    return has_body(function) && strncmp(name_of(function), "_bt_", 4) != 0 &&
           !has_attribute(function, "naked") && !has_attribute(function, "noprofile") &&
           !has_attribute(function, "presplitcoroutine") && !is_resolver(function);
}

/* The optimiser inferred these, and a later pass must not rely on them. */
static void drop_promises(const struct shape *shape)
{
    static const char *const promises[] = {"memory", "nosync", "nofree", "willreturn",
                                           "speculatable"};
    for (size_t i = 0; i < COUNT_OF(promises); i++) {
        unsigned kind = attribute_kind(promises[i]);
        LLVMRemoveEnumAttributeAtIndex(shape->function, LLVMAttributeFunctionIndex, kind);
        for (LLVMUseRef use = LLVMGetFirstUse(shape->function); use; use = LLVMGetNextUse(use))
            if (is_call(LLVMGetUser(use)))
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, kind);
    }
}

static void instrument_function(struct instrumenter *instrumenter, LLVMValueRef function)
{
    const struct settings *settings = instrumenter->settings;
    struct shape shape;
    shape_build(&shape, function);
    uint32_t least_label = UNIT_NONE;
    for (size_t i = 0; i < shape.slots.count; i++)
        if (shape.slots.items[i] && LLVMHasMetadata(shape.slots.items[i]))
            least_label = MIN(least_label, label_of(shape.slots.items[i]));
    shape.graph.flags |= least_label < FIRST_AUTOMATIC_NUMBER ? GRAPH_SHARES_SITES : 0;
    if (least_label != UNIT_NONE ||
        ((settings->all_functions || settings->memory) && is_chosen_function(function, settings))) {
        drop_promises(&shape);
        insert_stops(instrumenter, &shape);
    }
    shape_free(&shape);
}

static void announce_calls(LLVMModuleRef module, LLVMBuilderRef builder, const char *hook,
                           const char *const *names)
{
    for (; *names; names++) {
        LLVMValueRef function = LLVMGetNamedFunction(module, *names);
        if (!function || !LLVMIsDeclaration(function))
            continue;
        for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
            if (!is_call(LLVMGetUser(use)) || direct_callee(LLVMGetUser(use)) != function)
                continue;
            LLVMPositionBuilderBefore(builder, LLVMGetUser(use));
            call_runtime(builder, declare(module, hook, NULL, 0), NULL, 0);
        }
    }
}

/* The runtime is told before calls that skip the program's destructors, or that mind its thread. */
static void announce_departures(LLVMModuleRef module, LLVMBuilderRef builder)
{
    static const char *const exits[] = {"_exit", "_Exit", "quick_exit", NULL};
    static const char *const execs[] = {"execl",  "execle",  "execlp",   "execv",   "execve",
                                        "execvp", "execvpe", "execveat", "fexecve", NULL};
    static const char *const solitary[] = {"unshare", "setns", "pthread_exit", "thrd_exit", NULL};
    announce_calls(module, builder, "__bough_before_exit", exits);
    announce_calls(module, builder, "__bough_before_exec", execs);
    announce_calls(module, builder, "__bough_stay_alone", solitary);
}

static void add_constructor(LLVMModuleRef module, LLVMValueRef function)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    value_list entries = {0};
    LLVMValueRef old = LLVMGetNamedGlobal(module, "llvm.global_ctors");
    for (unsigned i = 0; old && i < LLVMGetArrayLength2(LLVMGlobalGetValueType(old)); i++)
        *array_push(&entries) = LLVMGetAggregateElement(LLVMGetInitializer(old), i);
    if (old)
        LLVMDeleteGlobal(old);
    LLVMValueRef fields[] = {constant_32(context, CONSTRUCTOR_PRIORITY), function,
                             LLVMConstNull(LLVMPointerTypeInContext(context, 0))};
    LLVMValueRef entry = LLVMConstStructInContext(context, fields, COUNT_OF(fields), false);
    *array_push(&entries) = entry;
    LLVMValueRef list = LLVMConstArray2(LLVMTypeOf(entry), entries.items, entries.count);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(list), "llvm.global_ctors");
    LLVMSetLinkage(global, LLVMAppendingLinkage);
    LLVMSetInitializer(global, list);
    free(entries.items);
}

static void define_unit(struct instrumenter *instrumenter, LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef bytes = tables_finish(&instrumenter->tables, module);
    LLVMValueRef tables = LLVMAddGlobal(module, LLVMTypeOf(bytes), "__bough_tables");
    LLVMSetInitializer(tables, bytes);
    LLVMSetLinkage(tables, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(tables, true);
    LLVMSetAlignment(tables, _Alignof(struct unit_header));
    LLVMSetInitializer(instrumenter->unit,
                       LLVMConstStructInContext(
                           context, (LLVMValueRef[]){constant_32(context, 0), tables}, 2, false));
    LLVMSetLinkage(instrumenter->unit, LLVMInternalLinkage);

    LLVMValueRef constructor = LLVMAddFunction(
        module, "__bough_construct", LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, 0));
    LLVMSetLinkage(constructor, LLVMInternalLinkage);
    add_attribute(constructor, "nounwind");
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context); /* With no debug location. */
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, constructor, ""));
    LLVMTypeRef pointer = LLVMTypeOf(tables);
    const char *enrol =
        settings_choose(instrumenter->settings) ? "__bough_enrol_choice" : "__bough_enrol";
    call_runtime(builder, declare(module, enrol, &pointer, 1), &instrumenter->unit, 1);
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    add_constructor(module, constructor);
}

void instrument_module(LLVMModuleRef module, const struct settings *settings)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
    LLVMTypeRef word = LLVMInt32TypeInContext(context), wide = LLVMInt64TypeInContext(context);
    LLVMTypeRef unit = LLVMStructTypeInContext(context, (LLVMTypeRef[]){word, pointer}, 2, false);
    struct instrumenter instrumenter = {
        .settings = settings,
        .builder = LLVMCreateBuilderInContext(context),
        .unit = LLVMAddGlobal(module, unit, UNIT_NAME),
    };
    instrumenter.report_path = declare(module, "__bough_path", (LLVMTypeRef[]){pointer, word}, 2);
    if (keeps_registers(module))
        LLVMSetFunctionCallConv(instrumenter.report_path, LLVMPreserveMostCallConv);
    /* These two are for routines, whose words never reach a buffer. */
    LLVMValueRef quick_report = settings->memory || settings->immediate
                                    ? NULL
                                    : define_quick_report(module, instrumenter.report_path);
    if (quick_report)
        instrumenter.report_path = quick_report;
    if (settings->memory)
        instrumenter.report_access =
            declare(module, "__bough_access", (LLVMTypeRef[]){wide, word, word}, 3);
    FOR_EACH_FUNCTION (function, module)
        if (may_instrument(function))
            instrument_function(&instrumenter, function);
    announce_departures(module, instrumenter.builder);
    LLVMDisposeBuilder(instrumenter.builder);
    define_unit(&instrumenter, module);
    if (quick_report)
        inline_quick_reports(module);
}
