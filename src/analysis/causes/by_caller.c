#include "analysis/causes/by_caller.h"

#include <math.h>

enum { PROBES = 2048, MOST_LEVELS = 12, FEWEST_UNDER_A_CALL = 12 };

struct probe {
    uint32_t context, call;
    bool taken;
};

struct group {
    uint32_t call;
    double count, taken;
};

static int by_call(const void *left, const void *right)
{
    uint32_t a = ((const struct probe *)left)->call, b = ((const struct probe *)right)->call;
    return (a > b) - (a < b);
}

/* The groups that pull the share taken furthest down, and furthest up. */
static void rank_group(struct group ends[static 2], struct group group, double share)
{
    double pull = group.taken - share * group.count;
    struct group *end = &ends[pull > 0];
    if (group.call != NO_SITE && group.count >= FEWEST_UNDER_A_CALL &&
        fabs(pull) > fabs(end->taken - share * end->count))
        *end = group;
}

static struct caller_split split_at_level(struct probe *probes, size_t count, double share)
{
    qsort(probes, count, sizeof *probes, by_call);
    struct group ends[2] = {{.call = NO_SITE}, {.call = NO_SITE}};
    double misses = 0, between = 0;
    for (size_t i = 0; i < count;) {
        struct group group = {.call = probes[i].call};
        for (; i < count && probes[i].call == group.call; i++) {
            group.count++;
            group.taken += probes[i].taken;
        }
        /* Each group costs a miss to learn, and would explain a little by chance. */
        misses += fmin(group.taken, group.count - group.taken) + 1;
        between += pow(group.taken - share * group.count, 2) / group.count - share * (1 - share);
        rank_group(ends, group, share);
    }
    if (ends[0].call == NO_SITE || ends[1].call == NO_SITE)
        return (struct caller_split){.calls = {NO_SITE, NO_SITE}};
    bool first = ends[1].count > ends[0].count;
    return (struct caller_split){
        {ends[first].call, ends[!first].call},
        {ends[first].taken / ends[first].count, ends[!first].taken / ends[!first].count},
        misses / (double)count,
        between / ((double)count * share * (1 - share))};
}

struct caller_split split_by_caller(const struct history *history, const struct context_tree *tree,
                                    double enough, double least_explained)
{
    struct probe probes[PROBES];
    size_t count = MIN(history->count, PROBES), taken = 0;
    bool has_variety = false;
    for (size_t i = 0; i < count; i++) {
        size_t index = history_probe(history, i, count);
        probes[i] = (struct probe){history->excerpt->contexts[history->places[index]],
                                   .taken = history_taken(history, index)};
        taken += probes[i].taken;
        has_variety |= probes[i].context != probes[0].context;
    }
    for (int level = 0; has_variety && taken > 0 && taken < count && level < MOST_LEVELS; level++) {
        for (size_t i = 0; i < count; i++) {
            const struct context_node *node = &tree->nodes.items[probes[i].context];
            probes[i] = (struct probe){node->parent, node->call, probes[i].taken};
        }
        struct caller_split split = split_at_level(probes, count, (double)taken / (double)count);
        if (split.calls[0] != NO_SITE &&
            (split.misses <= enough || split.explained >= least_explained))
            return split;
    }
    return (struct caller_split){.calls = {NO_SITE, NO_SITE}};
}
