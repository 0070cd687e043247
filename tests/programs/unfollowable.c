/* unfollowable WAY: does something that the engine cannot follow, while other threads spin, sleep
 * and wait for signals. Then it checks that all of them, and its handlers, still work. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic int started, is_over, handled;
static int wake[2];
static sigset_t waited;

static void on_signal(int number)
{
    handled = number;
}

static void *spin(void *failure)
{
    (void)failure;
    for (started++; !is_over;)
        continue;
    return NULL;
}

static void *sleep_on_pipe(void *failure)
{
    started++;
    return poll(&(struct pollfd){.fd = wake[0], .events = POLLIN}, 1, -1) == 1 ? NULL : failure;
}

static void *wait_for_signal(void *failure)
{
    started++;
    return sigwaitinfo(&waited, NULL) == SIGUSR2 ? NULL : failure;
}

static long forbid_mremap(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mremap, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_arch_prctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                   &(struct sock_fprog){5, rules});
}

int main(int count, char **words)
{
    if (count != 2 || pipe(wake) != 0)
        return 2;
    if (strcmp(words[1], "strict") == 0) {
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
            return 77;
        for (volatile int i = 0; i < 1000000; i++)
            continue;
        syscall(SYS_exit, write(1, "went on\n", 8) != 8);
    }
    signal(SIGUSR1, on_signal);
    sigaddset(&waited, SIGUSR2);
    sigprocmask(SIG_BLOCK, &waited, NULL);
    void *(*const jobs[])(void *) = {spin, sleep_on_pipe, wait_for_signal};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, jobs[i], "failed");
    while (started < 3)
        usleep(1000);

    if (strcmp(words[1], "selector") == 0)
        __asm__ volatile("mov %0, %%gs" : : "r"(0));
    else if (forbid_mremap() != 0)
        return 77;

    raise(SIGUSR1);
    is_over = write(wake[1], "", 1) == 1;
    kill(getpid(), SIGUSR2);
    void *failure = NULL;
    for (int i = 0; i < 3 && !failure; i++)
        pthread_join(threads[i], &failure);
    puts(failure || handled != SIGUSR1 ? "failed" : "went on");
    return 0;
}
