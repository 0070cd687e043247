#include "compiler/linking.h"

#include "base/programs.h"

#include <bough/routines.h>
#include <errno.h>
#include <glob.h>
#include <unistd.h>

bool makes_image(const word_list *job)
{
    /* Clang names an emulation to every linker for Linux, and to no other tool. */
    const char *emulation = job_value(job, "-m");
    return emulation && !job_find(job, "-cc1") && !job_find(job, "-r") &&
           !job_find(job, "--relocatable");
}

static const char *runtime_folder(struct workshop *workshop, struct bough_error *error)
{
    char *path = path_beside_self("runtime", error);
    if (!path)
        return NULL;
    const char *folder = workshop_text(workshop, "%s", path);
    free(path);
    if (access(folder, R_OK) == 0)
        return folder;
    error_set(error, "%s is missing; build or install bough again", folder);
    return NULL;
}

/* Adds what chooses the target and its C library. Returns whether they are not the host's. */
static bool add_target_options(word_list *job, const word_list *link, const char *target,
                               struct workshop *workshop)
{
    size_t before = job->count;
    if (target && strcmp(target, CLANG_HOST) != 0)
        job_add(job, workshop_text(workshop, "--target=%s", target), NULL);
    for (size_t i = 1; i < link->count; i++)
        if (strncmp(link->items[i], "--sysroot=", strlen("--sysroot=")) == 0)
            job_add(job, link->items[i], NULL);
    return job->count > before;
}

/* Words after a "--" are files, and so would the runtime's options be. */
static void drop_end_of_options(word_list *command, struct workshop *workshop)
{
    size_t place = job_find(command, "--");
    for (size_t i = place; place && i + 1 < command->count; i++) {
        const char *file = command->items[i + 1];
        command->items[i] =
            file[0] == '-' && file[1] ? workshop_text(workshop, "./%s", file) : file;
    }
    command->count -= place != 0;
}

/* `job` has the compiler and the target. The object's path is appended to `objects`. */
static bool compile_source(word_list *job, const char *source, word_list *objects,
                           struct workshop *workshop, struct bough_error *error)
{
    const char *object = workshop_text(workshop, "%s/%s.o", workshop->folder, basename(source));
    size_t before = job->count;
    job_add(job, "-c", source, "-o", object, NULL);
    int status;
    bool ran = job_run(workshop, job, &status, error);
    job->count = before;
    job_add(objects, object, NULL);
    return ran && (status == 0 || fail(error, "the runtime does not compile for this target; "
                                              "install the target's C library and its headers"));
}

static bool compile_runtime(word_list *job, const char *folder, bool is_program, word_list *objects,
                            struct workshop *workshop, struct bough_error *error)
{
    job_add(job, RUNTIME_FLAGS, "-I", folder, NULL);
    glob_t sources;
    const char *pattern = workshop_text(workshop, "%s/runtime/*.c", folder);
    bool done = glob(pattern, GLOB_NOESCAPE, NULL, &sources) == 0 ||
                fail(error, "%s: the runtime's sources are missing; install bough again", folder);
    for (size_t i = 0; done && i < sources.gl_pathc; i++)
        if (is_program || strcmp(basename(sources.gl_pathv[i]), "defaults.c") != 0)
            done = compile_source(job, sources.gl_pathv[i], objects, workshop, error);
    globfree(&sources);
    return done;
}

bool add_runtime(word_list *command, const word_list *link, const char *target,
                 struct workshop *workshop, struct bough_error *error)
{
    const char *folder = runtime_folder(workshop, error);
    if (!folder)
        return false;
    bool is_program = !job_find(link, "-shared"), done = true;
    word_list compiler = {0}, objects = {0};
    job_add(&compiler, CLANG_PROGRAM, NULL);
    if (add_target_options(&compiler, link, target, workshop)) {
        done = compile_runtime(&compiler, folder, is_program, &objects, workshop, error);
    } else {
        job_add(&objects, workshop_text(workshop, "%s/runtime.o", folder),
                is_program ? workshop_text(workshop, "%s/defaults.o", folder) : NULL, NULL);
    }
    drop_end_of_options(command, workshop);
    for (size_t i = 0; i < objects.count; i++)
        job_add(command, "-Xlinker", objects.items[i], NULL);
#define WANT_ROUTINE(name) "-u", "_bt_" #name,
    if (is_program)
        job_add(command, BOUGH_EACH_ROUTINE(WANT_ROUTINE) NULL);
    if (is_program && !job_find(link, "-static"))
        job_add(command, "-Wl,--export-dynamic-symbol=__bough_runtime", NULL);
    free(compiler.items);
    free(objects.items);
    return done;
}
