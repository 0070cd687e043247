#include "analysis/causes/approaches.h"

#include "base/interner.h"

enum { MOST_PROBES = 2000 };

static void keep_if_common(struct approaches *found, struct approach candidate)
{
    for (size_t i = 0; i < KEPT_APPROACHES; i++) {
        if (candidate.count > found->commonest[i].count) {
            struct approach displaced = found->commonest[i];
            found->commonest[i] = candidate;
            candidate = displaced;
        }
    }
}

struct approaches find_approaches(const struct history *history)
{
    struct approaches found = {0};
    struct interner keys = {0};
    ARRAY(struct approach) all = {0};
    for (size_t probe = 0, probes = MIN(history->count, MOST_PROBES); probe < probes; probe++) {
        size_t index = history_probe(history, probe, probes), place = history->places[index];
        if (place % EXCERPT_BLOCK < APPROACH_LENGTH)
            continue;
        uint32_t events[APPROACH_LENGTH];
        for (size_t i = 0; i < APPROACH_LENGTH; i++)
            events[i] = history->excerpt->entries[place - APPROACH_LENGTH + i] & ~EXCERPT_MISSED;
        uint32_t id = intern(&keys, events, sizeof events, NULL);
        struct approach *approach = &array_extend(&all, id + 1)[id];
        memcpy(approach->events, events, sizeof events);
        approach->count++;
        approach->taken += history_taken(history, index);
        approach->missed += history_missed(history, index);
        found.count++;
    }
    for (size_t i = 0; i < all.count; i++)
        keep_if_common(&found, all.items[i]);
    interner_free(&keys);
    free(all.items);
    return found;
}
