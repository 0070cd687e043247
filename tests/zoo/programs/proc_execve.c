/* Failing execve, execve of /proc/self/exe and fexecve; argv[0], environment, signals and
 * descriptors carry over. */
#include "zoo.h"
#include <fcntl.h>

static void handler(int sig, siginfo_t *info, void *context)
{
}

int main(int argc, char **argv)
{
    sigset_t mask;
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!strcmp(argv[0], "third")) {
        CHECK(argc == 1 && environ[0] == NULL);
        puts("third");
        return 5;
    }
    if (!strcmp(argv[0], "second")) {
        CHECK(environ[0] && !strcmp(environ[0], "ONLY=this") && environ[1] == NULL);
        CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGUSR2, SIG_DFL) == SIG_IGN);
        sigprocmask(SIG_BLOCK, NULL, &mask);
        CHECK(sigismember(&mask, SIGHUP) && !sigismember(&mask, SIGTERM));
        CHECK(fcntl(20, F_GETFD) == 0 && fcntl(21, F_GETFD) == -1);
        puts("second");
        fexecve(open(argv[1], O_RDONLY | O_CLOEXEC), (char *[]){"third", NULL}, (char *[]){NULL});
        CHECK(!"fexecve returned");
    }
    CHECK(execve("/nonexistent/program", argv, environ) == -1 && errno == ENOENT);
    CHECK(execve("/", argv, environ) == -1 && errno == EACCES);
    on_signal(SIGUSR1, handler, 0);
    signal(SIGUSR2, SIG_IGN);
    sigemptyset(&mask);
    sigaddset(&mask, SIGHUP);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    CHECK(dup2(1, 20) == 20 && dup3(1, 21, O_CLOEXEC) == 21);
    puts("first");
    execve("/proc/self/exe", (char *[]){"second", argv[0], NULL}, (char *[]){"ONLY=this", NULL});
    CHECK(!"execve returned");
}
