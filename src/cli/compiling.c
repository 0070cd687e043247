#include "cli/compiling.h"

#include "base/memory.h"
#include "base/programs.h"
#include "cli/messages.h"

#include <errno.h>
#include <unistd.h>

int run_compiler(const char *command, const struct arguments *arguments)
{
    struct bough_error error;
    char *compiler = path_beside_self("bough-compiler", &error);
    if (!compiler)
        return print_error(&error);
    char **words = allocate((size_t)arguments->operand_count + 3, sizeof *words);
    words[0] = compiler;
    words[1] = (char *)command;
    memcpy(words + 2, arguments->operands, (size_t)arguments->operand_count * sizeof *words);
    execv(words[0], words);
    if (errno == ENOENT)
        print_message("%s needs bough-compiler, which is built only with LLVM 19; install it and "
                      "clang 19 (on Debian, llvm-19-dev and clang-19), then build bough again",
                      command);
    else
        print_message("%s: cannot run it: %s; build bough again", words[0], strerror(errno));
    free(words[0]);
    free(words);
    return EXIT_BAD_INPUT;
}
