/* Other simulators' interfaces for predictors. Each has an adapter and a stand_in.h in its folder
 * of the kit. */
#ifndef BOUGH_PLUGINS_INTERFACES_H
#define BOUGH_PLUGINS_INTERFACES_H

#include <stdbool.h>

/* Defines a macro as 1 if the entry matches a pattern, and else as 0. */
struct source_test {
    const char *macro, *pattern;
};

struct interface {
    const char *folder;
    const char *sign; /* A pattern in the file that the adapter includes. */
    bool has_class;   /* Then the sign's second group is its name. */
    const char *flags;
    const char *replaced; /* The headers that stand_in.h replaces, parted by blanks. */
    const char *emptied;  /* Those that entries include, and use nothing from. */
    /* If the entry lies in its simulator's tree: a header that shows that, and its folder there. */
    const char *landmark, *includes;
    struct source_test tests[3];
};

extern const struct interface cbp2025_hooks, cbp2025_object;

/* The interface of a file's code, which has no comments; or NULL. */
const struct interface *interface_of(const char *code);

#endif
