/* marked MODE [ROUNDS]: a benchmark that marks its work for Callgrind, in one of the usual ways. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

static volatile long sink;
static pthread_barrier_t barrier;

/* One of its branches is taken for a third of the rounds. */
__attribute__((noinline)) void thirds(long rounds)
{
    for (long i = 0; i < rounds; i++)
        if (i % 3 == 0)
            sink++;
}

/* For Python. */
void start(void)
{
    CALLGRIND_ZERO_STATS;
    CALLGRIND_START_INSTRUMENTATION;
}

void stop(const char *label)
{
    CALLGRIND_STOP_INSTRUMENTATION;
    CALLGRIND_DUMP_STATS_AT(label);
}

static void *help(void *unused)
{
    for (int i = 0; i < 3; i++) {
        pthread_barrier_wait(&barrier);
        thirds(30);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void work_with_help(long rounds)
{
    pthread_barrier_wait(&barrier);
    thirds(rounds);
    pthread_barrier_wait(&barrier);
}

static void make_parts(long rounds)
{
    pthread_t helper;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&helper, NULL, help, NULL);
    work_with_help(90000);
    start();
    work_with_help(300);
    stop("with help");
    work_with_help(90000);
    pthread_join(helper, NULL);

    start();
    thirds(rounds);
    if (rounds > 0)
        CALLGRIND_DUMP_STATS_AT("sized");
    if (fork() == 0) {
        thirds(60);
        _exit(0);
    }
    wait(NULL);
    CALLGRIND_DUMP_STATS;
}

int main(int count, char **words)
{
    if (count > 2) {
        make_parts(strtol(words[2], NULL, 10));
        return 0;
    }
    const char *mode = count > 1 ? words[1] : "";
    thirds(3000);
    if (strcmp(mode, "cachegrind") == 0) /* Its header is newer than some systems'. */
        VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ_TOOL_BASE('C', 'G'), 0, 0, 0, 0, 0);
    if (strcmp(mode, "both") == 0) {
        CALLGRIND_START_INSTRUMENTATION;
        thirds(3000);
    }
    if (strcmp(mode, "cachegrind") != 0)
        CALLGRIND_TOGGLE_COLLECT;
    thirds(300);
    if (strcmp(mode, "cachegrind") == 0)
        VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ_TOOL_BASE('C', 'G') + 1, 0, 0, 0, 0, 0);
    else
        CALLGRIND_TOGGLE_COLLECT;
    thirds(30000);
    return (int)RUNNING_ON_VALGRIND;
}
