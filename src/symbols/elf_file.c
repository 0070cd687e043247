#include "symbols/elf_file.h"

#include "base/memory.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char *read_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    char *hex = allocate((size_t)MAX(size, 0) * 2 + 1, 1);
    for (ssize_t i = 0; i < size; i++)
        sprintf(hex + 2 * i, "%02x", ((const uint8_t *)bytes)[i]);
    return hex;
}

bool elf_file_open(struct elf_file *file, int fd)
{
    *file = (struct elf_file){0};
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        close(fd);
        return false;
    }
    file->elf = elf;
    file->fd = fd;
    file->build_id = read_build_id(elf);
    return true;
}

void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    close(file->fd);
    free(file->build_id);
    file->build_id = NULL;
    file->elf = NULL;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(file->elf, names, header->sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static const char *debug_folder(void)
{
    const char *folder = getenv("BOUGH_DEBUG_DIR");
    return folder && *folder ? folder : "/usr/lib/debug";
}

/* Frees the path. */
static int open_candidate(char *path)
{
    int fd = open_regular_file(path);
    free(path);
    return fd;
}

int open_installed_debug_file(const char *build_id)
{
    if (strlen(build_id) < 3)
        return -1;
    return open_candidate(
        format_string("%s/.build-id/%.2s/%s.debug", debug_folder(), build_id, build_id + 2));
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static bool open_if_matching(struct elf_file *debug, int fd, const struct elf_file *module,
                             GElf_Word checksum)
{
    if (!elf_file_open(debug, fd))
        return false;
    GElf_Shdr header;
    bool matches = *module->build_id ? strcmp(debug->build_id, module->build_id) == 0
                                     : has_checksum(debug, checksum);
    /* A link may bear the module's own name, and so lead back to the stripped file. */
    if (matches && (elf_file_section(debug, ".debug_info", &header) ||
                    elf_file_section(debug, ".symtab", &header)))
        return true;
    elf_file_close(debug);
    return false;
}

bool open_debug_file(struct elf_file *debug, const struct elf_file *module, const char *path,
                     enum symbol_reach reach)
{
    if (reach == SYMBOLS_INSTALLED &&
        open_if_matching(debug, open_installed_debug_file(module->build_id), module, 0))
        return true;
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(module->elf, &checksum);
    if (!link)
        return false;

    /* The places that gdb searches, in its order. */
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    const char *places[][2] = {{"", ""}, {"", ".debug/"}, {debug_folder(), ""}};
    for (size_t i = 0; i < COUNT_OF(places) - (reach == SYMBOLS_OWN); i++) {
        int fd = open_candidate(
            format_string("%s%.*s%s%s", places[i][0], folder_length, path, places[i][1], link));
        if (open_if_matching(debug, fd, module, checksum))
            return true;
    }
    return false;
}
