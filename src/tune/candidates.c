/* Runs the stages. One that fails costs only the routes that need it. */
#include "base/files.h"
#include "base/say.h"
#include "tune/jobs.h"
#include "tune/tune.h"

#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its first that speaks of an error, or else its last. */
static char *telling_line(const char *path)
{
    file_image log = {0};
    const char *found = "";
    if (read_whole_file(path, &log, &(struct bough_error){0}))
        for (char *rest = log.items, *line;
             !strcasestr(found, "error") && (line = strsep(&rest, "\n"));)
            found = *line ? line : found;
    char *text = format_string("%.300s", found);
    free(log.items);
    return text;
}

static bool run_shell(const struct tuning *tuning, const char *command, int *status,
                      struct bough_error *error)
{
    char *script =
        format_string("P=%s/profiles; mkdir -p $P; %s", tuning->workspace.scratch, command);
    struct job job = {"/bin/sh",
                      (char *[]){"sh", "-c", script, NULL},
                      tuning->workspace.root,
                      "/dev/null",
                      .output = tuning->log,
                      .log = tuning->log};
    struct job_result result = {0};
    bool ran = run_job(&job, &result, error);
    free(script);
    *status = result.wait_status;
    return ran;
}

static bool fail_with_log(const struct tuning *tuning, const char *what, struct bough_error *error)
{
    char *line = telling_line(tuning->log);
    error_set(error, "%s%s%s", what, *line ? ": " : "", line);
    free(line);
    return false;
}

/* Takes the program at `path` through a step, in a fresh copy of the folder. A training run may end
 * as it likes: its profile is what counts. */
static bool run_step(struct tuning *tuning, const struct step *step, const char *path,
                     struct bough_error *error)
{
    bool is_clean = workspace_changes(&tuning->workspace, tuning->slot) == 0;
    if ((!is_clean || step->kind == STEP_BUILD) && !workspace_reset(&tuning->workspace, error))
        return false;
    if (step->kind == STEP_BUILD)
        unlink(tuning->slot);
    else if (!install_build(tuning, path, error))
        return false;
    int status;
    if (!run_shell(tuning, step->command, &status, error))
        return false;
    if (step->kind == STEP_TRAIN)
        return true;
    if (status != 0)
        return fail_with_log(tuning,
                             step->kind == STEP_BUILD ? "the build failed"
                                                      : "no profile could be made or used",
                             error);
    if (access(tuning->slot, X_OK) != 0)
        return fail(error, "the build did not make %s", tuning->request->training[0]);
    return copy_file(tuning->slot, path, S_IRWXU, error);
}

static struct candidate *add_candidate(struct tuning *tuning, const char *name, int stage)
{
    struct candidate *candidate = array_push(&tuning->candidates);
    *candidate = (struct candidate){
        name, stage, .path = format_string("%s/builds/%s", tuning->workspace.scratch, name)};
    return candidate;
}

static bool is_elf(const char *path)
{
    char start[4] = {0};
    FILE *file = fopen(path, "re");
    bool is_read = file && fread(start, sizeof start, 1, file) == 1;
    if (file)
        fclose(file);
    return is_read && memcmp(start, "\177ELF", sizeof start) == 0;
}

/* So that a wrong command is said once, and not for each route. */
static bool try_build(struct tuning *tuning, const char *path, struct bough_error *error)
{
    say("building it as it is");
    char *build = workspace_redirect(&tuning->workspace, tuning->request->build);
    struct step step = {STEP_BUILD,
                        format_string("export CC=\"${CC-cc}\" CXX=\"${CXX-c++}\" "
                                      "CFLAGS=\"${CFLAGS--O2}\" CXXFLAGS=\"${CXXFLAGS--O2}\"; %s",
                                      build)};
    struct bough_error cause;
    bool built = run_step(tuning, &step, path, &cause);
    free(step.command);
    free(build);
    return built || fail(error, "%s; --build must configure and build it in a copy of this folder",
                         cause.message);
}

