/* Decides, before an exec, whether the engine can follow it. Anything doubtful is left to the
 * kernel, which either runs the program unrecorded or fails with the right errno. */
#ifndef BOUGH_ENGINE_EXEC_PLAN_H
#define BOUGH_ENGINE_EXEC_PLAN_H

#include "engine/system.h"

enum { SCRIPT_LINE_SIZE = 256, MAX_SCRIPT_DEPTH = 5 };

struct exec_plan {
    int fd;               /* The ELF file to load. Not closed on exec. */
    char name[PAGE + 32]; /* The program, as the kernel would name it in AT_EXECFN. */
    /* For a script: what takes the place of argv[0], last word first. */
    const char *words[2 * MAX_SCRIPT_DEPTH + 1];
    size_t word_count;
    char lines[MAX_SCRIPT_DEPTH + 1][SCRIPT_LINE_SIZE + 1];
};

/* The arguments are execveat's. The plan's name is set whatever the result. */
enum untraced_reason plan_exec(struct exec_plan *plan, int folder, const char *path, int flags);

#endif
