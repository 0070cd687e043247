#include "base/task.h"

#include <sched.h>
#include <signal.h>

void task_start(struct task *task, void *(*function)(void *), void *context)
{
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    task->is_running = pthread_create(&task->thread, NULL, function, context) == 0;
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    if (!task->is_running)
        function(context);
}

void task_await(struct task *task)
{
    if (task->is_running)
        pthread_join(task->thread, NULL);
    task->is_running = false;
}

unsigned available_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}