/* A build whose files name the user's folder may have written there. */
static bool put_back(const char *saved, const char *path, mode_t mode, struct bough_error *error)
{
    if (access(path, F_OK) == 0 && digest_file(path) == digest_file(saved))
        return true;
    return copy_file(saved, path, mode, error) &&
           fail(error,
                "%s: the build wrote to it from the copy, and it has been put back; make the "
                "build's paths relative",
                path);
}

/* The first build is the original, if the user has none. */
static bool take_original(struct tuning *tuning, struct bough_error *error)
{
    const char *path = add_candidate(tuning, "original", -1)->path;
    struct stat status;
    bool exists = stat(tuning->original, &status) == 0;
    if (exists && !copy_file(tuning->original, path, S_IRWXU, error))
        return false;
    char *trial = format_string("%s%s", path, exists ? "-again" : "");
    bool built = !tuning->request->build || try_build(tuning, trial, error);
    free(trial);
    if ((exists && !put_back(path, tuning->original, status.st_mode & ACCESSPERMS, error)) ||
        !built)
        return false;
    return is_elf(path) ||
           fail(error, "%s: is not a compiled program; name the one that does the work",
                tuning->request->training[0]);
}

static bool is_wanted(const struct tuning *tuning, size_t index)
{
    const struct globs *globs = &tuning->request->routes;
    const struct stage *stage = &tuning->stages.items[index];
    bool wanted = globs->count == 0;
    for (size_t i = 0; stage->is_route && i < globs->count; i++)
        wanted |= fnmatch(globs->items[i], stage->name, 0) == 0;
    for (size_t later = index + 1; later < tuning->stages.count; later++)
        wanted |= tuning->stages.items[later].base == (int)index && is_wanted(tuning, later);
    return wanted;
}

static bool run_stage(struct tuning *tuning, size_t index, struct bough_error *error)
{
    const struct stage *stage = &tuning->stages.items[index];
    struct candidate *candidate = add_candidate(tuning, stage->name, (int)index);
    bool done = copy_file(tuning->candidates.items[0].path, candidate->path, S_IRWXU, error);
    for (size_t i = 0; done && i < stage->steps.count; i++)
        done = run_step(tuning, &stage->steps.items[i], candidate->path, error);
    if (!done || !stage->is_route)
        free(tuning->candidates.items[--tuning->candidates.count].path);
    return done;
}

static void run_stages(struct tuning *tuning, size_t wanted)
{
    bool *has_failed = allocate(tuning->stages.count, sizeof *has_failed);
    for (size_t i = 0, number = 0; i < tuning->stages.count && !jobs_interruption(); i++) {
        const struct stage *stage = &tuning->stages.items[i];
        number += is_wanted(tuning, i);
        has_failed[i] = !is_wanted(tuning, i) || (stage->base >= 0 && has_failed[stage->base]);
        if (has_failed[i])
            continue;
        say("[%zu/%zu] %s %s", number, wanted, stage->is_route ? "building" : "training for",
            stage->name);
        struct bough_error cause;
        has_failed[i] = !run_stage(tuning, i, &cause);
        if (has_failed[i] && !jobs_interruption())
            say("warning: %s is left out: %s", stage->name, cause.message);
    }
    free(has_failed);
}

bool build_candidates(struct tuning *tuning, struct bough_error *error)
{
    size_t wanted = 0;
    for (size_t i = 0; i < tuning->stages.count; i++)
        wanted += is_wanted(tuning, i);
    if (wanted == 0)
        return fail(error, "--route names none that can be tried here; bough-tune(1) lists them");
    if (!take_original(tuning, error) || !learn_workloads(tuning, error))
        return false;
    run_stages(tuning, wanted);
    if (jobs_interruption())
        return fail(error, "interrupted; nothing was changed");
    return tuning->candidates.count > 1 ||
           fail(error, "no route gave a build%s",
                tuning->request->build
                    ? "; see that --build uses $CC and $CFLAGS, as make CC=\"$CC\" does"
                    : "");
}
