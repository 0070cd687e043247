/* A small analysis that shares the report's pass and adds a remark to it. */
#ifndef BOUGH_REPORT_ASIDES_ASIDE_H
#define BOUGH_REPORT_ASIDES_ASIDE_H

#include "analysis/causes/findings.h"

/* Its state is `size` zeroed bytes. In a sampled run it has places only in the windows. */
struct aside {
    size_t size;
    void (*join)(void *state, struct pass *pass);
    void (*remark)(void *state, const struct findings *findings, struct table *table);
    void (*release)(void *state);
};

/* Each NAME is a `const struct aside aside_NAME`. */
#define EACH_ASIDE(X) X(call_targets)

#define DECLARE_ASIDE(name) extern const struct aside aside_##name;
EACH_ASIDE(DECLARE_ASIDE)

/* The states of all of them. Zeroed, none has joined. */
typedef ARRAY(void *) aside_states;

void asides_join(aside_states *states, struct pass *pass);
void asides_remark(const aside_states *states, const struct findings *findings,
                   struct table *table);
void asides_free(aside_states *states);

#endif
