/* When phases change, and how far two series change together. */
#ifndef BOUGH_ANALYSIS_MEMORY_BORDERS_H
#define BOUGH_ANALYSIS_MEMORY_BORDERS_H

#include "analysis/phases/sampler.h"
#include "analysis/subject.h"

enum { KEPT_BORDERS = 64 };

/* A change lies somewhere in the two samples around it. Times count the thread's conditionals. */
struct border {
    uint64_t earliest, latest;
    uint32_t thread;
};

/* The first KEPT_BORDERS, by thread and then time. */
typedef ARRAY(struct border) border_list;

void add_border(border_list *list, struct border border);

/* The borders of every conditional branch. */
struct branch_borders {
    struct subject *subject;
    size_t granularity_count;
    struct branch_changes *changes; /* By site and granularity. */
    ARRAY(uint32_t) phased;         /* By address. */
};

bool branch_borders_find(struct branch_borders *borders, struct subject *subject,
                         const struct granularities *granularities, struct bough_error *error);
void branch_borders_free(struct branch_borders *borders);

struct companion {
    uint32_t site;
    double agreement; /* The borders that both have, as a share of the longer list. 0 for none. */
};

/* The branch near an instruction, and in its function, whose borders agree best with `list`. */
struct companion find_companion(const struct branch_borders *borders, size_t granularity,
                                uint64_t pc, const char *function, const border_list *list);

#endif
