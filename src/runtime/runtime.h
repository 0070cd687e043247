/* Every program and shared library (an *image*) is linked with the whole runtime, but a process
 * uses only one copy: the first that the dynamic linker finds. This is how the others reach it. */
#ifndef BOUGH_RUNTIME_RUNTIME_H
#define BOUGH_RUNTIME_RUNTIME_H

#include "runtime/protocol.h"

#include <stdbool.h>

struct image {
    const char *path;
    uint32_t number; /* From 1, once the runtime knows of it. */
    uint64_t slot_count;
};

/* The last ends nothing but the runtime's own thread. */
enum departure { IMAGE_UNLOADS, PROCESS_EXITS, PROCESS_EXECS, THREADS_MATTER };

struct runtime {
    uint32_t version;
    void (*enrol)(struct image *image, struct unit *unit);
    /* Takes a word that no buffer could. Returns the thread's buffer for the next ones, or NULL. */
    struct buffer *(*take)(struct unit *unit, uint32_t word);
    void (*access)(uint64_t address, uint32_t size, bool is_store);
    void (*depart)(enum departure departure);
};

extern const struct runtime own_runtime;

/* For the program's image, at its end: says so if no branch in the process could be recorded. */
void complain_if_idle(void);

/* The general model may allocate memory, and the program's allocator may be instrumented. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Instrumented code that the runtime or a routine calls is not the program's. */
extern THREAD_LOCAL bool is_inside_runtime;

#endif
