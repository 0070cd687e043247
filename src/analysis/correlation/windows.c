#include "analysis/correlation/windows.h"

uint32_t windows_start(struct window_counter *counter, uint32_t function, bool is_known)
{
    size_t length = 1 + (is_known && counter->depth > 0);
    return intern(&counter->states, (uint32_t[]){function, START_EDGE}, length * sizeof function,
                  NULL);
}

/* Fills `words` with the state and the edge, and returns their number. */
static size_t spell(const struct window_counter *counter, const uint32_t pair[static 2],
                    uint32_t words[static MAX_DEPTH + 2])
{
    size_t length = interner_key_size(&counter->states, pair[0]) / sizeof *words;
    memcpy(words, interner_key(&counter->states, pair[0]), length * sizeof *words);
    words[length] = pair[1];
    return length + 1;
}

uint32_t windows_take(struct window_counter *counter, uint32_t state, uint32_t edge)
{
    bool is_new;
    uint32_t pair[] = {state, edge}, id = intern(&counter->pairs, pair, sizeof pair, &is_new);
    if (is_new) {
        uint32_t words[MAX_DEPTH + 2];
        size_t length = spell(counter, pair, words), dropped = length > counter->depth + 1;
        words[dropped] = words[0];
        uint32_t next =
            intern(&counter->states, words + dropped, (length - dropped) * sizeof *words, NULL);
        *array_push(&counter->steps) = (struct window_step){.next = next};
    }
    counter->steps.items[id].count++;
    return counter->steps.items[id].next;
}

void windows_finish(struct window_counter *counter, struct profile *profile)
{
    for (uint32_t id = 0; id < counter->steps.count; id++) {
        uint32_t words[MAX_DEPTH + 2];
        size_t length = spell(counter, interner_key(&counter->pairs, id), words);
        profile_add_row(profile,
                        (struct row){counter->kind, words[0], (uint32_t)length - 1, words + 1},
                        TRAINING, counter->steps.items[id].count);
    }
    interner_free(&counter->states);
    interner_free(&counter->pairs);
    free(counter->steps.items);
}
