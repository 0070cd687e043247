#include "tune/tune.h"

#include "base/programs.h"

#include <unistd.h>

/* A word as a shell must be given it. */
static char *quoted(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*word && !word[strspn(word, plain)])
        return copy_string(word);
    char *text = allocate(4 * strlen(word) + 3, 1), *end = stpcpy(text, "'");
    for (; *word; word++)
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    *end = '\'';
    return text;
}

/* Each word follows a blank, and any input comes last. */
static char *spell_arguments(char *const *words, const char *input)
{
    char *text = copy_string("");
    for (; *words; words++) {
        char *word = quoted(*words), *longer = format_string("%s %s", text, word);
        free(word);
        free(text);
        text = longer;
    }
    char *file = quoted(input), *whole = format_string("%s <%s", text, file);
    free(file);
    if (strcmp(input, "/dev/null") == 0)
        whole[strlen(text)] = '\0';
    free(text);
    return whole;
}

static void plan(stage_list *stages, const char *build, const char *program, char *const *arguments,
                 const char *input)
{
    char *word = quoted(program), *training = spell_arguments(arguments, input);
    plan_stages(stages, &(struct recipe){build, word, training});
    free(word);
    free(training);
}

/* The copy has no parent folder of the user's. */
static char *redirect_argument(const struct workspace *workspace, const char *word)
{
    const char *value = strstr(word, "=../");
    if (!value && strncmp(word, "../", strlen("../")) != 0)
        return workspace_redirect(workspace, word);
    value = value ? value + 1 : word;
    return format_string("%.*s%s/%s", (int)(value - word), word, workspace->source, value);
}

static void set_words(struct workload *workload, const struct tuning *tuning,
                      char *const *arguments)
{
    *array_push(&workload->words) = copy_string(tuning->request->training[0]);
    for (; *arguments; arguments++)
        *array_push(&workload->words) = redirect_argument(&tuning->workspace, *arguments);
    *array_push(&workload->words) = NULL;
}

/* A program that is yet to be built has no real path, and is taken to be under this folder. */
static bool find_original(struct tuning *tuning, struct bough_error *error)
{
    const struct workspace *workspace = &tuning->workspace;
    const char *name = tuning->request->training[0], *build = tuning->request->build;
    char *path = find_program(name);
    tuning->original = path ? realpath(path, NULL) : NULL;
    if (!tuning->original && path && build && !strstr(path, "../"))
        tuning->original = *path == '/'
                               ? copy_string(path)
                               : format_string("%s/%s", workspace->source,
                                               path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
    free(path);
    if (!tuning->original)
        return fail(error, "%s: no such program; give its path, such as ./%s", name,
                    basename(name));
    size_t length = strlen(workspace->source);
    tuning->is_inside = strncmp(tuning->original, workspace->source, length) == 0 &&
                        tuning->original[length] == '/';
    tuning->slot = tuning->is_inside
                       ? format_string("%s%s", workspace->root, tuning->original + length)
                       : format_string("%s/bin/%s", workspace->scratch, basename(name));
    return tuning->is_inside || !build ||
           fail(error,
                "%s: is not under this folder, and builds run in a copy of it; run tune from the "
                "project's top",
                name);
}

/* The steps call this very bough by name. */
static bool set_environment(const struct workspace *workspace, struct bough_error *error)
{
    char *folder = path_beside_self("", error);
    if (!folder)
        return false;
    char *path = format_string("%s:%s", folder, getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    setenv("PATH", path, true);
    setenv("PWD", workspace->root, true);
    free(folder);
    free(path);
    char *word = quoted(workspace->scratch);
    bool is_plain = *word != '\'';
    free(word);
    return is_plain || fail(error, "%s: builds would split this path; set TMPDIR to a plainer one",
                            workspace->scratch);
}

bool tuning_begin(struct tuning *tuning, const struct tune_request *request,
                  struct bough_error *error)
{
    *tuning = (struct tuning){.request = request};
    struct workspace *workspace = &tuning->workspace;
    if (!workspace_open(workspace, error) || !find_original(tuning, error) ||
        !set_environment(workspace, error))
        return false;
    tuning->output = format_string("%s/output", workspace->scratch);
    tuning->log = format_string("%s/log", workspace->scratch);
    set_words(&tuning->training, tuning, request->training + 1);
    set_words(&tuning->timing, tuning, request->timing ? request->timing : request->training + 1);
    char *build = request->build ? workspace_redirect(workspace, request->build) : NULL;
    plan(&tuning->stages, build, tuning->slot, tuning->training.words.items + 1, request->input);
    free(build);
    char *shown =
        format_string("./%s", tuning->is_inside ? tuning->original + strlen(workspace->source) + 1
                                                : basename(tuning->slot));
    plan(&tuning->shown_stages, request->build, shown, request->training + 1, request->input);
    free(shown);
    return tuning->stages.count > 0 ||
           fail(error, "found no tool to try; install BOLT%s",
                request->build ? ", gcc or clang" : ", or give --build");
}

static void free_words(word_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
}

void tuning_free(struct tuning *tuning)
{
    for (size_t i = 0; i < tuning->candidates.count; i++) {
        free(tuning->candidates.items[i].path);
        free(tuning->candidates.items[i].seconds.items);
        free(tuning->candidates.items[i].changes.items);
    }
    free(tuning->candidates.items);
    stages_free(&tuning->stages);
    stages_free(&tuning->shown_stages);
    free_words(&tuning->training.words);
    free_words(&tuning->timing.words);
    free(tuning->original);
    free(tuning->slot);
    free(tuning->output);
    free(tuning->log);
    workspace_close(&tuning->workspace);
}

bool install_build(const struct tuning *tuning, const char *path, struct bough_error *error)
{
    return copy_file(path, tuning->slot, S_IRWXU, error);
}

static void print_stage(const stage_list *stages, int index, FILE *out)
{
    const struct stage *stage = &stages->items[index];
    if (stage->base >= 0)
        print_stage(stages, stage->base, out);
    for (size_t i = 0; i < stage->steps.count; i++)
        fprintf(out, "    %s\n", stage->steps.items[i].command);
}

void print_recipe(const struct tuning *tuning, FILE *out)
{
    fprintf(out, "\nTo make it again%s:\n    P=$(mktemp -d)\n",
            tuning->request->build ? ", with each build from a clean tree" : "");
    if (!tuning->is_inside) {
        char *word = quoted(tuning->original);
        fprintf(out, "    cp %s .\n", word);
        free(word);
    }
    print_stage(&tuning->shown_stages, tuning->candidates.items[tuning->kept].stage, out);
}
