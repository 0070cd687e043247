#include "base/programs.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <sys/wait.h>

volatile sig_atomic_t running_program;

char *path_beside_self(const char *name, struct bough_error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_set(error, "/proc/self/exe: %s; mount /proc", strerror(errno));
        return NULL;
    }
    char *path = format_string("%s/%s", dirname(self), name);
    free(self);
    return path;
}

int run_program(char *const *words, const posix_spawn_file_actions_t *actions,
                char *const *environment)
{
    pid_t child;
    errno = posix_spawnp(&child, words[0], actions, NULL, words, environment);
    if (errno)
        return -1;
    /* If bough was started with SIGCHLD ignored there is no status, and the outputs must tell. */
    int status = 0;
    running_program = child;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    running_program = 0;
    return status;
}
