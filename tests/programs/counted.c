/* counted THREADS ROUNDS [ENDING]: every thread runs one branch ROUNDS times, taking it a third of
 * them, under a storm of signals. ENDING is "fork", "kill", "crash" or "forever". */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

void thirds(long rounds);
__asm__(".text\n"
        ".type thirds, @function\n"
        "thirds: xor %eax, %eax\n"
        "1: inc %eax; cmp $3, %eax; je 2f\n"
        "  dec %rdi; jnz 1b; ret\n"
        "2: dec %rdi; jnz thirds; ret\n"
        ".size thirds, . - thirds\n");

static long rounds;
static pthread_barrier_t all_started;

static void on_tick(int number)
{
    (void)number;
}

static void *run(void *unused)
{
    pthread_barrier_wait(&all_started);
    thirds(rounds);
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[4096];
    long count = strtol(argv[1], NULL, 10);
    const char *ending = argc > 3 ? argv[3] : "";
    rounds = strtol(argv[2], NULL, 10);
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_barrier_init(&all_started, NULL, count);
    for (long i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    run(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    puts("ready");
    fflush(stdout);

    if (strcmp(ending, "fork") == 0 && fork() == 0)
        thirds(rounds);
    if (strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(ending, "crash") == 0)
        __builtin_trap();
    while (strcmp(ending, "forever") == 0)
        thirds(rounds);
    wait(NULL);
    return 0;
}
