/* The little of ELF that loading needs. No library can be called once the guest runs. */
#ifndef BOUGH_ENGINE_ELF_FILE_H
#define BOUGH_ENGINE_ELF_FILE_H

#include "engine/system.h"

#include <elf.h>

enum { MAX_SEGMENTS = 128 };

struct elf_file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
};

/* False unless the file is an x86-64 executable or library. */
bool elf_read(int fd, struct elf_file *elf);
const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type);
/* Reads the path that PT_INTERP names. */
bool elf_read_interpreter(int fd, const Elf64_Phdr *segment, char path[PAGE]);

/* Sets `path` to the file's name, or to "" if /proc cannot tell. */
void path_of_descriptor(int fd, char path[PAGE]);
/* These tell the recorder of a module, and return its mapping id; they need the engine's lock.
 * The second, for a file mapped from `offset` at `address`, returns 0 if it is not ELF. */
uint32_t log_module(int fd, uint64_t bias, const char *name);
uint32_t log_mapped_file(int fd, uint64_t offset, uint64_t address);

#endif
