/* A server in small: for each number on its input, a thread and a child process that were idle each
 * run that many rounds, and then it says so. Another thread never makes a system call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile long sink;
static int orders[2][2], done[2];

/* Each of its branches runs once a round. */
__attribute__((noinline)) void thirds(long rounds)
{
    do
        if (rounds % 3 == 0)
            sink++;
    while (--rounds > 0);
}

__attribute__((noinline)) static void *spin(void *unused)
{
    for (;;)
        for (int i = 0; i < 100; i++)
            __builtin_ia32_pause();
    return unused;
}

static void *serve(void *pipe)
{
    for (long rounds; read(*(int *)pipe, &rounds, sizeof rounds) > 0 && rounds >= 0;) {
        thirds(rounds);
        if (write(done[1], "", 1) != 1)
            break;
    }
    return NULL;
}

int main(void)
{
    if (pipe(orders[0]) != 0 || pipe(orders[1]) != 0 || pipe(done) != 0)
        return 1;
    if (fork() == 0) {
        close(orders[0][1]);
        serve(orders[0]);
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, serve, orders[1]);
    pthread_create(&thread, NULL, spin, NULL);
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long rounds = strtol(line, NULL, 10);
        for (int i = 0; i < 2; i++)
            if (write(orders[i][1], &rounds, sizeof rounds) < 0 || read(done[0], line, 1) != 1)
                return 1;
        puts("done");
        fflush(stdout);
    }
    return 7;
}
