/* The first half of the job writes optimised bitcode, and the second compiles what bough made of
 * it. The second knows nothing of the source, its lines or its pragmas. So when it has something to
 * say, or a record of the whole compilation is wanted, the job is also run as it was planned, for
 * its messages and records alone. */
#include "compiler/compilation.h"

#include "compiler/rewrite.h"
#include "compiler/side_files.h"

#include <unistd.h>

struct compilation {
    struct workshop *workshop;
    const word_list *job;
    struct rewriting files;
    const char *input; /* A copy of standard input, if that is the source. */
    const char *first_log, *second_log;
};

/* The place of the word that asks for code, or 0 for any other job. */
static size_t find_action(const word_list *job)
{
    static const char *const actions[] = {"-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"};
    /* -save-temps keeps the IR as it is before the optimiser, and compiles that in another job. */
    bool is_early = job_find(job, "-disable-llvm-passes") &&
                    (job_find(job, "-save-temps=cwd") || job_find(job, "-save-temps=obj"));
    if (job_find(job, "-cc1") != 1 || is_early || !job_value(job, "-o"))
        return 0;
    size_t place = 0;
    for (size_t i = 0; i < COUNT_OF(actions) && !place; i++)
        place = job_find(job, actions[i]);
    return place;
}

bool job_makes_code(const word_list *job)
{
    return find_action(job) != 0;
}

/* These lists name options that take the next word, or that end in '=' or '*' and have a value
 * joined on, or that end in '!' and stand alone. */
static const char *const records[] = {"-serialize-diagnostic-file", "-opt-record-file",
                                      "-ftime-trace=", NULL};
static const char *const of_source[] = {"-dependency-file", "-header-include-file", "-v!", NULL};
static const char *const of_final_code[] = {"-split-dwarf-output", "-stack-usage-file",
                                            "-fthin-link-bitcode=", NULL};
static const char *const fat_objects[] = {"-ffat-lto-objects!", NULL};
static const char *const instrumenting[] = {"-fsanitize*",    "-fprofile*",      "-coverage-*",
                                            "-fpass-plugin=", "-fpseudo-probe*", NULL};

/* How many words the option takes up, if it is in the list; else 0. */
static size_t listed_length(const char *word, const char *const *options)
{
    for (; *options; options++) {
        size_t length = strlen(*options) - 1;
        char last = (*options)[length];
        if (strcmp(word, *options) == 0 && last != '=')
            return 2;
        if (strchr("=*!", last) && strncmp(word, *options, length) == 0 &&
            (last == '*' || word[length] == (last == '=' ? '=' : '\0')))
            return 1;
    }
    return 0;
}

/* Returns whether there were any. */
static bool drop_options(word_list *job, const char *const *options)
{
    size_t kept = 0, before = job->count;
    for (size_t i = 0; i < job->count;) {
        size_t length = listed_length(job->items[i], options);
        if (length == 0)
            job->items[kept++] = job->items[i];
        i += MAX(length, 1);
    }
    job->count = kept;
    return kept < before;
}

static bool has_option(const word_list *job, const char *const *options)
{
    for (size_t i = 0; i < job->count; i++)
        if (listed_length(job->items[i], options))
            return true;
    return false;
}

/* A frontend job ends with -x, a language and its input. */
static word_list copy_job(const word_list *job, const char *output)
{
    word_list copy = {0};
    memcpy(array_extend(&copy, job->count), job->items, job->count * sizeof *job->items);
    if (output)
        copy.items[job_find(job, "-o") + 1] = output;
    return copy;
}

/* Frees the job. */
static bool run_copy(const struct compilation *compilation, word_list job, const char *log,
                     int *status, struct bough_error *error)
{
    struct redirection streams = {.input = compilation->input, .errors = log};
    bool ran = job_run_with(compilation->workshop, &job, &streams, status, error);
    free(job.items);
    return ran;
}

static word_list first_half(const struct compilation *compilation)
{
    word_list half = copy_job(compilation->job, compilation->files.input);
    half.items[find_action(compilation->job)] = "-emit-llvm-bc";
    drop_options(&half, fat_objects); /* It would embed a copy of the code before bough saw it. */
    if (compilation->files.strips_debug_info)
        job_add(&half, "-debug-info-kind=line-tables-only", "-dwarf-version=5", NULL);
    return half;
}

static word_list second_half(const struct compilation *compilation, const char *extra)
{
    word_list half = copy_job(compilation->job, NULL);
    half.count -= 3;
    drop_options(&half, records);
    drop_options(&half, of_source);
    /* Only the passes embed a fat object's bitcode, and optimise its own code to the end. */
    if (has_option(&half, fat_objects))
        drop_options(&half, instrumenting);
    else
        job_add(&half, "-disable-llvm-passes", NULL);
    job_add(&half, "-x", "ir", compilation->files.output, extra, NULL);
    return half;
}

static bool run_as_planned(const struct compilation *compilation, int *status,
                           struct bough_error *error)
{
    word_list job = copy_job(compilation->job, workshop_file(compilation->workshop, "unused"));
    drop_options(&job, of_final_code);
    return run_copy(compilation, job, NULL, status, error);
}

static bool finish(const struct compilation *compilation, int *status, struct bough_error *error)
{
    int second_status;
    if (!run_copy(compilation, second_half(compilation, NULL), compilation->second_log,
                  &second_status, error))
        return false;
    if (second_status == 0 && file_is_empty(compilation->second_log) &&
        !has_option(compilation->job, records)) {
        replay_log(compilation->first_log);
        return true;
    }
    if (!run_as_planned(compilation, status, error))
        return false;
    /* If clang is content, -Werror failed the second half for a warning that is not the source's.
     */
    return *status != 0 || second_status == 0 ||
           run_copy(compilation, second_half(compilation, "-w"), NULL, status, error);
}

/* Without debug information, a function in -fstack-usage's file is named for its module. */
static bool mend_stack_usage(const struct compilation *compilation, struct bough_error *error)
{
    const word_list *job = compilation->job;
    const char *path = job_value(job, "-stack-usage-file");
    return !path || access(path, F_OK) != 0 ||
           copy_replacing(path, path, compilation->files.output, job->items[job->count - 1], error);
}

bool compile_job(struct workshop *workshop, const struct settings *settings, const word_list *job,
                 int *status, struct bough_error *error)
{
    static const char *const debug_info[] = {"-debug-info-kind=", NULL};
    struct compilation compilation = {
        .workshop = workshop,
        .job = job,
        .files.input = workshop_file(workshop, "before.bc"),
        .files.output = workshop_file(workshop, "after.bc"),
        /* Line tables can change what the optimiser does, so a profile's two builds both get them.
         */
        .files.strips_debug_info =
            !has_option(job, debug_info) && strcmp(job->items[job->count - 2], "ir") != 0,
        .first_log = workshop_file(workshop, "first.log"),
        .second_log = workshop_file(workshop, "second.log"),
    };
    if (strcmp(job->items[job->count - 1], "-") == 0) {
        compilation.input = workshop_file(workshop, "input");
        if (!copy_replacing("-", compilation.input, NULL, NULL, error))
            return false;
    }
    if (!run_copy(&compilation, first_half(&compilation), compilation.first_log, status, error))
        return false;
    /* Labels that are instrumented later still need their lines. */
    compilation.files.strips_debug_info &= settings->instruments || !settings->labels;
    unlink(compilation.files.output);
    if (*status == 0 && rewrite_bitcode(&compilation.files, settings, error))
        return finish(&compilation, status, error) && mend_stack_usage(&compilation, error);
    replay_log(compilation.first_log);
    return *status != 0;
}
