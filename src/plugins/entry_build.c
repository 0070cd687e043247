/* An entry is compiled from a copy, so that it finds the kit's stand-ins, and not its simulator's
 * headers beside it, which need more than they give it. Messages still name the original. */
#include "plugins/compilation.h"
#include "plugins/entry.h"
#include "plugins/source_text.h"

#include <unistd.h>

#define BLANKS "[[:space:]]*"

struct entry_build {
    struct compilation compilation;
    const struct entry *entry;
    const struct spec *spec;
    /* The second try: a later C++, and the entry's own copies of the simulator's headers. */
    bool is_lenient;
};

/* A value that has commas stands in brackets. */
static const char *setting_of(struct entry_build *build, const char *key)
{
    for (size_t i = 0; i < build->spec->settings.count; i++) {
        const char *value = build->spec->settings.items[i].value;
        size_t length = strlen(value);
        if (strcmp(build->spec->settings.items[i].key, key) == 0)
            return length > 1 && value[0] == '[' && value[length - 1] == ']'
                       ? compilation_text(&build->compilation, "%.*s", (int)length - 2, value + 1)
                       : value;
    }
    return NULL;
}

static char *quotable(struct compilation *compilation, const char *text)
{
    char *copy = compilation_text(compilation, "%s", text);
    for (char *byte = copy; (byte = strpbrk(byte, "\"\\\n\r"));)
        *byte = '?';
    return copy;
}

static const char *copy_name(struct compilation *compilation, const char *path)
{
    return compilation_text(compilation, "copy%s", quotable(compilation, path));
}

