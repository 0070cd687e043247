#include "graph/path_profile.h"

#include "base/interner.h"

uint32_t path_profile_add(struct path_profile *profile, struct trail trail)
{
    size_t first = profile->steps.count;
    array_extend(&profile->steps, first + trail.length);
    memcpy(profile->steps.items + first, trail.edges, trail.length * sizeof *trail.edges);
    *array_push(&profile->paths) = (struct path){(uint32_t)first, trail.length, 0};
    return (uint32_t)profile->paths.count - 1;
}

void path_profile_from_blocks(struct path_profile *profile, const struct cfg *cfg,
                              const uint32_t *blocks, size_t count)
{
    struct interner paths = {0}, pairs = {0};
    uint32_t *edges = allocate(cfg->blocks.count, sizeof *edges), length = 0, before = NO_PATH;
    for (size_t i = 0; i + 1 < count; i++) {
        uint32_t edge =
            blocks[i] == CFG_EXIT ? NO_EDGE : cfg_find_edge(cfg, blocks[i], blocks[i + 1]);
        if (edge == NO_EDGE) {
            length = 0;
            before = NO_PATH;
            continue;
        }
        edges[length++] = edge;
        if (!edge_ends_path(&cfg->edges.items[edge]))
            continue;
        bool is_new;
        uint32_t path = intern(&paths, edges, length * sizeof *edges, &is_new);
        if (is_new)
            path_profile_add(profile, (struct trail){edges, length});
        profile->paths.items[path].count++;
        uint32_t pair = intern(&pairs, (uint32_t[]){before, path}, 2 * sizeof path, &is_new);
        if (is_new)
            *array_push(&profile->successions) = (struct succession){before, path, 0};
        profile->successions.items[pair].count++;
        before = path;
        length = 0;
    }
    free(edges);
    interner_free(&paths);
    interner_free(&pairs);
}

void path_profile_free(struct path_profile *profile)
{
    free(profile->paths.items);
    free(profile->steps.items);
    free(profile->successions.items);
}
