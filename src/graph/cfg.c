#include "graph/cfg.h"

void cfg_add_block(struct cfg *cfg, uint32_t size)
{
    *array_push(&cfg->blocks) =
        (struct cfg_block){.first_edge = (uint32_t)cfg->edges.count, .size = size};
}

uint32_t cfg_find_edge(const struct cfg *cfg, uint32_t from, uint32_t to)
{
    const struct cfg_block *block = &cfg->blocks.items[from];
    for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++)
        if (cfg->edges.items[i].to == to)
            return i;
    return NO_EDGE;
}

uint32_t cfg_add_edge(struct cfg *cfg, uint32_t to)
{
    uint32_t from = (uint32_t)cfg->blocks.count - 1, known = cfg_find_edge(cfg, from, to);
    if (known != NO_EDGE)
        return known;
    cfg->blocks.items[from].edge_count++;
    *array_push(&cfg->edges) = (struct cfg_edge){.from = from, .to = to};
    return (uint32_t)cfg->edges.count - 1;
}

void cfg_finish(struct cfg *cfg)
{
    struct visit {
        uint32_t edges_done;
        bool seen, finished;
    };
    size_t count = cfg->blocks.count, depth = 0, finished = 0;
    struct visit *visits = allocate(count, sizeof *visits);
    uint32_t *stack = allocate(count, sizeof *stack);
    cfg->postorder = allocate(count, sizeof *cfg->postorder);
    for (size_t i = 0; i < cfg->edges.count; i++)
        if (cfg->edges.items[i].to != CFG_EXIT)
            cfg->blocks.items[cfg->edges.items[i].to].predecessors++;
    /* Roots after the entry are code that only unwinding reaches. */
    for (uint32_t root = 0; root < count; root++) {
        if (!visits[root].seen)
            visits[stack[depth++] = root].seen = true;
        while (depth > 0) {
            uint32_t top = stack[depth - 1];
            const struct cfg_block *block = &cfg->blocks.items[top];
            if (visits[top].edges_done == block->edge_count) {
                visits[top].finished = true;
                cfg->postorder[finished++] = stack[--depth];
                continue;
            }
            struct cfg_edge *edge = &cfg->edges.items[block->first_edge + visits[top].edges_done++];
            if (edge->to == CFG_EXIT || visits[edge->to].finished)
                continue;
            if (visits[edge->to].seen)
                edge->is_back = cfg->blocks.items[edge->to].is_loop_head = true;
            else
                visits[stack[depth++] = edge->to].seen = true;
        }
    }
    free(visits);
    free(stack);
}

void cfg_free(struct cfg *cfg)
{
    free(cfg->blocks.items);
    free(cfg->edges.items);
    free(cfg->postorder);
}

double cfg_possible_paths(const struct cfg *cfg)
{
    double *onward = allocate(cfg->blocks.count, sizeof *onward), total = 0;
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        uint32_t id = cfg->postorder[i];
        const struct cfg_block *block = &cfg->blocks.items[id];
        for (uint32_t k = 0; k < block->edge_count; k++) {
            const struct cfg_edge *edge = &cfg->edges.items[block->first_edge + k];
            onward[id] += edge_ends_path(edge) ? 1 : onward[edge->to];
        }
        if (id == 0 || block->is_loop_head)
            total += onward[id];
    }
    free(onward);
    return total;
}

bool *cfg_loop_body(const struct cfg *cfg, uint32_t head)
{
    bool *inside = allocate(cfg->blocks.count, sizeof *inside);
    /* The search finished the body before the head. Each sweep crosses one more inner back edge. */
    for (bool grew = true; grew;) {
        grew = false;
        for (const uint32_t *id = cfg->postorder; *id != head; id++) {
            const struct cfg_block *block = &cfg->blocks.items[*id];
            for (uint32_t k = 0; k < block->edge_count && !inside[*id]; k++) {
                uint32_t to = cfg->edges.items[block->first_edge + k].to;
                if (to == head || (to != CFG_EXIT && inside[to]))
                    grew = inside[*id] = true;
            }
        }
    }
    inside[head] = true;
    return inside;
}
