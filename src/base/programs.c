#include "base/programs.h"

#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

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

char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return copy_string(name);
    const char *search = getenv("PATH");
    int cause = ENOENT;
    for (search = search ? search : "/bin:/usr/bin"; *name; search++) {
        int length = (int)strcspn(search, ":");
        char *path = format_string("%.*s%s%s", length, search, length ? "/" : "", name);
        struct stat status;
        if (stat(path, &status) == 0) {
            if (S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0)
                return path;
            cause = EACCES;
        }
        free(path);
        search += length;
        if (!*search)
            break;
    }
    errno = cause;
    return NULL;
}

static int spawn_and_wait(char *const *words, const posix_spawn_file_actions_t *actions,
                          char *const *environment)
{
    pid_t child;
    errno = posix_spawnp(&child, words[0], actions, NULL, words, environment);
    if (errno)
        return -1;
    int status = -1;
    running_program = child;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    running_program = 0;
    return status;
}

int run_program(char *const *words, const posix_spawn_file_actions_t *actions,
                char *const *environment)
{
    /* While SIGCHLD is ignored, children leave no status. The setting is put back, because a
     * recorded program must inherit it. */
    struct sigaction inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    int status = spawn_and_wait(words, actions, environment);
    sigaction(SIGCHLD, &inherited, NULL);
    return status;
}
