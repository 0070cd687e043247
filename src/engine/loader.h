/* Maps a program and its interpreter as the kernel would. */
#ifndef BOUGH_ENGINE_LOADER_H
#define BOUGH_ENGINE_LOADER_H

#include "engine/system.h"

/* A file's segments in memory. */
struct image {
    uint64_t bias, low, high;
    uint32_t mapping;
    bool is_fixed;
};

struct loaded_program {
    uint64_t start; /* The first instruction: the interpreter's entry, if there is one. */
    uint64_t entry, headers, header_count, interpreter_base;
    uint64_t low, high;
    uint64_t first_mapping_end;
    bool is_fixed, wants_executable_stack;
};

/* Closes `fd`. Past the point where an exec can fail, so any trouble ends the process. */
struct loaded_program load_program(int fd, const char *name);
/* Maps a file only to translate it, as one stretch that the caller unmaps. False if it is not one
 * that the engine could run. */
bool load_module(int fd, bool may_be_fixed, struct image *image);
void note_vdso(uint64_t address);

#endif
