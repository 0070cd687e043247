#include "compiler/driver.h"

#include "base/say.h"
#include "compiler/jobs.h"
#include "compiler/linking.h"
#include "compiler/rewrite.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct driver {
    const struct settings *settings;
    struct workshop workshop;
    word_list command;
    struct job_list plan;
};

static bool is_frontend(const word_list *job)
{
    return job->count > 1 && strncmp(job->items[1], "-cc1", 4) == 0;
}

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

static bool has_word_starting(const word_list *job, const char *start)
{
    for (size_t i = 0; i < job->count; i++)
        if (strncmp(job->items[i], start, strlen(start)) == 0)
            return true;
    return false;
}

static word_list first_half(const word_list *job, const struct rewriting *files)
{
    word_list half = {0};
    size_t action = find_action(job), output = job_find(job, "-o") + 1;
    for (size_t i = 0; i < job->count; i++)
        job_add(&half,
                i == action   ? "-emit-llvm-bc"
                : i == output ? files->input
                              : job->items[i],
                NULL);
    if (files->strips_debug_info)
        job_add(&half, "-debug-info-kind=line-tables-only", "-dwarf-version=5", NULL);
    return half;
}

static bool is_done_by_first_half(const char *option)
{
    return strcmp(option, "-dependency-file") == 0 ||
           strcmp(option, "-serialize-diagnostic-file") == 0 ||
           strcmp(option, "-opt-record-file") == 0;
}

/* A frontend job ends with -x, a language and its input. */
static word_list second_half(const word_list *job, const struct rewriting *files)
{
    word_list half = {0};
    for (size_t i = 0; i + 3 < job->count; i++) {
        if (is_done_by_first_half(job->items[i]))
            i++;
        else if (strcmp(job->items[i], "-v") != 0)
            job_add(&half, job->items[i], NULL);
    }
    job_add(&half, "-disable-llvm-passes", "-x", "ir", files->output, NULL);
    return half;
}

static bool compile(struct driver *driver, const word_list *job, int *status,
                    struct bough_error *error)
{
    struct workshop *workshop = &driver->workshop;
    const struct settings *settings = driver->settings;
    struct rewriting files = {
        .input = workshop_text(workshop, "%s/before.bc", workshop->folder),
        .output = workshop_text(workshop, "%s/after.bc", workshop->folder),
        /* Line tables can change what the optimiser does, so a profile's two builds both get them.
         */
        .strips_debug_info = !has_word_starting(job, "-debug-info-kind=") &&
                             strcmp(job->items[job->count - 2], "ir") != 0,
    };
    word_list first = first_half(job, &files), second = second_half(job, &files);
    /* Labels that are instrumented later still need their lines. */
    files.strips_debug_info &= settings->instruments || !settings->labels;
    bool ran = job_run(workshop, &first, status, error) &&
               (*status != 0 || (rewrite_bitcode(&files, settings, error) &&
                                 job_run(workshop, &second, status, error)));
    free(first.items);
    free(second.items);
    return ran;
}

/* As clang does, so that no stale file passes for the result. */
static void remove_output(const word_list *job)
{
    const char *path = job_value(job, "-o");
    struct stat status;
    if (path && strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(path);
}

static bool uses_any(const word_list *job, const word_list *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (job_find(job, files->items[i]))
            return true;
    return false;
}

/* Like clang, it compiles every file that it can, and skips what depends on one that failed. */
static bool run_plan(struct driver *driver, int *status, struct bough_error *error)
{
    word_list missing = {0};
    bool ran = true;
    for (size_t i = 0; ran && i < driver->plan.jobs.count; i++) {
        const word_list *job = &driver->plan.jobs.items[i];
        int own = 0;
        bool is_skipped = uses_any(job, &missing);
        if (!is_skipped)
            ran = find_action(job) ? compile(driver, job, &own, error)
                                   : job_run(&driver->workshop, job, &own, error);
        if (is_skipped || own != 0)
            job_add(&missing, job_value(job, "-o"), NULL);
        if (!ran || own != 0)
            remove_output(job);
        if (own > 1 || (own != 0 && !is_frontend(job)))
            say("%s failed with status %d; -v shows how it was run", job->items[0], own);
        *status = own != 0 ? 1 : *status;
    }
    free(missing.items);
    return ran;
}

static void print_lines(const word_list *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        fprintf(stderr, "%s\n", lines->items[i]);
}

static bool drive(struct driver *driver, int *status, struct bough_error *error)
{
    struct job_list *plan = &driver->plan;
    if (!job_list_make(plan, &driver->workshop, &driver->command, error))
        return false;
    size_t link = SIZE_MAX;
    bool compiles = false;
    for (size_t i = 0; i < plan->jobs.count && !plan->has_errors; i++) {
        const word_list *job = &plan->jobs.items[i];
        compiles |= find_action(job) != 0;
        link = makes_image(job) ? i : link;
    }
    if (link != SIZE_MAX && driver->settings->instruments) {
        if (!add_runtime(&driver->command, &plan->jobs.items[link], &driver->workshop, error))
            return false;
        job_list_free(plan);
        if (compiles && !job_list_make(plan, &driver->workshop, &driver->command, error))
            return false;
    }
    if (!compiles || job_find(&driver->command, "-###"))
        return job_run(&driver->workshop, &driver->command, status, error);

    driver->workshop.is_verbose = job_find(&driver->command, "-v");
    if (driver->workshop.is_verbose)
        print_lines(&plan->banner);
    print_lines(&plan->messages);
    *status = plan->has_errors;
    return plan->has_errors || run_plan(driver, status, error);
}

bool drive_clang(bool is_cxx, const struct settings *settings, int *status,
                 struct bough_error *error)
{
    const char *clang = is_cxx ? CLANG_PROGRAM "++" : CLANG_PROGRAM;
    if (access(clang, X_OK) != 0)
        return fail(error, "%s is missing; install clang 19 (on Debian, clang-19)", clang);
    struct driver driver = {.settings = settings};
    if (!workshop_open(&driver.workshop, error))
        return false;
    job_add(&driver.command, clang, NULL);
    for (size_t i = 0; i < settings->rest.count; i++)
        job_add(&driver.command, settings->rest.items[i], NULL);
    bool ran = drive(&driver, status, error);
    job_list_free(&driver.plan);
    free(driver.command.items);
    workshop_close(&driver.workshop);
    return ran;
}
