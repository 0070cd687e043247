#include "engine/elf_file.h"

#include "engine/channel.h"
#include "engine/stocked_modules.h"

#include <fcntl.h>

bool elf_read(int fd, struct elf_file *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    elf->header = (Elf64_Ehdr){0};
    if (sys(SYS_pread64, fd, &elf->header, sizeof *header, 0) != sizeof *header ||
        !after_prefix((const char *)header->e_ident, ELFMAG) ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
        (header->e_type != ET_EXEC && header->e_type != ET_DYN) ||
        header->e_phentsize != sizeof *elf->segments || header->e_phnum > MAX_SEGMENTS)
        return false;
    long size = header->e_phnum * (long)sizeof *elf->segments;
    return sys(SYS_pread64, fd, elf->segments, size, header->e_phoff) == size &&
           elf_segment(elf, PT_LOAD);
}

const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type)
{
    for (size_t i = 0; i < elf->header.e_phnum; i++)
        if (elf->segments[i].p_type == type)
            return &elf->segments[i];
    return NULL;
}

bool elf_read_interpreter(int fd, const Elf64_Phdr *segment, char path[PAGE])
{
    long size = (long)segment->p_filesz;
    clear_bytes(path, PAGE);
    return size >= 2 && size <= PAGE &&
           sys(SYS_pread64, fd, path, size, segment->p_offset) == size && path[size - 1] == '\0';
}

void path_of_descriptor(int fd, char path[PAGE])
{
    char link[48];
    append_number(append_text(link, "/proc/thread-self/fd/"), (uint64_t)fd);
    long length = sys(SYS_readlinkat, AT_FDCWD, link, path, PAGE - 1);
    path[MAX(length, 0)] = '\0';
}

/* A library that is loaded again in its old place keeps its id, so that its blocks can be revived.
 */
uint32_t log_module(int fd, uint64_t bias, const char *name)
{
    enum { REMEMBERED_BITS = 10 };
    static struct {
        uint64_t fingerprint;
        uint32_t id;
    } remembered[1 << REMEMBERED_BITS];
    struct file_identity file = identity_of_descriptor(fd);
    if (stocked_mapping(&file, bias))
        return stocked_mapping(&file, bias);
    struct mapping_record record = {.bias = bias, .file = file};
    path_of_descriptor(fd, record.path);
    size_t used = text_length(record.path) + 1;
    if (used + text_length(name) < PAGE)
        append_text(record.path + used, name);
    uint64_t fingerprint = mix_bytes(mix_bytes(mix_hash(0, bias), &record.file, sizeof record.file),
                                     record.path, text_length(record.path));
    size_t slot = hash_to_bits(fingerprint, REMEMBERED_BITS);
    if (remembered[slot].fingerprint != fingerprint)
        remembered[slot].id = log_mapping(&record);
    remembered[slot].fingerprint = fingerprint;
    return remembered[slot].id;
}

uint32_t log_mapped_file(int fd, uint64_t offset, uint64_t address)
{
    struct elf_file elf;
    const Elf64_Phdr *found = NULL;
    if (!elf_read(fd, &elf))
        return 0;
    /* Two segments may share a page of the file; the executable one is meant. */
    for (const Elf64_Phdr *segment = elf.segments; segment < elf.segments + elf.header.e_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && page_floor(segment->p_offset) <= offset &&
            offset < segment->p_offset + segment->p_filesz && !(found && found->p_flags & PF_X))
            found = segment;
    return found ? log_module(fd, address - (found->p_vaddr - found->p_offset + offset), "") : 0;
}
