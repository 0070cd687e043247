#include "symbols/elf_file.h"

#include "base/memory.h"
#include "formats/codecs.h"
#include "symbols/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { COMPRESSED_BY_ZSTD = 2, LARGEST_UNPACKED = 1 << 30 };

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
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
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
    for (size_t i = 0; i < file->unpacked.count; i++)
        free(file->unpacked.items[i]);
    free(file->unpacked.items);
    *file = (struct elf_file){0};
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

/* Returns the bytes to free, or NULL if they are damaged or too many. */
static uint8_t *unpack(const uint8_t *packed, size_t packed_size, size_t *size)
{
    enum { STEP = 1 << 18 };
    const struct codec *codec = codec_of(packed, packed_size);
    if (!codec)
        return NULL;
    void *state = codec->open();
    ARRAY(uint8_t) bytes = {0};
    struct transfer transfer = {.in = packed, .in_end = packed + packed_size};
    bool ok = true;
    for (*size = 0; ok && !(transfer.ended_frame && transfer.in == transfer.in_end);) {
        const uint8_t *before = transfer.in;
        uint8_t *room = array_extend(&bytes, *size + STEP) + *size;
        transfer.out = room;
        transfer.out_end = room + STEP;
        ok = !codec->unpack(state, &transfer) && (transfer.in > before || transfer.out > room) &&
             *size < LARGEST_UNPACKED;
        *size += (size_t)(transfer.out - room);
    }
    codec->close(state);
    if (!ok)
        free(bytes.items);
    return ok ? bytes.items : NULL;
}

static void unpack_section(struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
        !gelf_getchdr(section, &packing) || packing.ch_type != COMPRESSED_BY_ZSTD)
        return;
    /* libelf has no call to replace what it has read, but both its views of it can be changed. */
    Elf_Data *views[] = {elf_rawdata(section, NULL), elf_getdata(section, NULL)};
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT), size;
    uint8_t *bytes = views[0] && views[1] ? unpack((uint8_t *)views[0]->d_buf + skipped,
                                                   views[0]->d_size - skipped, &size)
                                          : NULL;
    if (!bytes)
        return;
    *array_push(&file->unpacked) = bytes;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i]->d_buf = bytes;
        views[i]->d_size = size;
        views[i]->d_type = ELF_T_BYTE;
    }
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

void elf_file_unpack(struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        unpack_section(file, section);
}

bool open_embedded_symbols(struct elf_file *embedded, const struct elf_file *module)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(module, ".gnu_debugdata", &header), NULL);
    size_t size;
    uint8_t *bytes = data && data->d_buf ? unpack(data->d_buf, data->d_size, &size) : NULL;
    int fd = bytes ? memfd_create("symbols", MFD_CLOEXEC) : -1;
    bool is_whole = fd >= 0 && write(fd, bytes, size) == (ssize_t)size;
    free(bytes);
    if (fd >= 0 && !is_whole)
        close(fd);
    return is_whole && elf_file_open(embedded, fd);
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

static bool open_linked_file(struct elf_file *debug, const struct elf_file *module,
                             const char *path, enum symbol_reach reach)
{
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

bool open_debug_file(struct elf_file *debug, const struct elf_file *module, const char *path,
                     enum symbol_reach reach)
{
    if (reach == SYMBOLS_OWN)
        return open_linked_file(debug, module, path, reach);
    return open_if_matching(debug, open_installed_debug_file(module->build_id), module, 0) ||
           open_linked_file(debug, module, path, reach) ||
           open_if_matching(debug, fetch_debug_file(module->build_id), module, 0);
}
