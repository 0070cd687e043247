#include "compiler/rewrite.h"

#include "base/output.h"
#include "compiler/instrument.h"
#include "compiler/label.h"
#include "compiler/optimizer/optimize.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>

/* Takes over LLVM's message, and keeps its first line. */
static bool fail_with(struct bough_error *error, const char *name, const char *what, char *message,
                      const char *advice)
{
    error_set(error, "%s: %s: %.*s; %s", name, what, (int)MIN(strcspn(message, "\n"), 300), message,
              advice);
    LLVMDisposeMessage(message);
    return false;
}

static bool verify(LLVMModuleRef module, const char *name, const char *what, const char *advice,
                   struct bough_error *error)
{
    char *message;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return fail_with(error, name, what, message, advice);
    LLVMDisposeMessage(message);
    return true;
}

static bool read_module(LLVMContextRef context, const char *path, LLVMModuleRef *module,
                        struct bough_error *error)
{
    LLVMMemoryBufferRef buffer;
    char *message;
    if (strcmp(path, "-") == 0 ? LLVMCreateMemoryBufferWithSTDIN(&buffer, &message)
                               : LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
        return fail_with(error, path, "cannot read", message, "name a bitcode file");
    if (LLVMGetBufferSize(buffer) == 0) {
        LLVMDisposeMemoryBuffer(buffer);
        return fail(error, "%s: is empty; make it with clang -c -emit-llvm", path);
    }
    if (LLVMParseIRInContext(context, buffer, module, &message))
        return fail_with(error, path, "not LLVM 19 IR", message,
                         "make it with clang -c -emit-llvm");
    return verify(*module, path, "not valid IR", "mend the pass that made it", error);
}

static bool write_module(LLVMModuleRef module, const char *path, struct bough_error *error)
{
    const char *suffix = strrchr(path, '.');
    char *text = suffix && strcmp(suffix, ".ll") == 0 ? LLVMPrintModuleToString(module) : NULL;
    LLVMMemoryBufferRef bits = text ? NULL : LLVMWriteBitcodeToMemoryBuffer(module);
    struct output output;
    bool done = output_open(&output, path, error) &&
                output_write(&output, text ? text : LLVMGetBufferStart(bits),
                             text ? strlen(text) : LLVMGetBufferSize(bits), error) &&
                output_publish(&output, error);
    output_close(&output);
    if (text)
        LLVMDisposeMessage(text);
    else
        LLVMDisposeMemoryBuffer(bits);
    return done;
}

static bool run_passes(LLVMModuleRef module, const struct rewriting *files,
                       const struct settings *settings, struct bough_error *error)
{
    if (is_instrumented(module))
        return true;
    /* The C API can neither list nor copy debug records, but it can the calls that they replace. */
    LLVMSetIsNewDbgInfoFormat(module, false);
    if (settings->profile && !optimize_module(module, settings, error))
        return false;
    if (settings->labels || (settings->instruments && !is_labelled(module)))
        label_module(module, settings);
    if (settings->instruments)
        instrument_module(module, settings);
    LLVMSetIsNewDbgInfoFormat(module, true);
    if (files->strips_debug_info)
        LLVMStripModuleDebugInfo(module);
    return verify(module, source_name(module), "bough made invalid IR",
                  "please report this, and compile the file with clang meanwhile", error);
}

bool rewrite_bitcode(const struct rewriting *files, const struct settings *settings,
                     struct bough_error *error)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    bool done = read_module(context, files->input, &module, error) &&
                run_passes(module, files, settings, error) &&
                write_module(module, files->output, error);
    LLVMContextDispose(context); /* With its module. */
    return done;
}
