#include "plugins/crashes.h"

#include "base/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FAILURE_STATUS = 2, HANDLER_STACK_SIZE = 32 << 10 };

static struct crash {
    int signal;
    const char *cause;
    struct sigaction previous;
} crashes[] = {
    {.signal = SIGSEGV, .cause = "a bad address, or a full stack"},
    {.signal = SIGBUS, .cause = "a bad address"},
    {.signal = SIGFPE, .cause = "a division by zero"},
    {.signal = SIGILL, .cause = "an illegal instruction, or a function that lacks a return"},
    {.signal = SIGTRAP, .cause = "a trap"},
    {.signal = SIGABRT, .cause = "an abort"},
};

static _Thread_local const char *volatile running;

static struct iovec piece(const char *text)
{
    return (struct iovec){(char *)text, strlen(text)};
}

static void blame(int signal)
{
    static atomic_flag has_spoken = ATOMIC_FLAG_INIT;
    const struct crash *crash = crashes;
    while (crash->signal != signal)
        crash++;
    if (!running) {
        sigaction(signal, &crash->previous, NULL);
        raise(signal);
        return;
    }
    while (atomic_flag_test_and_set(&has_spoken))
        pause();
    struct iovec line[] = {piece("bough: "), piece(running), piece(": crashed on "),
                           piece(crash->cause),
                           piece("; run the command under valgrind or gdb to see where\n")};
    ssize_t written = writev(STDERR_FILENO, line, COUNT_OF(line));
    (void)written;
    _exit(FAILURE_STATUS);
}

static void install_handlers(void)
{
    struct sigaction action = {.sa_handler = blame, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i].signal, &action, &crashes[i].previous);
}

/* The handler cannot run on a stack that has overflowed. */
static void prepare_thread(void)
{
    static _Thread_local char room[HANDLER_STACK_SIZE];
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

void user_code_begin(const char *name)
{
    static _Thread_local bool is_prepared;
    if (!is_prepared)
        prepare_thread();
    is_prepared = true;
    running = name;
}

void user_code_end(void)
{
    running = NULL;
}
