#include "plugins/compilation.h"
#include "plugins/entry.h"

#include <errno.h>
#include <sys/stat.h>

static bool has_suffix(const char *text, const char *suffix)
{
    const char *dot = strrchr(text, '.');
    return dot && strcmp(dot, suffix) == 0;
}

static bool build_c(const struct spec *spec, const char *flags, file_image *object,
                    struct bough_error *error)
{
    const char *path = spec->name;
    struct compilation compilation;
    file_image source = {0};
    bool ok = compilation_open(&compilation, error) && read_whole_file(path, &source, error);
    add_variable(&compilation, "CC", "cc");
    add_words(&compilation, "-O3 -march=native -Werror=implicit-function-declaration");
    add_words(&compilation, flags);
    add_word(&compilation, compilation_text(&compilation, "%s%s",
                                            *path == '-' || *path == '@' ? "./" : "", path));
    add_variable(&compilation, "CFLAGS", "");
    for (size_t i = 0; ok && i < spec->settings.count; i++)
        ok = add_macro(&compilation, &spec->settings.items[i], source.items, error);
    ok = ok && compilation_run(&compilation, spec, object, error);
    compilation_close(&compilation);
    free(source.items);
    return ok;
}

bool plugin_build(const struct spec *spec, struct built_plugin *plugin, struct bough_error *error)
{
    const char *path = spec->name;
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "cannot read it: %s; check the path, or see 'bough predictors'",
                    strerror(errno));
    if (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && is_cxx_file(path)))
        return entry_build(spec, plugin, error);
    if (has_suffix(path, ".c"))
        return build_c(spec, "-fvisibility=hidden", &plugin->object, error);
    if (!has_suffix(path, ".so"))
        return fail(error, "not a plug-in; name a .c or .so file, or another simulator's C++");
    return spec->settings.count == 0
               ? read_whole_file(path, &plugin->object, error)
               : fail(error, "a compiled plug-in takes no keys; name its source instead");
}

bool routines_build(const char *path, file_image *object, struct bough_error *error)
{
    return build_c(&(struct spec){.name = (char *)path}, "", object, error);
}
