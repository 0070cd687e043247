#include "record/child.h"

#include "base/memory.h"
#include "record/front.h"
#include "record/processes.h"
#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static _Atomic uint32_t *doorbell;

static void ring_doorbell(int number)
{
    (void)number;
    ++*doorbell;
}

static _Noreturn void exec_engine(const struct channel_host *host, uint32_t ring, const char *path,
                                  char *const *command)
{
    ARRAY(const char *) words = {0};
    *array_push(&words) = ENGINE_NAME;
    *array_push(&words) = format_string("%d", host->id);
    *array_push(&words) = format_string("%u", ring);
    *array_push(&words) = path;
    do
        *array_push(&words) = *command;
    while (*command++);
    execv(host->engine, (char *const *)words.items);
    host->channel->launch_error = (uint32_t)errno;
    _exit(RECORD_FAILED);
}

/* A descriptor that closes on exec was not
 * inherited: it is one of bough's own, in the place of one that was closed. */
void give_up_stream(int fd)
{
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (fcntl(fd, F_GETFD) == 0)
        dup2(nowhere, fd);
    close(nowhere);
}

bool child_start(struct child *child, const struct channel_host *host, uint32_t ring,
                 const char *path, char *const *command, struct bough_error *error)
{
    struct job *job = &host->channel->job;
    job->group = getpgrp() == front_pid() ? front_pid() : 0;
    job->leads_session = getsid(0) == front_pid();
    child->is_awaited = true;
    child->pid = front_fork();
    if (child->pid < 0)
        return fail(error, "cannot start a process: %s; check ulimit -u", strerror(errno));
    if (child->pid == 0) {
        job->program = getpid();
        front_restore_signals();
        exec_engine(host, ring, path, command);
    }

    /* Every module stays open until the end, and a build may run thousands. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    doorbell = &host->channel->doorbell;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = ring_doorbell, .sa_flags = SA_RESTART},
              NULL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    return true;
}

static bool is_orphan(struct process_status process)
{
    return process.parent == front_pid() && process.pid != getpid();
}

static bool is_orphan_outside_group(struct process_status process)
{
    return is_orphan(process) && process.group != getpgrp();
}

/* Once the program has gone, its daemons get what ends a job, and what stops one stops only that.
 */
static void pass_to_orphans(const struct front_signal *signal)
{
    int number = signal->info.si_signo;
    if (number == SIGTSTP)
        front_stop(number);
    else if (number != SIGCONT && number != SIGWINCH && number != SIGTTIN && number != SIGTTOU)
        signal_processes(number, signal->reached_group ? is_orphan_outside_group : is_orphan);
}

static void pass_to_program(struct child *child, const struct front_signal *signal)
{
    int number = signal->info.si_signo;
    bool is_owed = number == SIGCONT && child->was_stopped_for_front;
    child->was_stopped_for_front &= !is_owed;
    bool is_for_parent = signal->info.si_code <= 0 && signal->info.si_pid == child->pid;
    if ((signal->reached_group || is_for_parent) && !is_owed)
        return;
    if (signal->info.si_code == SI_QUEUE)
        sigqueue(child->pid, number, signal->info.si_value);
    else
        kill(child->pid, number);
}

/* Its first thread may have ended before the others. */
static bool is_stopped(pid_t pid)
{
    char state = process_status(pid).state;
    return state == 'T' || (state == 'Z' && !process_has_exited(pid));
}

static void take_status(struct child *child, const struct front_signal *news)
{
    bool is_program = news->info.si_pid == child->pid && !child->has_ended;
    if (news->info.si_code == CLD_STOPPED) {
        if (!is_program || child->was_stopped_for_front || !is_stopped(child->pid))
            return;
        child->is_stopped = true;
        front_stop(news->info.si_status);
        return;
    }
    if (is_program) {
        child->has_ended = true;
        child->wait_status = news->wait_status;
        front_continue();
    }
    if (child->has_ended)
        child->is_awaited = child->adopts_orphans && signal_processes(0, is_orphan) > 0;
}

static bool is_in_job(struct process_status process)
{
    return process.group == front_pid() && process.pid != front_pid() && process.pid != getpid();
}

/* A process may fork as it is killed, and one that waits on a disk may take its time to die. */
static void kill_job(void)
{
    enum { MOST_ROUNDS = 100 };
    for (int round = 0; round < MOST_ROUNDS && signal_processes(SIGKILL, is_in_job) > 0; round++)
        usleep(1000);
}

bool child_poll(struct child *child, struct job *job)
{
    if (job->kill_wanted) {
        kill_job();
        job->kill_wanted = false;
    }
    for (struct front_signal signal; front_next_signal(&signal);) {
        if (signal.info.si_signo == SIGCHLD)
            take_status(child, &signal);
        else if (child->has_ended)
            pass_to_orphans(&signal);
        else
            pass_to_program(child, &signal);
    }
    return !child->is_awaited;
}

void child_follow_front(struct child *child)
{
    if (child->has_ended)
        return;
    if (child->is_stopped && !is_stopped(child->pid)) {
        child->is_stopped = false;
        front_continue();
    } else if (!child->is_stopped && front_was_stopped_from_outside()) {
        if (process_has_exited(child->pid))
            kill(front_pid(), SIGCONT);
        else if (!child->was_stopped_for_front)
            kill(child->pid, SIGSTOP);
        child->was_stopped_for_front = true;
    }
}
