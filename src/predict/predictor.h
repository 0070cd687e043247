/* Predictors: from a user's SPEC to the positions of the mispredicted events.
 *
 *     struct design *design = design_parse("gshare:bits=14", &error);
 *     ... open a pass with design_facts(design); at each starts_stream:
 *     struct predictor *predictor = predictor_create(design, &error);
 *     ... for each batch:
 *     size_t count = predictor_run(predictor, batch, misses);
 */
#ifndef BOUGH_PREDICT_PREDICTOR_H
#define BOUGH_PREDICT_PREDICTOR_H

#include "base/error.h"
#include "base/memory.h"

#include <bough/reader.h>

/* A predictor with all its keys settled. It never changes, so threads may share it. */
struct design;
typedef ARRAY(struct design *) design_list;

/* The events that a predictor is scored on. The middle three are about targets, and the last is
 * a whole core's: directions, returns and indirect targets. */
enum scope { SCORES_DIRECTIONS, SCORES_TAKEN, SCORES_RETURNS, SCORES_INDIRECT, SCORES_ALL };

enum { MAX_DESIGNS = 4096 };

/* Appends a design for each point of a SPEC's sweep, the last key varying fastest. Compiles
 * plug-ins. Free the list whether or not this succeeds. */
bool designs_parse(const char *spec, design_list *designs, struct bough_error *error);
void designs_free(design_list *designs);
/* The same for a SPEC that must not be a sweep. */
struct design *design_parse(const char *spec, struct bough_error *error);
/* The core that the views simulate. `spec` names a whole core, or a predictor to stand in for its
 * part of the core of `cpu`. Either may be NULL, for the default. */
struct design *design_parse_core(const char *spec, const char *cpu, struct bough_error *error);
/* The named core that such a design starts from. */
const struct cpu *design_cpu(const struct design *core);
void design_free(struct design *design);

/* The SPEC as it was given, with one value for each key. */
const char *design_name(const struct design *design);
/* 0 if a plug-in does not say. */
uint64_t design_storage_bits(const struct design *design);
bool design_states_storage(const struct design *design);
enum scope design_scope(const struct design *design);
/* What to ask of a pass (enum bough_fact). More does no harm. */
unsigned design_facts(const struct design *design);
/* Whether only its totals mean anything, and not the places of its mispredictions. */
bool design_uses_hindsight(const struct design *design);
/* Fails, naming the missing fact, if the design cannot work on this trace. */
bool design_accepts(const struct design *design, const struct bough_summary *trace,
                    const char *trace_name, struct bough_error *error);

bool scope_includes(enum scope scope, const struct bough_site *site, bool taken);

/* What a predictor may learn where a stream begins, or goes on after events that it did not see. */
struct stream_start {
    unsigned facts;             /* enum bough_fact: those of the trace. */
    const uint32_t *call_stack; /* As in a batch. */
    size_t call_depth;
};

/* The state of one design on one stream. The design must outlive it. */
struct predictor;

struct predictor *predictor_create(const struct design *design, struct bough_error *error);
void predictor_free(struct predictor *predictor);
void predictor_begin(struct predictor *predictor, const struct stream_start *start);
/* Predicts and learns a batch. Stores the rising positions of the mispredicted events in `misses`,
 * which has room for batch->count, and returns their number. */
size_t predictor_run(struct predictor *predictor, const struct bough_batch *batch,
                     uint32_t *misses);

#endif
