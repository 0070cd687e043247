/* What the kernel says of other processes. */
#ifndef BOUGH_RECORD_PROCESSES_H
#define BOUGH_RECORD_PROCESSES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process_status {
    pid_t pid, parent, group;
    char state; /* As ps shows it; 0 if there is no such process. */
};

struct process_status process_status(pid_t pid);
/* A zombie has. */
bool process_has_exited(pid_t pid);
/* Signals each live process that `chooses` picks, and returns how many there were. */
size_t signal_processes(int number, bool (*chooses)(struct process_status));

#endif
