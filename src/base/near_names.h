/* The names most like one that was not found, for a message. */
#ifndef BOUGH_BASE_NEAR_NAMES_H
#define BOUGH_BASE_NEAR_NAMES_H

#include <stddef.h>

enum { MOST_NEAR_NAMES = 3 };

/* Set `wanted`, and zero the rest. */
struct near_names {
    const char *wanted;
    struct near_name {
        char *name;
        size_t distance;
    } best[MOST_NEAR_NAMES]; /* Nearest first. */
};

void near_names_offer(struct near_names *near, const char *name);
/* Frees the names. Returns "did you mean a, b or c?" to free, or NULL if none was near. */
char *near_names_finish(struct near_names *near);

#endif
