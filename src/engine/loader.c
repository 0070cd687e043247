#include "engine/loader.h"

#include "engine/channel.h"
#include "engine/elf_file.h"
#include "engine/regions.h"
#include "engine/stocked_modules.h"

#include <fcntl.h>
#include <sys/mman.h>

static uint64_t checked(long result)
{
    if (is_error(result))
        die("cannot map the program: it is damaged, or too large for ulimit -v");
    return (uint64_t)result;
}

static struct image reserve_image(int fd, const struct elf_file *elf)
{
    uint64_t low = UINT64_MAX, high = 0, alignment = PAGE;
    for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->header.e_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        low = MIN(low, page_floor(segment->p_vaddr));
        high = MAX(high, page_ceiling(segment->p_vaddr + segment->p_memsz));
        if ((segment->p_align & (segment->p_align - 1)) == 0)
            alignment = MAX(alignment, segment->p_align);
    }
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (elf->header.e_type == ET_EXEC) {
        checked(sys(SYS_mmap, low, high - low, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0));
        return (struct image){.low = low, .high = high, .is_fixed = true};
    }
    /* Among the libraries and the code cache, where RIP-relative operands are within reach. */
    uint64_t place = place_for_module(fd);
    uint64_t room =
        place ? checked(
                    sys(SYS_mmap, place, high - low, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0))
              : checked(sys(SYS_mmap, 0, high - low + alignment - PAGE, PROT_NONE, flags, -1, 0));
    uint64_t bias = (room - low + alignment - 1) & -alignment;
    return (struct image){.bias = bias, .low = bias + low, .high = bias + high};
}

static void map_segment(int fd, const Elf64_Phdr *segment, uint64_t bias, uint32_t mapping)
{
    int protection = (segment->p_flags & (PF_R | PF_X) ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t address = bias + segment->p_vaddr, start = page_floor(address);
    uint64_t file_end = address + segment->p_filesz, end = page_ceiling(address + segment->p_memsz);
    uint64_t zeros = segment->p_filesz ? page_ceiling(file_end) : start;
    if (zeros > start)
        checked(sys(SYS_mmap, start, zeros - start, protection, MAP_PRIVATE | MAP_FIXED, fd,
                    page_floor(segment->p_offset)));
    if (zeros > file_end && segment->p_memsz > segment->p_filesz && protection & PROT_WRITE)
        clear_bytes((void *)file_end, zeros - file_end);
    if (end > zeros)
        checked(sys(SYS_mmap, zeros, end - zeros, protection,
                    MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0));
    regions_map(start, end, protection, false, mapping);
}

static struct image map_image(int fd, const char *name, struct elf_file *elf, bool keeps_gaps)
{
    if (!elf_read(fd, elf))
        die("the program or its interpreter changed while it was starting; try again");
    struct image image = reserve_image(fd, elf);
    image.mapping = log_module(fd, image.bias, name);
    uint64_t used = image.low;
    for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->header.e_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        uint64_t address = image.bias + segment->p_vaddr;
        if (page_floor(address) > used && !keeps_gaps)
            sys(SYS_munmap, used, page_floor(address) - used);
        map_segment(fd, segment, image.bias, image.mapping);
        used = MAX(used, page_ceiling(address + segment->p_memsz));
    }
    return image;
}

bool load_module(int fd, bool may_be_fixed, struct image *image)
{
    struct elf_file elf;
    if (!elf_read(fd, &elf) || (elf.header.e_type == ET_EXEC && !may_be_fixed))
        return false;
    *image = map_image(fd, "", &elf, true);
    return true;
}

static uint64_t header_address(const struct elf_file *elf)
{
    uint64_t offset = elf->header.e_phoff;
    for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->header.e_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + offset - segment->p_offset;
    return 0;
}

struct loaded_program load_program(int fd, const char *name)
{
    struct elf_file elf;
    struct image image = map_image(fd, name, &elf, false);
    const Elf64_Phdr *first = elf_segment(&elf, PT_LOAD);
    const Elf64_Phdr *stack = elf_segment(&elf, PT_GNU_STACK),
                     *interpreter = elf_segment(&elf, PT_INTERP);
    struct loaded_program program = {
        .start = image.bias + elf.header.e_entry,
        .entry = image.bias + elf.header.e_entry,
        .headers = image.bias + header_address(&elf),
        .header_count = elf.header.e_phnum,
        .low = image.low,
        .high = image.high,
        .first_mapping_end = page_ceiling(image.bias + first->p_vaddr + first->p_filesz),
        .is_fixed = elf.header.e_type == ET_EXEC,
        .wants_executable_stack = stack && stack->p_flags & PF_X,
    };
    char path[PAGE];
    bool is_dynamic = interpreter && elf_read_interpreter(fd, interpreter, path);
    sys(SYS_close, fd);
    if (is_dynamic) {
        fd = (int)sys(SYS_openat, AT_FDCWD, path, O_RDONLY);
        program.interpreter_base = map_image(fd, path, &elf, false).bias;
        program.start = program.interpreter_base + elf.header.e_entry;
        sys(SYS_close, fd);
    }
    return program;
}

void note_vdso(uint64_t address)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)address;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(address + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        struct mapping_record record = {.bias = address - segments[i].p_vaddr, .path = "[vdso]"};
        regions_map(address, page_ceiling(address + segments[i].p_memsz), PROT_EXEC, false,
                    log_mapping(&record));
        return;
    }
}
