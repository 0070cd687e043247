/* A tree of forks: private and shared memory, exit statuses, a killed child, and no unexpected
 * children. */
#include "zoo.h"

static int private_value;

static int tree(int depth)
{
    if (depth == 0)
        return 1;
    pid_t children[2];
    for (int i = 0; i < 2; i++)
        if ((children[i] = fork()) == 0) {
            private_value++;
            _exit(tree(depth - 1));
        }
    return 1 + reap(children[0]) + reap(children[1]);
}

int main(void)
{
    int processes = tree(3);
    CHECK(processes == 15 && private_value == 0);

    volatile int *shared =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t self = getpid(), child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(10);
        for (;;)
            *shared = getppid();
    }
    while (!*shared)
        usleep(1000);
    CHECK(kill(child, SIGTERM) == 0 && reap(child) == -SIGTERM && *shared == self);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    printf("%d processes\n", processes);
    return 0;
}
