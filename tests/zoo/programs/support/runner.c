/* runner SECONDS STATUS_FILE COMMAND...: runs COMMAND and writes how it ended ("3", "SIGSEGV" or
 * "timeout"). A shell cannot tell exit(139) from death by SIGSEGV; this can. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t child;
static volatile sig_atomic_t stopped_by;

static void stop(int sig)
{
    stopped_by = sig;
    kill(-child, SIGKILL);
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: runner SECONDS STATUS_FILE COMMAND...\n", stderr);
        return 2;
    }
    child = fork();
    if (child < 0) {
        perror("fork");
        return 2;
    }
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        for (int sig = 1; sig < NSIG; sig++)
            signal(sig, SIG_DFL);
        setpgid(0, 0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        execvp(argv[3], argv + 3);
        perror(argv[3]);
        _exit(127);
    }
    setpgid(child, child);
    signal(SIGALRM, stop);
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    alarm(atoi(argv[1]));

    /* The unreaped child keeps its process group id reserved while stragglers are removed. */
    siginfo_t info;
    if (waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0) {
        perror("waitid");
        return 2;
    }
    alarm(0);
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
    if (stopped_by && stopped_by != SIGALRM)
        return 2;

    FILE *out = fopen(argv[2], "w");
    if (!out) {
        perror(argv[2]);
        return 2;
    }
    if (stopped_by)
        fputs("timeout\n", out);
    else if (info.si_code == CLD_EXITED)
        fprintf(out, "%d\n", info.si_status);
    else
        fprintf(out, "SIG%s\n", sigabbrev_np(info.si_status) ?: "RT");
    return fclose(out) ? 2 : 0;
}
