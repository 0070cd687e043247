#include "cli/compiling.h"
#include "compiler/settings/options.h"

static int run(const struct arguments *arguments)
{
    return run_compiler("c++", arguments);
}

const struct command command_cxx = {
    .name = "c++",
    .summary = "Compile C++ in the same way",
    .operands = "CLANG-ARGUMENT...",
    .help = "Is to clang++ what 'bough cc' is to clang.\v"
            "Examples:\n"
            "  bough c++ --instrument -O2 app.cc -o app\n"
            "  CXX='bough c++ --instrument' cmake -B traced",
    .traits = FORWARDS_WORDS,
    .options = compiler_options,
    .run = run,
};
