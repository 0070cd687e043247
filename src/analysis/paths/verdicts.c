#include "analysis/paths/verdicts.h"

const char *edge_verdict_name(enum edge_verdict verdict)
{
    static const char *const names[] = {"proved", "right", "wrong"};
    return names[verdict];
}

/* Hot paths cross where they join and later part. Returns the most flow that is in doubt at one
 * such place: what comes in by the lesser ways, or leaves by them, whichever is less. */
static uint64_t find_crossing(const struct flow *flow)
{
    const struct cfg *cfg = flow->cfg;
    uint64_t *main_way = allocate(cfg->blocks.count, sizeof *main_way), most = 0;
    for (size_t i = cfg->blocks.count; i-- > 0;) {
        uint32_t id = cfg->postorder[i];
        const struct cfg_block *block = &cfg->blocks.items[id];
        uint64_t one_history = MAX(main_way[id], flow->starts[id]), widest = 0;
        uint64_t joined = flow->blocks[id] - MIN(one_history, flow->blocks[id]);
        for (uint32_t k = block->first_edge; k < block->first_edge + block->edge_count; k++) {
            const struct cfg_edge *edge = &cfg->edges.items[k];
            widest = MAX(widest, flow->edges[k]);
            if (!edge_ends_path(edge))
                main_way[edge->to] = MAX(main_way[edge->to], MIN(flow->edges[k], one_history));
        }
        most = MAX(most, MIN(joined, flow->blocks[id] - widest));
    }
    free(main_way);
    return most;
}

static struct function_flow judge_function(struct function *function)
{
    struct path_profile *profile = &function->profile;
    struct function_flow entry = {function, flow_of(&function->cfg, profile), .greedy = NO_PATH};
    uint32_t *edges = allocate(function->cfg.blocks.count, sizeof *edges);
    struct trail greedy = flow_greedy_path(&entry.flow, edges);
    for (uint32_t id = 0; id < profile->paths.count; id++) {
        entry.definite += flow_bounds(&entry.flow, path_trail(profile, id)).definite;
        if (path_count(&entry, id) > path_count(&entry, entry.hottest))
            entry.hottest = id;
        if (trails_equal(greedy, path_trail(profile, id)))
            entry.greedy = id;
    }
    if (entry.greedy == NO_PATH)
        entry.greedy = path_profile_add(profile, greedy);
    if (path_count(&entry, entry.greedy) < path_count(&entry, entry.hottest))
        entry.verdict = EDGES_MISLEAD;
    else if (flow_bounds(&entry.flow, greedy).definite < flow_rival_potential(&entry.flow, greedy))
        entry.verdict = EDGES_GUESS_RIGHT;
    entry.crossing = find_crossing(&entry.flow);
    free(edges);
    return entry;
}

static int by_falling_flow(const void *left, const void *right)
{
    const struct function_flow *a = left, *b = right;
    if (a->flow.total != b->flow.total)
        return a->flow.total > b->flow.total ? -1 : 1;
    return (a->function > b->function) - (a->function < b->function);
}

struct flows judge_flows(struct program *program)
{
    struct flows flows = {.program = program};
    array_extend(&flows.list, 0);
    for (size_t i = 0; i < program->functions.count; i++) {
        struct function *function = &program->functions.items[i];
        if (!function_is_selected(program, function))
            continue;
        flows.cut += function->cut_paths;
        flows.unlisted += function->unlisted_paths;
        if (function->profile.paths.count == 0)
            continue;
        struct function_flow entry = *array_push(&flows.list) = judge_function(function);
        flows.paths += entry.flow.total;
        flows.definite += entry.definite;
        flows.paths_by_verdict[entry.verdict] += entry.flow.total;
    }
    qsort(flows.list.items, flows.list.count, sizeof *flows.list.items, by_falling_flow);
    return flows;
}

void flows_free(struct flows *flows)
{
    for (size_t i = 0; i < flows->list.count; i++)
        flow_free(&flows->list.items[i].flow);
    free(flows->list.items);
}

static int by_falling_count(const void *left, const void *right, void *paths)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint64_t x = ((const struct path *)paths)[a].count, y = ((const struct path *)paths)[b].count;
    return x != y ? (x < y) - (x > y) : (a > b) - (a < b);
}

uint32_t *rank_paths(const struct function *function)
{
    size_t count = function->profile.paths.count;
    uint32_t *ranking = allocate(count, sizeof *ranking);
    for (uint32_t i = 0; i < count; i++)
        ranking[i] = i;
    qsort_r(ranking, count, sizeof *ranking, by_falling_count, function->profile.paths.items);
    return ranking;
}
