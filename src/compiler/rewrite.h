/* Bitcode in, bitcode out: runs the passes that the settings ask for. */
#ifndef BOUGH_COMPILER_REWRITE_H
#define BOUGH_COMPILER_REWRITE_H

#include "compiler/settings/settings.h"

struct rewriting {
    const char *input, *output; /* Either may be "-". Text is read too, and written to a .ll. */
    bool strips_debug_info;     /* It was added only for the branches' lines. */
};

bool rewrite_bitcode(const struct rewriting *files, const struct settings *settings,
                     struct bough_error *error);

#endif
