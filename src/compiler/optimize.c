#include "compiler/optimize.h"

bool optimize_module(LLVMModuleRef module, const struct settings *settings,
                     struct bough_error *error)
{
    (void)module;
    return fail(error, "%s: this build cannot optimize yet", settings->profile);
}
