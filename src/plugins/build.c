/* Compiles a plug-in in a scratch folder. No shell is involved. */
#include "plugins/build.h"
#include "base/output.h"
#include "base/programs.h"
#include "base/scratch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct build {
    const struct spec *spec;
    bool exports_all;
    char *folder;
    ARRAY(char *) strings; /* Freed at the end. */
    ARRAY(char *) command;
    file_image source; /* All of the user's text, in which to look for the keys. */
};

static char *keep(struct build *build, char *text)
{
    return *array_push(&build->strings) = text;
}

static char *in_folder(struct build *build, const char *name)
{
    return keep(build, format_string("%s/%s", build->folder, name));
}

static void add_word(struct build *build, char *word)
{
    *array_push(&build->command) = word;
}

static void add_words(struct build *build, const char *words)
{
    char *rest = keep(build, copy_string(words));
    for (char *word; (word = strtok_r(rest, " \t", &rest));)
        add_word(build, word);
}

static void add_variable(struct build *build, const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    add_words(build, value && value[strspn(value, " \t")] ? value : otherwise);
}

static bool has_suffix(const char *text, const char *suffix)
{
    const char *dot = strrchr(text, '.');
    return dot && strcmp(dot, suffix) == 0;
}

static bool write_file(const char *path, const char *prefix, const void *bytes, size_t size,
                       struct bough_error *error)
{
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    bool ok = output_write(&output, prefix, strlen(prefix), error) &&
              output_write(&output, bytes, size, error) && output_publish(&output, error);
    output_close(&output);
    return ok;
}

static bool unpack_kit(struct build *build, struct bough_error *error)
{
    mkdir(in_folder(build, "bough"), 0700);
    mkdir(in_folder(build, "cbp2016"), 0700);
    for (const struct kit_file *file = plugin_kit; file->name; file++)
        if (!write_file(in_folder(build, file->name), "", file->bytes, file->size, error))
            return false;
    return true;
}

/* An entry is compiled from a copy, so that it finds the adapter's headers, and not the contest
 * kit's beside it, which need Boost. Messages still name the original. */
