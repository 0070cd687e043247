/* A function that runs beside its caller. A zeroed task is idle. */
#ifndef BOUGH_BASE_TASK_H
#define BOUGH_BASE_TASK_H

#include <pthread.h>
#include <stdbool.h>

struct task {
    pthread_t thread;
    bool is_running;
};

/* Runs it on a new thread, which takes no signals; or if there is none to be had, at once. */
void task_start(struct task *task, void *(*function)(void *), void *context);
void task_await(struct task *task);

/* Those that this process may run on. */
unsigned available_cores(void);

#endif
