#include "record/child.h"

#include "base/memory.h"
#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sigaction original_actions[NSIG];
static _Atomic uint32_t *doorbell;
static _Atomic uint64_t arrived, from_program;
static _Atomic pid_t program;

/* A signal to the whole process group, such as Ctrl-C, has reached the program already; one to
 * bough alone has not. Nothing in a signal tells which it was, but an idle member of the group can.
 */
static pid_t witness;
static int witness_socket = -1;

char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return copy_string(name);
    const char *search = getenv("PATH");
    int cause = ENOENT;
    for (search = search ? search : "/bin:/usr/bin"; *name; search++) {
        int length = (int)strcspn(search, ":");
        char *path = format_string("%.*s%s%s", length, search, length ? "/" : "", name);
        struct stat status;
        if (stat(path, &status) == 0) {
            if (S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0)
                return path;
            cause = EACCES;
        }
        free(path);
        search += length;
        if (!*search)
            break;
    }
    errno = cause;
    return NULL;
}

/* Stops and faults keep their meaning for bough itself. */
static bool is_caught(int number)
{
    static const int left_alone[] = {SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT,
                                     SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGTRAP, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        if (number == left_alone[i])
            return false;
    return true;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    /* SIGPIPE and SIGXFSZ from the trace's own writes seem to come from this process. */
    bool is_own = info->si_code <= 0 && info->si_pid == getpid();
    bool is_for_parent = info->si_code <= 0 && info->si_pid == program;
    if (number != SIGCHLD && !is_own)
        arrived |= 1ull << (number - 1);
    if (is_for_parent)
        from_program |= 1ull << (number - 1);
    ++*doorbell;
}

static void restore_actions(void)
{
    for (int number = 1; number < NSIG; number++)
        if (is_caught(number))
            sigaction(number, &original_actions[number], NULL);
}

/* Runs with every signal blocked, and says for each number that it is sent whether that is pending.
 */
static _Noreturn void be_witness(int socket)
{
    prctl(PR_SET_NAME, "signal-witness");
    dup2(socket, 0);
    closefrom(1);
    for (uint8_t number; read(0, &number, 1) == 1;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        bool pending = sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
        if (write(0, &pending, 1) != 1)
            break;
    }
    _exit(0);
}

static void start_witness(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    witness = fork();
    if (witness == 0) {
        close(sockets[0]);
        be_witness(sockets[1]);
    }
    close(sockets[1]);
    witness_socket = sockets[0];
}

static void dismiss_witness(void)
{
    if (witness > 0)
        kill(witness, SIGKILL);
    close(witness_socket);
    witness_socket = -1;
}

static bool reached_whole_group(int number)
{
    uint8_t byte = (uint8_t)number;
    return send(witness_socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
           read(witness_socket, &byte, 1) == 1 && byte;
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

pid_t child_start(const struct channel_host *host, uint32_t ring, const char *path,
                  char *const *command, struct bough_error *error)
{
    sigset_t all, original_mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original_mask);
    doorbell = &host->channel->doorbell;
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    for (int number = 1; number < NSIG; number++)
        if (is_caught(number))
            sigaction(number, &action, &original_actions[number]);

    pid_t child = fork();
    if (child == 0) {
        restore_actions();
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        exec_engine(host, ring, path, command);
    }
    if (child < 0)
        error_set(error, "cannot start a process: %s; check ulimit -u", strerror(errno));
    program = child;
    start_witness();

    /* Every module stays open until the end, and a build may run thousands. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    sigdelset(&original_mask, SIGCHLD);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    return child;
}

bool child_poll(pid_t child, int *wait_status)
{
    uint64_t signals = atomic_exchange(&arrived, 0), unwanted = atomic_exchange(&from_program, 0);
    for (; signals; signals &= signals - 1) {
        int number = __builtin_ctzll(signals) + 1;
        if (!reached_whole_group(number) && !(unwanted >> (number - 1) & 1))
            kill(child, number);
    }
    if (waitpid(child, wait_status, WNOHANG) != child)
        return false;
    dismiss_witness();
    return true;
}

void child_release(void)
{
    dismiss_witness();
    if (witness > 0)
        waitpid(witness, NULL, 0);
    restore_actions();
}
