#include "compiler/driver.h"

#include "base/files.h"
#include "base/say.h"
#include "compiler/compilation.h"
#include "compiler/jobs.h"
#include "compiler/linking.h"
#include "compiler/side_files.h"
#include "formats/guard.h"

#include <inttypes.h>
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

/* ccache learns a compilation's inputs from the line markers in the preprocessor's output, and
 * hashes that output. */
static bool mark_profile(struct driver *driver, const word_list *job, struct bough_error *error)
{
    const char *path = job_value(job, "-o"), *profile = driver->settings->profile;
    if (!profile || !path || !job_find(job, "-E") || job_find(job, "-P") || job_find(job, "-dM"))
        return true;
    file_image image = {0};
    bool ok = read_whole_file(profile, &image, error);
    FILE *out = !ok ? NULL : strcmp(path, "-") == 0 ? stdout : fopen(path, "ae");
    if (out) {
        if (!strpbrk(profile, "\"\\\n"))
            fprintf(out, "# 1 \"%s\"\n", profile);
        fprintf(out, "# 1 \"<profile %016" PRIx64 ">\"\n", hash_bytes(image.items, image.count));
    }
    free(image.items);
    return ok && ((out && (out == stdout ? fflush(out) : fclose(out)) == 0) ||
                  fail(error, "%s: cannot write; make room", path));
}

static bool run_job(struct driver *driver, word_list *job, int *status, struct bough_error *error)
{
    const char *profile = driver->settings->profile;
    if (profile && job_find(job, "-cc1") && job_find(job, "-dependency-file")) {
        *array_push(job) = NULL;
        memmove(job->items + 3, job->items + 2, (job->count - 3) * sizeof *job->items);
        job->items[2] = workshop_text(&driver->workshop, "-fdepfile-entry=%s", profile);
    }
    if (job_makes_code(job))
        return compile_job(&driver->workshop, driver->settings, job, status, error);
    return job_run(&driver->workshop, job, status, error) &&
           (*status != 0 || mark_profile(driver, job, error));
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
        word_list *job = &driver->plan.jobs.items[i];
        int own = 0;
        bool is_skipped = uses_any(job, &missing);
        if (!is_skipped)
            ran = run_job(driver, job, &own, error);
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

/* The argument of -MJ, or NULL. */
static const char *database_path(const word_list *command)
{
    const char *path = NULL;
    for (size_t i = 1; i < command->count; i++)
        if (strncmp(command->items[i], "-MJ", 3) == 0)
            path = command->items[i][3] ? command->items[i] + 3 : job_value(command, "-MJ");
    return path;
}

/* Clang's driver writes -MJ's file itself, but not while it only shows its plan. */
static bool write_database(struct driver *driver, struct bough_error *error)
{
    const char *path = database_path(&driver->command);
    if (!path)
        return true;
    word_list job = {0};
    job_add(&job, driver->command.items[0], "-fdriver-only", NULL);
    for (size_t i = 1; i < driver->command.count; i++)
        job_add(&job, driver->command.items[i], NULL);
    int status;
    bool ran = job_run_with(&driver->workshop, &job, &(struct redirection){.errors = "/dev/null"},
                            &status, error);
    free(job.items);
    struct stat written;
    return ran && (stat(path, &written) != 0 || !S_ISREG(written.st_mode) ||
                   copy_replacing(path, path, " \"-fdriver-only\",", "", error));
}

/* Clang has its own words for a path that it cannot write. */
static bool guard_files(const struct driver *driver, struct bough_error *error)
{
    const char *output = job_value(&driver->command, "-o"), *profile = driver->settings->profile;
    return !output || file_is_empty(output) ||
           ((!profile || guard_input(profile, "the profile", error)) &&
            guard_output(output, OUTPUT_OTHER, error));
}

static bool drive(struct driver *driver, int *status, struct bough_error *error)
{
    struct job_list *plan = &driver->plan;
    if (!guard_files(driver, error) ||
        !job_list_make(plan, &driver->workshop, &driver->command, error))
        return false;
    size_t link = SIZE_MAX;
    bool compiles = false, has_profile = driver->settings->profile;
    for (size_t i = 0; i < plan->jobs.count && !plan->has_errors; i++) {
        const word_list *job = &plan->jobs.items[i];
        compiles |= job_makes_code(job) || (has_profile && is_frontend(job));
        link = makes_image(job) ? i : link;
    }
    bool only_shows =
        job_find(&driver->command, "-###") || job_find(&driver->command, "-fdriver-only");
    if (compiles && !only_shows && !write_database(driver, error))
        return false;
    if (link != SIZE_MAX && driver->settings->instruments) {
        if (!add_runtime(&driver->command, &plan->jobs.items[link], plan->target, &driver->workshop,
                         error))
            return false;
        job_list_free(plan);
        if (compiles && !job_list_make(plan, &driver->workshop, &driver->command, error))
            return false;
    }
    if (!compiles || only_shows)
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
