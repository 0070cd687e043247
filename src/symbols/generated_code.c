/* A jitdump's lines are not used: V8 shifts their addresses to suit perf, others do not, and
 * node 20 garbles their file names. */
#include "symbols/generated_code.h"

#include "formats/lines.h"
#include "symbols/dwarf_numbers.h"
#include "symbols/elf_file.h"

#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { JITDUMP_MAGIC = 0x4a695444, CODE_LOAD = 0, CODE_MOVE = 1, RECORD_HEADER_SIZE = 16 };

/* V8 writes "JS:*name /path/file.js:3:18", where the sign is the compiler's tier. Returns what
 * follows that, or NULL for any other name. */
static const char *after_v8_tier(const char *label)
{
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strncmp(label, kinds[i], strlen(kinds[i])) == 0) {
            label += strlen(kinds[i]);
            return label + strspn(label, "~^+*'");
        }
    }
    return NULL;
}

static char *v8_name(const char *label)
{
    const char *place = strstr(label, " /");
    place = place ? place : strrchr(label, ' ');
    if (place == label)
        return format_string("{anonymous %s}", basename(place + 1));
    return format_string("%.*s", (int)(place ? (size_t)(place - label) : strlen(label)), label);
}

static uint32_t function_labelled(struct generated_code *code, const char *label, uint64_t start)
{
    const char *script = after_v8_tier(label), *identity = script ? script : label;
    bool is_new;
    uint32_t id = intern(&code->identities, identity, strlen(identity), &is_new);
    if (is_new) {
        char *name = script ? v8_name(script) : copy_string(label);
        *array_push(&code->functions) = (struct generated_function){
            .name = intern_string(&code->strings, name), .entry = start};
        free(name);
    }
    return id;
}

static void add_code(struct generated_code *code, uint64_t start, uint64_t size, const char *label)
{
    spans_add(&code->spans, start, start + size, function_labelled(code, label, start), 0);
}

/* Each line is "START SIZE NAME", in hex. */
void generated_code_read_map(struct generated_code *code, const uint8_t *bytes, size_t size)
{
    for (struct text_span text = {bytes, bytes + size}; !span_is_empty(text);) {
        struct text_span line = cut_line(&text);
        uint64_t start, length;
        if (!field_to_hex(cut_field(&line), &start) || !field_to_hex(cut_field(&line), &length))
            continue;
        char *label = format_string("%.*s", (int)MIN(line.end - line.next, MAX_LINE), line.next);
        add_code(code, start, length, label + strspn(label, " \t"));
        free(label);
    }
}

void generated_code_read_dump(struct generated_code *code, const uint8_t *bytes, size_t size)
{
    struct cursor file = {.next = bytes, .end = bytes + size};
    cursor_require(&file, get_fixed(&file, 4) == JITDUMP_MAGIC);
    skip_bytes(&file, 4);
    skip_bytes(&file, get_fixed(&file, 4) - 12);
    struct interner indexes = {0};
    ARRAY(uint32_t) functions = {0}; /* By the id of a load's index. */
    while (cursor_has_more(&file)) {
        struct cursor in = file;
        uint64_t kind = get_fixed(&in, 4), length = get_fixed(&in, 4);
        skip_bytes(&file, MAX(length, RECORD_HEADER_SIZE));
        if (file.bad || kind > CODE_MOVE)
            continue;
        in.end = file.next;
        /* The time, pid, tid and a copy of the address; and a move's old address. */
        skip_bytes(&in, kind == CODE_LOAD ? 24 : 32);
        uint64_t start = get_fixed(&in, 8), code_size = get_fixed(&in, 8),
                 index = get_fixed(&in, 8);
        const char *label = kind == CODE_LOAD ? get_string(&in) : NULL;
        uint32_t id = label ? intern(&indexes, &index, sizeof index, NULL)
                            : interner_find(&indexes, &index, sizeof index);
        if (label)
            array_extend(&functions, id + 1)[id] = function_labelled(code, label, start);
        if (!in.bad && id < functions.count)
            spans_add(&code->spans, start, start + code_size, functions.items[id], 0);
    }
    interner_free(&indexes);
    free(functions.items);
}

/* Anyone can leave a file in /tmp, so it must be the user's own. */
static void read_file(struct generated_code *code, const char *path, time_t start,
                      void (*read_bytes)(struct generated_code *, const uint8_t *, size_t))
{
    int fd = open_regular_file(path);
    struct stat status;
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && status.st_mtime >= start &&
        (status.st_uid == geteuid() || geteuid() == 0)) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (bytes != MAP_FAILED) {
            read_bytes(code, bytes, (size_t)status.st_size);
            munmap(bytes, (size_t)status.st_size);
        }
    }
    close(fd);
}

static void find_dumps(struct generated_code *code, const char *parent, const char *folder,
                       uint32_t pid, time_t start)
{
    char *pattern = format_string("%s%s/jit-%u.dump", parent, folder, pid);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        read_file(code, files.gl_pathv[i], start, generated_code_read_dump);
    globfree(&files);
    free(pattern);
}

void generated_code_find(struct generated_code *code, uint32_t pid, time_t start)
{
    char *map = format_string("/tmp/perf-%u.map", pid);
    read_file(code, map, start, generated_code_read_map);
    free(map);
    const char *home = getenv("JITDUMPDIR") ? getenv("JITDUMPDIR") : getenv("HOME");
    find_dumps(code, ".", "", pid, start);
    find_dumps(code, "/tmp", "", pid, start);
    find_dumps(code, home ? home : ".", "", pid, start);
    find_dumps(code, home ? home : ".", "/.debug/jit/*", pid, start);
}

void generated_code_free(struct generated_code *code)
{
    free(code->spans.list.items);
    free(code->functions.items);
    interner_free(&code->identities);
    interner_free(&code->strings);
}
