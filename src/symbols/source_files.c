#include "symbols/source_files.h"

#include "base/memory.h"
#include "symbols/elf_file.h"

static ARRAY(const char *) mappings;

bool source_map_add(const char *mapping)
{
    const char *equals = strchr(mapping, '=');
    if (!equals || equals == mapping || !equals[1])
        return false;
    *array_push(&mappings) = mapping;
    return true;
}

/* What follows a mapping's old folder in a path, or NULL if the path is not under it. */
static const char *after_folder(const char *mapping, const char *path)
{
    size_t length = strcspn(mapping, "=");
    while (length > 0 && mapping[length - 1] == '/')
        length--;
    if (length == 1 && *mapping == '.' && *path != '/')
        return path;
    return strncmp(path, mapping, length) == 0 && path[length] == '/' ? path + length : NULL;
}

int open_mapped_source(const char *path, bool *stays_inside)
{
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < mappings.count; i++) {
        const char *rest = after_folder(mappings.items[i], path);
        if (!rest)
            continue;
        char *moved = format_string("%s/%s", strchr(mappings.items[i], '=') + 1, rest);
        fd = open_regular_file(moved);
        *stays_inside = !strstr(rest, "..");
        free(moved);
    }
    return fd;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool is_library_source(const char *path)
{
    static const char *const starts[] = {"/rustc/", "/rust/deps/", "/cargo/registry/",
                                         "/usr/lib/go", "/usr/local/go/"};
    static const char *const parts[] = {"/.cargo/registry/", "/lib/rustlib/", "/go/pkg/mod/",
                                        "/include/c++/"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(path, starts[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return starts_with(path, "/usr/") && strstr(path, "/include/");
}

bool is_library_module(const char *name)
{
    for (const char *suffix = name; (suffix = strstr(suffix, ".so")); suffix++)
        if (suffix[3] == '\0' || suffix[3] == '.')
            return true;
    return strcmp(name, "[vdso]") == 0;
}
