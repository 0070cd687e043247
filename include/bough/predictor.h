/* Writing a predictor for `bough sim -p FILE.c`. docs/plugins.md is the tutorial.
 *
 * Define a state, two functions, and end the file with
 *
 *     BOUGH_PREDICTOR(.state_size = sizeof(struct mine), .predict = predict, .update = update)
 *
 * Each thread of each trace gets a fresh copy of the plug-in, globals included, and a zeroed state.
 * Every later release of bough runs a plug-in that was built against this header. */
#ifndef BOUGH_PREDICTOR_H
#define BOUGH_PREDICTOR_H

#include <bough/error.h>
#include <bough/predictor_parts.h>
#include <bough/trace.h>

#define BOUGH_PLUGIN_VERSION 1

struct bough_branch {
    uint64_t pc;
    uint64_t target; /* Where it goes when taken; 0 if the trace does not say. */
    uint32_t site;   /* A dense number for this static branch. */
    uint8_t kind;    /* BOUGH_JUMP, BOUGH_CALL or BOUGH_RETURN */
    bool conditional, indirect, taken;
};

struct bough_predictor {
    size_t state_size;
    uint64_t storage_bits; /* What the design would cost in hardware; 0 if not stated. */
    /* For each conditional branch, in this order. */
    bool (*predict)(void *state, uint64_t pc);
    void (*update)(void *state, const struct bough_branch *branch);
    /* The rest are optional. `track` is shown each unconditional branch. */
    void (*track)(void *state, const struct bough_branch *branch);
    void (*start)(void *state);
    void (*stop)(void *state);
};

/* What a plug-in exports, as the result of `bough_plugin`. It takes a batch at a time, so that the
 * functions above are inlined into the loop. New versions only add fields at the end. */
struct bough_plugin {
    uint32_t version;
    uint32_t facts; /* BOUGH_TARGETS and BOUGH_UNCONDITIONALS, if it reads them. */
    size_t state_size;
    uint64_t storage_bits;
    void (*start)(void *state); /* May be NULL, as may `stop`. */
    void (*stop)(void *state);
    /* Stores the rising positions of the mispredicted conditionals, and returns their number. The
     * batch may hold more facts than were asked for, or fewer if the trace lacks them. */
    size_t (*run)(void *state, const struct bough_batch *batch, uint32_t *misses);
};

#ifdef __cplusplus
extern "C"
#endif
    BOUGH_API const struct bough_plugin *
    bough_plugin(void);

static inline __attribute__((always_inline)) size_t
bough_predictor_run(const struct bough_predictor *predictor, void *state,
                    const struct bough_batch *batch, uint32_t *misses)
{
    const struct bough_batch local = *batch;
    size_t miss_count = 0;
    for (size_t i = 0; i < local.count; i++) {
        const struct bough_site *site = &local.sites[bough_event_site(local.events[i])];
        const struct bough_branch branch = {site->pc,
                                            local.targets ? local.targets[i] : site->target,
                                            bough_event_site(local.events[i]),
                                            site->kind,
                                            (site->flags & BOUGH_CONDITIONAL) != 0,
                                            (site->flags & BOUGH_INDIRECT) != 0,
                                            bough_event_taken(local.events[i])};
        if (branch.conditional) {
            misses[miss_count] = (uint32_t)i;
            miss_count += predictor->predict(state, branch.pc) != branch.taken;
            predictor->update(state, &branch);
        } else if (predictor->track) {
            predictor->track(state, &branch);
        }
    }
    return miss_count;
}

/* Takes the initialisers of a struct bough_predictor. */
#define BOUGH_PREDICTOR(...)                                                                       \
    static const struct bough_predictor bough_definition = {__VA_ARGS__};                          \
    static size_t bough_run(void *state, const struct bough_batch *batch, uint32_t *misses)        \
    {                                                                                              \
        return bough_predictor_run(&bough_definition, state, batch, misses);                       \
    }                                                                                              \
    const struct bough_plugin *bough_plugin(void)                                                  \
    {                                                                                              \
        static struct bough_plugin plugin;                                                         \
        plugin.version =                                                                           \
            bough_definition.predict && bough_definition.update ? BOUGH_PLUGIN_VERSION : 0;        \
        plugin.facts = BOUGH_TARGETS | (bough_definition.track ? BOUGH_UNCONDITIONALS : 0);        \
        plugin.state_size = bough_definition.state_size;                                           \
        plugin.storage_bits = bough_definition.storage_bits;                                       \
        plugin.start = bough_definition.start;                                                     \
        plugin.stop = bough_definition.stop;                                                       \
        plugin.run = bough_run;                                                                    \
        return &plugin;                                                                            \
    }

#endif
