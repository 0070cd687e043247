#include "tune/jobs.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t running_group, interruption;

static void end_job(int signal)
{
    int saved = errno;
    if (signal != SIGALRM)
        interruption = signal;
    if (running_group)
        kill(-running_group, SIGKILL);
    errno = saved;
}

void jobs_catch_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction inherited;
        sigaction(signals[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN || signals[i] == SIGALRM)
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = end_job, .sa_flags = SA_RESTART}, NULL);
    }
    signal(SIGCHLD, SIG_DFL);
}

int jobs_interruption(void)
{
    return interruption;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Returns an error number. */
static int start(const struct job *job, pid_t *child)
{
    const int writing = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, job->input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, job->output, writing,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, job->log, writing, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_addchdir_np(&actions, job->folder);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawn(child, job->program, &actions, &attributes, job->words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool run_job(const struct job *job, struct job_result *result, struct bough_error *error)
{
    /* Emptying a large file takes time, which is not the job's. */
    unlink(job->output);
    pid_t child;
    double began = now();
    int failure = start(job, &child);
    if (failure)
        return fail(error, "%s: cannot run it: %s", job->words[0], strerror(failure));
    running_group = child;
    if (interruption)
        end_job(interruption);
    alarm(job->patience);
    waitpid(child, &result->wait_status, 0);
    result->seconds = now() - began;
    alarm(0);
    running_group = 0;
    return !interruption || fail(error, "interrupted; nothing was changed");
}
