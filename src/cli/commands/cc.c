#include "cli/compiling.h"
#include "compiler/settings/options.h"

static int run(const struct arguments *arguments)
{
    return run_compiler("cc", arguments);
}

const struct command command_cc = {
    .name = "cc",
    .summary = "Compile C, instrumented or optimized by a profile",
    .operands = "CLANG-ARGUMENT...",
    .help = "Compiles and links as clang 19 does, and instruments or optimizes the code on the "
            "way. An instrumented program writes its trace to $BOUGH_TRACE (trace.bough) or to the "
            "descriptor $BOUGH_TRACE_FD, unless it is linked with _bt_ routines of your own.\v"
            "Examples:\n"
            "  bough cc --instrument -O2 app.c -o app && ./app && bough report\n"
            "  make CC='bough cc --instrument'\n"
            "  bough cc --optimize=app.profile --remarks -O2 app.c -o app",
    .traits = FORWARDS_WORDS,
    .options = compiler_options,
    .run = run,
};