static bool copy_entry_file(struct build *build, const char *path, const char *name,
                            struct bough_error *error)
{
    size_t start = build->source.count;
    if (!read_whole_file(path, &build->source, error))
        return false;
    if (strncmp(build->source.items + start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    char *shown = keep(build, copy_string(path));
    for (char *byte = shown; (byte = strpbrk(byte, "\"\\\n\r"));)
        *byte = '?';
    char *copy = in_folder(build, keep(build, format_string("cbp2016/%s", name)));
    return write_file(copy,
                      keep(build, format_string("#include \"utils.h\"\n#line 1 \"%s\"\n", shown)),
                      build->source.items + start, build->source.count - start, error);
}

static bool plan_cbp2016(struct build *build, bool is_folder, struct bough_error *error)
{
    const char *path = build->spec->name;
    char *stem =
        keep(build, is_folder ? format_string("%s/predictor", path)
                              : format_string("%.*s", (int)(strrchr(path, '.') - path), path));
    const char *name = basename(stem);
    char *header = keep(build, format_string("%s.h", name));
    char *body =
        keep(build, format_string("%s%s", stem, has_suffix(path, ".cpp") ? ".cpp" : ".cc"));
    if (!copy_entry_file(build, keep(build, format_string("%s.h", stem)), header, error))
        return false;
    add_variable(build, "CXX", "c++");
    add_words(build, "-std=gnu++11 -O3 -w");
    add_word(build, keep(build, format_string("-DBOUGH_ENTRY_HEADER=\"%s\"", header)));
    add_word(build, keep(build, format_string("-iquote%.*s.", (int)(name - stem), stem)));
    add_word(build, in_folder(build, "cbp2016/adapter.cc"));
    if (access(body, F_OK) == 0 || !(is_folder || has_suffix(path, ".h"))) {
        if (!copy_entry_file(build, body, "entry.cc", error))
            return false;
        add_word(build, in_folder(build, "cbp2016/entry.cc"));
    }
    add_variable(build, "CXXFLAGS", "");
    return true;
}

static bool plan_c(struct build *build, struct bough_error *error)
{
    const char *path = build->spec->name;
    add_variable(build, "CC", "cc");
    add_words(build, "-O3 -march=native -Werror=implicit-function-declaration");
    add_word(build,
             keep(build, format_string("%s%s", *path == '-' || *path == '@' ? "./" : "", path)));
    add_variable(build, "CFLAGS", "");
    return read_whole_file(path, &build->source, error);
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static bool mentions(const file_image *source, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = source->items; length && (found = strstr(found, word)); found++)
        if ((found == source->items || !is_word_byte(found[-1])) && !is_word_byte(found[length]))
            return true;
    return false;
}

static bool add_macros(struct build *build, struct bough_error *error)
{
    for (size_t i = 0; i < build->spec->settings.count; i++) {
        const struct setting *setting = &build->spec->settings.items[i];
        if (!mentions(&build->source, setting->key))
            return fail(error, "unknown key '%s'; a plug-in's keys are the macros that it uses",
                        setting->key);
        add_word(build, keep(build, format_string("-D%s=%s", setting->key, setting->value)));
    }
    return true;
}

/* A redefined macro is only a warning, but it would make every point of a sweep the same. */
static bool check_log(struct build *build, const char *log_path, bool compiled,
                      struct bough_error *error)
{
    file_image log = {0};
    if (!read_whole_file(log_path, &log, error)) {
        free(log.items);
        return false;
    }
    char *rest = keep(build, log.items);
    const char *last = "the compiler gave no reason";
    for (char *line; (line = strtok_r(rest, "\n", &rest)); last = line) {
        if (!compiled && (strstr(line, "error") || strstr(line, "undefined reference")))
            return fail(error, "does not compile: %s", line);
        for (size_t i = 0; strstr(line, "redefined") && i < build->spec->settings.count; i++)
            if (mentions(&(file_image){.items = line}, build->spec->settings.items[i].key))
                return fail(error, "%s; put its #define under #ifndef", line);
    }
    return compiled || fail(error, "does not compile: %s", last);
}

static bool compile(struct build *build, struct bough_error *error)
{
    if (!build->exports_all)
        add_word(build, "-fvisibility=hidden");
    add_words(build, "-shared -fPIC -Wl,-Bsymbolic -Wl,--no-undefined -I");
    add_word(build, build->folder);
    add_words(build, "-x c");
    add_word(build, in_folder(build, "own_random.inc"));
    add_words(build, "-lm -o");
    add_word(build, in_folder(build, "plugin.so"));
    add_word(build, NULL);

    char *log = in_folder(build, "log"), **command = build->command.items;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    int status = run_program(command, &actions, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status < 0)
        return fail(error, "cannot run %s: %s; install a compiler, or name one in CC or CXX",
                    command[0], strerror(errno));
    return check_log(build, log, status == 0, error);
}

static bool build_in_scratch(struct build build, bool is_c, bool is_folder, file_image *object,
                             struct bough_error *error)
{
    build.folder = make_scratch_folder(error);
    bool ok = build.folder && unpack_kit(&build, error) &&
              (is_c ? plan_c(&build, error) : plan_cbp2016(&build, is_folder, error)) &&
              add_macros(&build, error) && compile(&build, error) &&
              read_whole_file(in_folder(&build, "plugin.so"), object, error);
    remove_scratch_folder(build.folder);
    for (size_t i = 0; i < build.strings.count; i++)
        free(build.strings.items[i]);
    free(build.strings.items);
    free(build.command.items);
    free(build.source.items);
    return ok;
}

bool plugin_build(const struct spec *spec, file_image *object, struct bough_error *error)
{
    const char *path = spec->name;
    struct stat status;
    if (stat(path, &status) != 0)
        return fail(error, "cannot read it: %s; check the path, or see 'bough predictors'",
                    strerror(errno));
    if (has_suffix(path, ".so"))
        return spec->settings.count == 0
                   ? read_whole_file(path, object, error)
                   : fail(error, "a compiled plug-in takes no keys; name its source instead");
    bool is_folder = S_ISDIR(status.st_mode), is_c = !is_folder && has_suffix(path, ".c");
    if (!is_folder && !is_c && !has_suffix(path, ".h") && !has_suffix(path, ".cc") &&
        !has_suffix(path, ".cpp"))
        return fail(error, "not a plug-in; name a .c or .so file, or a CBP2016 predictor.h");

    return build_in_scratch((struct build){.spec = spec}, is_c, is_folder, object, error);
}

bool routines_build(const char *path, file_image *object, struct bough_error *error)
{
    struct spec spec = {.name = (char *)path};
    return build_in_scratch((struct build){.spec = &spec, .exports_all = true}, true, false, object,
                            error);
}
