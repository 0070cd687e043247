#include "record/live.h"

#include "trace/source.h"

enum { BATCH_EVENTS = 4096 };

static const struct passage *passage_of(const struct live *live, size_t edge)
{
    return interner_key(&live->encoder->passages, (uint32_t)edge);
}

static void learn_edges(struct live *live)
{
    array_extend(&live->successors, live->encoder->successor_counts.count);
    for (; live->edges_known < live->encoder->edges.count; live->edges_known++) {
        edge_list *list = &live->successors.items[passage_of(live, live->edges_known)->from];
        *array_push(list) = (uint32_t)live->edges_known;
    }
}

static void take_chunk(void *context, uint32_t thread, uint32_t node, const uint8_t *codes,
                       const uint8_t *end)
{
    struct live *live = context;
    const struct catalog *catalog = &live->encoder->catalog;
    uint32_t events[BATCH_EVENTS + MAX_EDGE_STEPS];
    uint64_t targets[COUNT_OF(events)];
    struct bough_batch batch = {.events = events,
                                .targets = targets,
                                .sites = catalog->sites.items,
                                .site_count = (uint32_t)catalog->sites.count,
                                .thread = thread};
    learn_edges(live);
    while (codes < end) {
        size_t code = *codes++;
        if (code == LONG_CODE) {
            code = codes[0] | codes[1] << 8 | codes[2] << 16;
            codes += LONG_CODE_SIZE - 1;
        }
        if (code >= live->successors.items[node].count) /* The program scribbled on its ring. */
            break;
        const struct passage *passage = passage_of(live, live->successors.items[node].items[code]);
        for (size_t i = 0; i < passage->count; i++) {
            targets[batch.count] = passage->steps[i].target;
            events[batch.count++] = passage->steps[i].event;
        }
        node = passage->to;
        if (batch.count >= BATCH_EVENTS) {
            routines_take(live->routines, &batch);
            batch.count = 0;
        }
    }
    routines_take(live->routines, &batch);
}

void live_begin(struct live *live, struct routines *routines, struct encoder *encoder)
{
    *live = (struct live){.routines = routines, .encoder = encoder};
    encoder->on_chunk = take_chunk;
    encoder->context = live;
}

void live_finish(struct live *live)
{
    /* A locator reads only a reader's catalog. */
    struct bough_reader reader = {.catalog = live->encoder->catalog};
    struct locator *locator = locator_open(&reader);
    routines_finish(live->routines, locator);
    locator_close(locator);
}

void live_free(struct live *live)
{
    for (size_t i = 0; i < live->successors.count; i++)
        free(live->successors.items[i].items);
    free(live->successors.items);
}
