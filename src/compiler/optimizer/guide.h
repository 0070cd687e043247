/* A profile, tied to a module's IR. Each deciding terminator is tagged with its decision, so that
 * the tie survives inlining. */
#ifndef BOUGH_COMPILER_OPTIMIZER_GUIDE_H
#define BOUGH_COMPILER_OPTIMIZER_GUIDE_H

#include "analysis/correlation/profile.h"
#include "compiler/ir/shape.h"
#include "compiler/settings/settings.h"
#include "graph/path_profile.h"
#include "graph/reconcile.h"

typedef ARRAY(uint32_t) id_list;

struct guided_function {
    LLVMValueRef function;
    uint32_t id; /* In the profile. */
    struct shape shape;
    uint32_t random_branches, random_selects, inlined_calls;
    bool was_inlined;
};

struct guide {
    LLVMModuleRef module;
    const struct settings *settings;
    struct profile profile;
    id_list *rows, *decisions; /* By function of the profile. */
    double least_gain;
    ARRAY(struct guided_function) functions;
};

/* Warns of functions and files that the profile does not fit. Free the guide whether or not this
 * succeeds. */
bool guide_open(struct guide *guide, LLVMModuleRef module, const struct settings *settings,
                struct bough_error *error);
/* Takes the tags off again. */
void guide_free(struct guide *guide);

/* With --remarks, says something of a function. */
void remark(const struct guide *guide, LLVMValueRef function, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Marks the tags that inlining has just brought into a function as those of the call in `slot`. */
void guide_adopt_tags(const struct guide *guide, const struct guided_function *caller,
                      uint32_t slot);

/* These are in terms of `cfg`, the graph of the function's shape as it now is. Blocks that are
 * `ignored` are neither remembered nor predicted. */
struct histories guide_histories(const struct guide *guide, const struct guided_function *guided,
                                 const struct cfg *cfg, const bool *ignored);
/* Empty if calls were inlined. */
struct path_profile guide_paths(const struct guide *guide, const struct guided_function *guided,
                                const struct cfg *cfg);

/* Copying a large switch would give each of its cases many ways in, and the phis to match. */
bool is_barrier(LLVMValueRef terminator);

#endif
