#include "cli/compiling.h"
#include "compiler/settings/options.h"

static int run(const struct arguments *arguments)
{
    return run_compiler("rewrite", arguments);
}

const struct command command_rewrite = {
    .name = "rewrite",
    .summary = "Label, instrument or optimize LLVM bitcode",
    .operands = "-o OUTPUT BITCODE",
    .help = "Runs the passes of 'bough cc' alone, so that others can run before, between and after "
            "them. Reads bitcode or text, and writes text if OUTPUT ends in .ll. Link the result "
            "with 'bough cc --instrument'.\v"
            "Examples:\n"
            "  bough rewrite --label --function parse -o labelled.bc app.bc\n"
            "  bough rewrite --instrument -o traced.bc labelled.bc",
    .traits = FORWARDS_WORDS,
    .options = compiler_options,
    .run = run,
};
