#include "plugins/compilation.h"

#include "base/output.h"
#include "base/programs.h"
#include "base/scratch.h"
#include "plugins/source_text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *compilation_text(struct compilation *compilation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return *array_push(&compilation->strings) = text;
}

static char *in_folder(struct compilation *compilation, const char *name)
{
    return compilation_text(compilation, "%s/%s", compilation->folder, name);
}

bool compilation_write(struct compilation *compilation, const char *name, const char *prefix,
                       const void *bytes, size_t size, struct bough_error *error)
{
    char *path = in_folder(compilation, name);
    for (char *slash = path + strlen(compilation->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    struct output output;
    bool ok = output_open(&output, path, error) &&
              output_write(&output, prefix, strlen(prefix), error) &&
              output_write(&output, bytes, size, error) && output_publish(&output, error);
    output_close(&output);
    return ok;
}

bool compilation_open(struct compilation *compilation, struct bough_error *error)
{
    *compilation = (struct compilation){.folder = make_scratch_folder(error)};
    bool ok = compilation->folder;
    for (const struct kit_file *file = plugin_kit; ok && file->name; file++)
        ok = compilation_write(compilation, file->name, "", file->bytes, file->size, error);
    return ok;
}

void compilation_close(struct compilation *compilation)
{
    remove_scratch_folder(compilation->folder);
    for (size_t i = 0; i < compilation->strings.count; i++)
        free(compilation->strings.items[i]);
    free(compilation->strings.items);
    free(compilation->command.items);
}

void add_word(struct compilation *compilation, char *word)
{
    *array_push(&compilation->command) = word;
}

void add_words(struct compilation *compilation, const char *words)
{
    char *rest = compilation_text(compilation, "%s", words);
    for (char *word; (word = strtok_r(rest, " \t", &rest));)
        add_word(compilation, word);
}

void add_variable(struct compilation *compilation, const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    add_words(compilation, value && value[strspn(value, " \t")] ? value : otherwise);
}

bool add_macro(struct compilation *compilation, const struct setting *setting, const char *source,
               struct bough_error *error)
{
    add_word(compilation, compilation_text(compilation, "-D%s=%s", setting->key, setting->value));
    return mentions(source, setting->key) ||
           fail(error, "unknown key '%s'; a plug-in's keys are the macros that it uses",
                setting->key);
}

/* A redefined macro is only a warning, but it would make every point of a sweep the same. */
static bool check_log(struct compilation *compilation, const struct spec *spec,
                      const char *log_path, bool compiled, struct bough_error *error)
{
    file_image log = {0};
    if (!read_whole_file(log_path, &log, error)) {
        free(log.items);
        return false;
    }
    char *rest = *array_push(&compilation->strings) = log.items;
    const char *last = "the compiler gave no reason";
    for (char *line; (line = strtok_r(rest, "\n", &rest)); last = line) {
        if (!compiled && (strstr(line, "error") || strstr(line, "undefined reference")))
            return fail(error, "does not compile: %s", line);
        for (size_t i = 0; strstr(line, "redefined") && i < spec->settings.count; i++)
            if (mentions(line, spec->settings.items[i].key))
                return fail(error, "%s; put its #define under #ifndef", line);
    }
    return compiled || fail(error, "does not compile: %s", last);
}

bool compilation_run(struct compilation *compilation, const struct spec *spec, file_image *object,
                     struct bough_error *error)
{
    add_words(compilation, "-shared -fPIC -Wl,-Bsymbolic -Wl,--no-undefined -I");
    add_word(compilation, compilation->folder);
    add_words(compilation, "-x c");
    add_word(compilation, in_folder(compilation, "own_random.inc"));
    add_words(compilation, "-lm -o");
    add_word(compilation, in_folder(compilation, "plugin.so"));
    add_word(compilation, NULL);

    char *log = in_folder(compilation, "log"), **command = compilation->command.items;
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
    return check_log(compilation, spec, log, status == 0, error) &&
           read_whole_file(in_folder(compilation, "plugin.so"), object, error);
}
