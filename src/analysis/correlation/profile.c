#include "analysis/correlation/profile.h"

#include <inttypes.h>
#include <math.h>

void profile_init(struct profile *profile, uint32_t depth)
{
    *profile = (struct profile){.depth = depth};
    profile_add_edge(profile, (struct profile_edge){.decision = UINT32_MAX, .call = NO_CALL});
}

void profile_free(struct profile *profile)
{
    struct interner *interners[] = {&profile->strings,       &profile->files,
                                    &profile->function_keys, &profile->decision_keys,
                                    &profile->edges,         &profile->rows};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_free(interners[i]);
    free(profile->functions.items);
    free(profile->decisions.items);
    free(profile->counts.items);
}

/* Frees the key. */
static uint32_t intern_key(struct interner *keys, char *key, bool *is_new)
{
    uint32_t id = intern(keys, key, strlen(key), is_new);
    free(key);
    return id;
}

uint32_t profile_add_function(struct profile *profile, struct profiled_function function)
{
    bool is_new;
    uint32_t id = intern_key(&profile->function_keys,
                             format_string("%" PRIx64 "/%s/%s", function.hash,
                                           function.is_local ? function.file : "", function.name),
                             &is_new);
    if (!is_new) {
        profile->functions.items[id].entries += function.entries;
        return id;
    }
    function.file = intern_string(&profile->strings, function.file);
    function.name = intern_string(&profile->strings, function.name);
    *array_push(&profile->functions) = function;
    return id;
}

uint32_t profile_add_decision(struct profile *profile, struct decision decision)
{
    bool is_new;
    uint32_t id = intern_key(
        &profile->decision_keys,
        decision.function == NO_FUNCTION
            ? format_string("%d %" PRIx64 "/%s", decision.kind, decision.address, decision.module)
            : format_string("%d %u %u", decision.kind, decision.function, decision.slot),
        &is_new);
    if (!is_new) {
        struct decision *known = &profile->decisions.items[id];
        known->executed += decision.executed;
        known->mispredicts += decision.mispredicts;
        known->taken += decision.taken;
        known->steady += decision.steady;
        known->steady_mispredicts += decision.steady_mispredicts;
        return id;
    }
    const char **texts[] = {&decision.module, &decision.symbol, &decision.file, &decision.where};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = intern_string(&profile->strings, *texts[i] ? *texts[i] : "");
    *array_push(&profile->decisions) = decision;
    return id;
}

uint32_t profile_add_edge(struct profile *profile, struct profile_edge edge)
{
    return intern(&profile->edges, &edge, sizeof edge, NULL);
}

void profile_add_row(struct profile *profile, struct row row, enum run_role role, uint64_t count)
{
    uint32_t *key = allocate(ROW_HEAD + (size_t)row.length, sizeof *key);
    key[0] = row.kind;
    key[1] = row.function;
    memcpy(key + ROW_HEAD, row.words, row.length * sizeof *key);
    uint32_t id = intern(&profile->rows, key, (ROW_HEAD + (size_t)row.length) * sizeof *key, NULL);
    array_extend(&profile->counts, id + 1)[id][role] += count;
    free(key);
}

static uint64_t scaled(uint64_t count, double scale)
{
    return scale == 1 ? count : (uint64_t)fmin(round((double)count * scale), 0x1p62);
}

static uint32_t renumbered(const uint32_t *functions, uint32_t function)
{
    return function == NO_FUNCTION ? NO_FUNCTION : functions[function];
}

/* Returns the edges' new ids. */
static uint32_t *merge_edges(struct profile *into, const struct profile *from,
                             const uint32_t *functions, double scale)
{
    uint32_t *decisions = allocate(from->decisions.count, sizeof *decisions);
    for (size_t i = 0; i < from->decisions.count; i++) {
        struct decision decision = from->decisions.items[i];
        decision.function = renumbered(functions, decision.function);
        decision.executed = scaled(decision.executed, scale);
        decision.mispredicts = scaled(decision.mispredicts, scale);
        decision.taken = scaled(decision.taken, scale);
        decision.steady = scaled(decision.steady, scale);
        decision.steady_mispredicts = scaled(decision.steady_mispredicts, scale);
        decisions[i] = profile_add_decision(into, decision);
    }
    uint32_t *edges = allocate(interner_count(&from->edges), sizeof *edges);
    for (uint32_t i = START_EDGE + 1; i < interner_count(&from->edges); i++) {
        struct profile_edge edge = *profile_edge(from, i);
        edge.decision = decisions[edge.decision];
        edges[i] = profile_add_edge(into, edge);
    }
    free(decisions);
    return edges;
}

void profile_merge(struct profile *into, const struct profile *from, enum run_role role,
                   double scale)
{
    double training_scale = role == TRAINING ? scale : 0;
    for (uint32_t i = 0; i < interner_count(&from->files); i++)
        intern_string(&into->files, interner_key(&from->files, i));
    uint32_t *functions = allocate(from->functions.count, sizeof *functions);
    for (size_t i = 0; i < from->functions.count; i++) {
        struct profiled_function function = from->functions.items[i];
        function.entries = scaled(function.entries, training_scale);
        functions[i] = profile_add_function(into, function);
    }
    uint32_t *edges = merge_edges(into, from, functions, training_scale);
    for (uint32_t id = 0; id < from->counts.count; id++) {
        struct row row = profile_row(from, id);
        uint32_t window[MAX_DEPTH + 1], length = MIN(row.length, into->depth + 1);
        row.function = renumbered(functions, row.function);
        if (row.kind != ROW_SUCCESSION) {
            for (uint32_t i = 0; i < length; i++)
                window[i] = edges[row.words[row.length - length + i]];
            row.words = window;
            row.length = length;
        }
        profile_add_row(into, row, role, scaled(from->counts.items[id][TRAINING], scale));
    }
    free(functions);
    free(edges);
}

uint64_t profile_length(const struct profile *profile)
{
    uint64_t length = profile->unread_length;
    for (uint32_t id = 0; id < profile->counts.count; id++)
        if (profile_row(profile, id).kind == ROW_WINDOW)
            length += profile->counts.items[id][TRAINING];
    return length;
}

/* The input that is longest for its weight keeps its counts, and the others grow. */
void profile_merge_all(struct profile *merged, const struct profile *inputs, const double *weights,
                       size_t count)
{
    double unit = 0;
    for (size_t i = 0; weights && i < count; i++)
        unit = MAX(unit, (double)profile_length(&inputs[i]) / weights[i]);
    for (size_t i = 0; i < count; i++)
        profile_merge(merged, &inputs[i], TRAINING,
                      weights ? unit * weights[i] / (double)MAX(profile_length(&inputs[i]), 1) : 1);
}
