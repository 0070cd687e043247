#include "analysis/correlation/successions.h"

/* Past this many, new paths go uncounted; they are the rarest. */
enum { MOST_TRAILS = 2000000, MOST_PAIRS = 500000 };

static uint32_t find_or_add(struct interner *interner, const uint32_t *key, size_t size,
                            uint32_t most)
{
    return interner_count(interner) < most ? intern(interner, key, size, NULL)
                                           : interner_find(interner, key, size);
}

static void take_edge(struct succession_counter *counter, const struct traced_function *function,
                      struct path_cursor *cursor, uint32_t id)
{
    const struct cfg_edge *edge = &function->cfg.edges.items[id];
    uint32_t step[] = {cursor->trail, id};
    if (!cursor->is_lost)
        cursor->trail = find_or_add(&counter->trails, step, sizeof step, MOST_TRAILS) + 1;
    cursor->is_lost = cursor->trail == 0;
    cursor->block = edge->to;
    if (!edge_ends_path(edge))
        return;
    uint32_t pair[] = {function->id, cursor->last_path, cursor->trail};
    uint32_t index = cursor->is_lost ? INTERNER_ABSENT
                                     : find_or_add(&counter->pairs, pair, sizeof pair, MOST_PAIRS);
    if (index != INTERNER_ABSENT)
        array_extend(&counter->counts, index + 1)[index]++;
    *cursor = (struct path_cursor){edge->to, .last_path = cursor->trail};
}

void successions_take(struct succession_counter *counter, const struct traced_function *function,
                      struct path_cursor *cursor, uint32_t block, uint32_t way)
{
    const struct cfg *cfg = &function->cfg;
    for (size_t left = cfg->blocks.count; cursor->block != block; left--) {
        if (left > 0 && cursor->block != CFG_EXIT &&
            cfg->blocks.items[cursor->block].edge_count == 1)
            take_edge(counter, function, cursor, cfg->blocks.items[cursor->block].first_edge);
        else
            *cursor = (struct path_cursor){block, .is_lost = true};
    }
    take_edge(counter, function, cursor, cfg->blocks.items[block].first_edge + way);
}

static uint32_t trail_length(const struct succession_counter *counter, uint32_t trail)
{
    uint32_t length = 0;
    for (; trail; length++)
        trail = *(const uint32_t *)interner_key(&counter->trails, trail - 1);
    return length;
}

static void spell_backwards(const struct succession_counter *counter, uint32_t trail, uint32_t *end)
{
    while (trail) {
        const uint32_t *step = interner_key(&counter->trails, trail - 1);
        trail = step[0];
        *--end = step[1];
    }
}

void successions_finish(struct succession_counter *counter, struct profile *profile)
{
    ARRAY(uint32_t) words = {0};
    for (uint32_t id = 0; id < counter->counts.count; id++) {
        const uint32_t *pair = interner_key(&counter->pairs, id);
        uint32_t first = trail_length(counter, pair[1]);
        uint32_t length = 1 + first + trail_length(counter, pair[2]);
        *array_extend(&words, length) = first;
        spell_backwards(counter, pair[1], words.items + 1 + first);
        spell_backwards(counter, pair[2], words.items + length);
        profile_add_row(profile, (struct row){ROW_SUCCESSION, pair[0], length, words.items},
                        TRAINING, counter->counts.items[id]);
    }
    free(words.items);
    interner_free(&counter->trails);
    interner_free(&counter->pairs);
    free(counter->counts.items);
}
