// pthread_cancel of a blocked, a polling and an asynchronously cancellable thread, with forced
// unwinding.
#include "zoo.h"
#include <atomic>
#include <initializer_list>
#include <pthread.h>

static std::atomic<int> ready, cleaned;
static volatile unsigned long spins;
static int never_written[2];
struct Guard {
    ~Guard()
    {
        cleaned++;
    }
};

NOINLINE static void blocked()
{
    char c;
    ready++;
    CHECK(read(never_written[0], &c, 1) == 2);
}
NOINLINE static void polling()
{
    for (ready++;;)
        pthread_testcancel();
}
NOINLINE static void spinning()
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    for (ready++;;)
        spins = spins + 1;
}

static void *run(void *body)
{
    Guard guard;
    reinterpret_cast<void (*)()>(body)();
    return nullptr;
}

int main()
{
    CHECK(pipe(never_written) == 0);
    int started = 0;
    for (auto body : {blocked, polling, spinning}) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, nullptr, run, reinterpret_cast<void *>(body)) == 0);
        for (started++; ready < started;)
            usleep(1000);
        usleep(10000);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED && cleaned == started);
    }
    printf("cancelled %d\n", cleaned.load());
}
