/* An open ELF file, and the search for the file that holds its debug information. */
#ifndef BOUGH_SYMBOLS_ELF_FILE_H
#define BOUGH_SYMBOLS_ELF_FILE_H

#include "symbols/symbolizer.h"

#include <gelf.h>

/* A zeroed one is closed. */
struct elf_file {
    Elf *elf;
    int fd;
    char *build_id;         /* Lower-case hex, or empty. */
    ARRAY(void *) unpacked; /* The sections that elf_file_unpack made. */
};

/* Takes over `fd`, which may be -1. */
bool elf_file_open(struct elf_file *file, int fd);
void elf_file_close(struct elf_file *file);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Unpacks debug sections that zstd compressed, which libelf leaves alone before version 0.189. */
void elf_file_unpack(struct elf_file *file);
/* Opens the file in .gnu_debugdata, which holds the symbols that a stripped module lacks. */
bool open_embedded_symbols(struct elf_file *embedded, const struct elf_file *module);

/* Opens the separate debug file of the module at `path`, if one is there and provably its own. */
bool open_debug_file(struct elf_file *debug, const struct elf_file *module, const char *path,
                     enum symbol_reach reach);

/* Returns -1 for anything else: a path out of a trace could name a pipe, which would block. */
int open_regular_file(const char *path);
/* Opens the debug file installed for a build id, unchecked, or returns -1. */
int open_installed_debug_file(const char *build_id);

#endif
