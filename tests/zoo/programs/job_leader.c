/* What a program finds that was started as the leader of a process group, as a shell's job is. */
#include "zoo.h"

static volatile int signals;

static void count(int sig, siginfo_t *info, void *uc)
{
    signals++;
}

int main(void)
{
    pid_t self = getpid();
    if (getpgrp() != self)
        return SKIP;
    CHECK(setpgid(0, 0) == 0 && getpgid(0) == self);
    CHECK(setsid() == -1 && errno == EPERM);
    on_signal(SIGRTMIN, count, SA_RESTART);
    CHECK(kill(-self, SIGRTMIN) == 0 && signals == 1);

    /* The child has work to do while its parent is stopped. */
    char command[100];
    snprintf(command, sizeof command,
             "until grep -q '^State:.T' /proc/%d/status; do :; done; kill -CONT %d", self, self);
    pid_t child = fork();
    if (child == 0) {
        CHECK(setpgid(0, 0) == 0 && setpgid(0, self) == 0 && getpgrp() == self);
        execl("/bin/sh", "sh", "-c", command, NULL);
    }
    raise(SIGSTOP);
    int status;
    CHECK(waitpid(-self, &status, 0) == child && status == 0 && signals == 1);
    puts("led");
    return 0;
}
