#include "record/front.h"

#include "record/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the child wants of the front, in memory that they share. */
struct orders {
    _Atomic int stop_signal;
    _Atomic bool is_obeying; /* The front is stopped by order, or may be about to be. */
    _Atomic bool is_released;
    _Atomic uint64_t page_faults; /* This one goes the other way. */
};

static struct orders *orders;
static pid_t front;
static int news = -1; /* A pipe of the signals that reach the front. */
static sigset_t blocked, original_mask;
static struct sigaction original_child_action;

int end_as(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* A core of bough would replace the program's. */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    return 128 + number; /* The first process of a container cannot kill itself. */
}

static void drop_waiting_signals(void)
{
    while (sigtimedwait(&blocked, NULL, &(struct timespec){0}) > 0)
        continue;
}

/* By the signal that stopped the program, which the shell reports. */
static void stop_by(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    void (*action)(int) = signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(number, action);
}

static void obey_orders(void)
{
    orders->is_obeying = true;
    int number = atomic_exchange(&orders->stop_signal, 0);
    if (number != 0)
        stop_by(number);
    orders->is_obeying = false;
}

static void tell(const siginfo_t *info, pid_t child)
{
    if (write(news, info, sizeof *info) == sizeof *info)
        kill(child, SIGCHLD);
}

static void pass_on(const siginfo_t *info, pid_t child)
{
    if (info->si_signo == SIGCHLD || (info->si_signo == SIGCONT && info->si_pid == child))
        return;
    if (info->si_signo == SIGCONT) /* A SIGSTOP for the whole group stopped the child too. */
        kill(child, SIGCONT);
    tell(info, child);
}

static int wait_status_of(const siginfo_t *info)
{
    return info->si_code == CLD_EXITED ? W_EXITCODE(info->si_status, 0)
                                       : W_EXITCODE(0, info->si_status);
}

static void reap_children(pid_t child)
{
    for (siginfo_t info = {0};
         waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | __WALL) == 0 && info.si_pid;
         info.si_pid = 0) {
        struct rusage usage = {0};
        getrusage(RUSAGE_CHILDREN, &usage);
        orders->page_faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
        if (info.si_pid != child)
            tell(&info, child);
        else if (info.si_code != CLD_STOPPED)
            _exit(end_as(wait_status_of(&info)));
    }
}

static _Noreturn void be_front(pid_t child)
{
    /* So that a pipe sees its end when the program closes it. */
    dup2(news, STDIN_FILENO);
    closefrom((news = STDIN_FILENO) + 1);
    int wait_status = 0;
    while (!orders->is_released) {
        siginfo_t info;
        /* Signals go first, so that the child knows of a SIGCONT before it hears of a stop. */
        for (int number = sigwaitinfo(&blocked, &info); number > 0;
             number = sigtimedwait(&blocked, &info, &(struct timespec){0}))
            pass_on(&info, child);
        reap_children(child);
        obey_orders();
    }
    drop_waiting_signals();
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    while (waitpid(child, &wait_status, 0) != child && errno == EINTR)
        continue;
    _exit(end_as(wait_status));
}

/* Faults keep their meaning for bough itself. */
static void block_signals(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    sigprocmask(SIG_BLOCK, &blocked, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

bool front_split(bool adopts_orphans, struct bough_error *error)
{
    int ends[2];
    front = getpid();
    orders = mmap(NULL, sizeof *orders, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (orders == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot start a process: %s; check ulimit -n and -v", strerror(errno));
    block_signals();
    if (adopts_orphans)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        return fail(error, "cannot start a process: %s; check ulimit -u", strerror(errno));
    news = ends[child != 0];
    close(ends[child == 0]);
    if (child != 0)
        be_front(child);
    fcntl(news, F_SETFL, O_NONBLOCK);
    /* Under another name, so that `pkill bough` is not taken for a signal to the group. */
    prctl(PR_SET_NAME, "trace-writer");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != front)
        raise(SIGKILL);
    return true;
}

pid_t front_fork(void)
{
    return (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
}

uint64_t front_page_faults(void)
{
    return orders->page_faults;
}

pid_t front_pid(void)
{
    return front;
}

void front_restore_signals(void)
{
    sigaction(SIGCHLD, &original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

void front_release(void)
{
    orders->is_released = true;
    front_continue();
    if (process_status(front).state == 'T')
        kill(front, SIGCONT);
    kill(front, SIGCHLD);
    drop_waiting_signals();
    front_restore_signals();
}

/* Nothing in a signal tells whether it was for the whole group, but this process is a member. */
bool front_next_signal(struct front_signal *signal)
{
    if (read(news, &signal->info, sizeof signal->info) != sizeof signal->info)
        return false;
    signal->wait_status = wait_status_of(&signal->info);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal->info.si_signo);
    siginfo_t own;
    signal->reached_group = false;
    while (signal->info.si_signo != SIGCHLD && !signal->reached_group &&
           sigtimedwait(&set, &own, &(struct timespec){0}) > 0)
        signal->reached_group =
            own.si_pid == signal->info.si_pid && own.si_code == signal->info.si_code;
    return true;
}

void front_stop(int number)
{
    orders->stop_signal = number;
    kill(front, SIGCHLD);
}

void front_continue(void)
{
    orders->stop_signal = 0;
    while (orders->is_obeying) {
        kill(front, SIGCONT);
        usleep(200);
    }
}

bool front_was_stopped_from_outside(void)
{
    return !orders->is_obeying && process_status(front).state == 'T' && !orders->is_obeying;
}