static bool copy_file(struct entry_build *build, const struct entry_file *file,
                      struct bough_error *error)
{
    struct compilation *compilation = &build->compilation;
    size_t start = strncmp(file->image.items, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const char *prefix =
        compilation_text(compilation, "#line 1 \"%s\"\n", quotable(compilation, file->path));
    return compilation_write(compilation, copy_name(compilation, file->path), prefix,
                             file->image.items + start, file->image.count - start, error);
}

static bool write_headers(struct entry_build *build, const char *names, const char *text,
                          struct bough_error *error)
{
    struct compilation *compilation = &build->compilation;
    char *rest = compilation_text(compilation, "%s", names ? names : "");
    for (const char *name; (name = strtok_r(rest, " ", &rest));)
        if (!compilation_write(compilation, compilation_text(compilation, "headers/%s", name), text,
                               "", 0, error))
            return false;
    return true;
}

/* Only the contests' headers are light enough to be taken from the entry. */
static bool keeps_own_headers(const struct entry_build *build)
{
    const struct entry *entry = build->entry;
    bool has_any = false;
    for (size_t i = 0; i < entry->files.count; i++)
        has_any |= entry->files.items[i].is_of_kit;
    return build->is_lenient && has_any && !entry->interface->landmark;
}

static bool lay_out_files(struct entry_build *build, struct bough_error *error)
{
    const struct entry *entry = build->entry;
    struct compilation *compilation = &build->compilation;
    bool keeps_own = keeps_own_headers(build);
    for (size_t i = 0; i < entry->files.count; i++)
        if ((keeps_own || !entry->files.items[i].is_of_kit) &&
            !copy_file(build, &entry->files.items[i], error))
            return false;
    const char *main = copy_name(compilation, entry->files.items[entry->main].path);
    const char *stand_in = compilation_text(compilation, "%s/stand_in.h", entry->interface->folder);
    add_words(compilation, "-include");
    add_word(compilation, compilation_text(compilation, "%s/headers/prelude", compilation->folder));
    /* It also reaches the one C file. */
    const char *prelude =
        compilation_text(compilation, "#ifdef __cplusplus\n#include <%s>\n#endif\n",
                         keeps_own ? "standard.h" : stand_in);
    add_word(compilation, compilation_text(compilation, "-DBOUGH_ENTRY_FILE=<%s>", main));
    return write_headers(build, "prelude", prelude, error) &&
           write_headers(build, entry->interface->replaced,
                         compilation_text(compilation, "#include <%s>\n", stand_in), error) &&
           write_headers(build, entry->interface->emptied, "", error) &&
           write_headers(build, "predictor.h",
                         compilation_text(compilation, "#include <%s>\n", main), error);
}

/* After the stand-ins come the entry's own folder, and the simulator's headers if it lies among
 * them. */
static void add_search_path(struct entry_build *build)
{
    struct compilation *compilation = &build->compilation;
    const struct interface *interface = build->entry->interface;
    char *folder = compilation_text(compilation, "%s", build->entry->files.items[0].path);
    add_word(compilation, compilation_text(compilation, "-I%s/headers", compilation->folder));
    add_word(compilation, compilation_text(compilation, "-idirafter%.*s.",
                                           (int)(basename(folder) - folder), folder));
    for (char *slash; interface->landmark && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        char *includes = compilation_text(compilation, "%s/%s", folder, interface->includes);
        if (access(compilation_text(compilation, "%s/%s", includes, interface->landmark), F_OK) ==
            0) {
            add_word(compilation, compilation_text(compilation, "-I%s", includes));
            return;
        }
    }
}

/* The last that the main file defines, which may well be built of the others. */
static const char *find_class(struct entry_build *build)
{
    const struct entry *entry = build->entry;
    const char *code = entry->files.items[entry->main].code, *rest = code, *name = NULL;
    for (char *found; (found = next_match(&rest, entry->interface->sign, 2)); free(found))
        name = compilation_text(&build->compilation, "%s", found);
    if (!name)
        return NULL;
    bool is_template =
        matches(code, compilation_text(&build->compilation,
                                       "template[^;{}#]*(class|struct)[[:space:]]+%s\\>", name));
    return compilation_text(&build->compilation, "%s%s", name, is_template ? "<>" : "");
}

/* `args` is a command line if the constructor takes one, and else its arguments in C++. */
static void add_arguments(struct entry_build *build, const char *class)
{
    struct compilation *compilation = &build->compilation;
    const char *given = setting_of(build, "args"), *words = "", *arguments = given ? given : "";
    char *rest = quotable(compilation, arguments);
    for (const char *word; (word = strtok_r(rest, " ,", &rest));)
        words = compilation_text(compilation, "%s\"%s\",", words, word);
    bool is_contest = strcmp(class, "PREDICTOR") == 0;
    if (is_contest &&
        matches(build->entry->code, "PREDICTOR" BLANKS "\\([^,)]*char[^,)]*," BLANKS "int"))
        arguments = "*command_line, command_length - 1, command_line + 1";
    else if (is_contest &&
             matches(build->entry->code, "PREDICTOR" BLANKS "\\(" BLANKS "int[^,)]*,[^,)]*char"))
        arguments = "command_length, command_line";
    add_word(compilation, compilation_text(compilation, "-DBOUGH_ENTRY_CLASS=%s", class));
    add_word(compilation, compilation_text(compilation, "-DBOUGH_ENTRY_ARGUMENTS=%s", arguments));
    add_word(compilation, compilation_text(compilation, "-DBOUGH_ENTRY_WORDS=%s", words));
}

static bool add_settings(struct entry_build *build, struct bough_error *error)
{
    const struct entry *entry = build->entry;
    struct compilation *compilation = &build->compilation;
    bool has_class = entry->interface->has_class;
    const char *class = has_class ? setting_of(build, "class") : "void";
    if (!class && !(class = find_class(build)))
        return fail(error, "defines no predictor's class; name one with class=[NAME]");
    add_arguments(build, class);
    for (size_t i = 0; i < build->spec->settings.count; i++) {
        const struct setting *setting = &build->spec->settings.items[i];
        bool is_own =
            has_class ? mentions("class args", setting->key) : strcmp(setting->key, "partial") == 0;
        if (!is_own && !add_macro(compilation, setting, entry->code, error))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(entry->interface->tests); i++) {
        const struct source_test *test = &entry->interface->tests[i];
        if (test->macro)
            add_word(compilation, compilation_text(compilation, "-D%s=%d", test->macro,
                                                   matches(entry->code, test->pattern)));
    }
    return true;
}

static void add_sources(struct entry_build *build)
{
    struct compilation *compilation = &build->compilation;
    const struct entry *entry = build->entry;
    add_words(compilation, "-x c++");
    add_word(compilation, compilation_text(compilation, "%s/%s/adapter.cc", compilation->folder,
                                           entry->interface->folder));
    for (size_t i = 0; i < entry->files.count; i++)
        if (entry->files.items[i].is_compiled)
            add_word(compilation,
                     compilation_text(compilation, "%s/%s", compilation->folder,
                                      copy_name(compilation, entry->files.items[i].path)));
    add_words(compilation, "-x none");
}

static bool check_needs(struct entry_build *build, struct bough_error *error)
{
    const char *code = build->entry->code;
    char *need =
        build->entry->interface == &cbp2025_hooks && !setting_of(build, "partial")
            ? next_match(&code, "(\\.|->)(dst_reg_value|src_reg_info|dst_reg_info|mem_va)", 2)
            : NULL;
    if (need)
        error_set(error,
                  "reads %s, but a branch trace has no registers or memory; use the contest's "
                  "simulator, or give partial=1 to run it without them",
                  need);
    bool is_met = !need;
    free(need);
    return is_met;
}

static bool try_build(struct entry_build build, file_image *object, struct bough_error *error)
{
    struct compilation *compilation = &build.compilation;
    bool ok = compilation_open(compilation, error) && check_needs(&build, error);
    if (ok) {
        add_variable(compilation, "CXX", "c++");
        add_words(compilation, "-O3 -w -fvisibility=hidden");
        add_words(compilation, build.entry->interface->flags);
        add_words(compilation, build.is_lenient ? "-std=gnu++20" : "");
        add_search_path(&build);
        add_sources(&build);
    }
    ok = ok && lay_out_files(&build, error) && add_settings(&build, error);
    add_variable(compilation, "CXXFLAGS", "");
    ok = ok && compilation_run(compilation, build.spec, object, error);
    compilation_close(compilation);
    return ok;
}

/* A use of a target is one that does not follow a type, as a parameter does, or a cast to void. */
static bool reads_targets(const struct entry *entry)
{
    return matches(entry->code, "([^[:alnum:]_[:space:])]|return)" BLANKS
                                "[[:alnum:]_]*([Tt]arget|next_?[pP][cC])");
}

bool entry_build(const struct spec *spec, struct built_plugin *plugin, struct bough_error *error)
{
    struct entry entry;
    struct bough_error later_error;
    struct entry_build build = {.entry = &entry, .spec = spec}, lenient = build;
    lenient.is_lenient = true;
    bool ok = entry_find(&entry, spec->name, error) &&
              (try_build(build, &plugin->object, error) ||
               try_build(lenient, &plugin->object, &later_error));
    plugin->reads_targets = ok && reads_targets(&entry);
    entry_free(&entry);
    return ok;
}
