/* The main thread ends first; then one thread calls exit() while others spin or sleep with signals
 * blocked. */
#include "zoo.h"
#include <pthread.h>
#include <stdatomic.h>

static pthread_t main_thread;
static atomic_int running;

static void *linger(void *sleeps)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    running++;
    for (volatile unsigned long spins = 0;; spins++)
        if (sleeps)
            pause();
    return NULL;
}

static void *finish(void *arg)
{
    CHECK(pthread_join(main_thread, NULL) == 0);
    while (running < 3)
        usleep(1000);
    puts("exiting with 3 threads alive");
    exit(7);
}

int main(void)
{
    pthread_t thread;
    main_thread = pthread_self();
    for (long i = 0; i < 3; i++)
        CHECK(pthread_create(&thread, NULL, linger, (void *)(i % 2)) == 0);
    CHECK(pthread_create(&thread, NULL, finish, NULL) == 0);
    pthread_exit(NULL);
}
