/* Thread-local data, errno, key destructors, and an indirect call through %fs. */
#include "zoo.h"
#include <asm/prctl.h>
#include <pthread.h>
#include <stdatomic.h>

static __thread volatile long counter = 100;
static __thread long (*volatile hook)(void);
static pthread_key_t key;
static atomic_long destroyed;

static long read_counter(void)
{
    return counter;
}
static void destroy(void *value)
{
    destroyed += (long)value;
}

static void *work(void *arg)
{
    long id = (long)arg, seen;
    void *base;
    hook = read_counter;
    pthread_setspecific(key, arg);
    errno = id;
    for (int i = 0; i < 100; i++) {
        counter += id;
        sched_yield();
        CHECK(errno == id);
    }
    asm volatile("add $-128, %%rsp; call *%%fs:hook@tpoff; sub $-128, %%rsp"
                 : "=a"(seen)
                 :
                 : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory", "cc");
    CHECK(seen == 100 + 100 * id);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_FS, &base) == 0 && base == (void *)pthread_self());
    return NULL;
}

int main(void)
{
    pthread_t threads[4];
    pthread_key_create(&key, destroy);
    for (long i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)(i + 1)) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    CHECK(counter == 100 && !hook && destroyed == 10);
    puts("thread-local state ok");
    return 0;
}
