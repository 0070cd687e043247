#include "trace/site_instructions.h"

#include "trace/attachments.h"

/* An edge's trailing instructions belong to the next event, which is the first of every edge out of
 * its destination but those that a signal cuts short. Long straight code has edges without events,
 * which only pass the question on. */
struct node_exit {
    uint32_t site_plus_one, next_node;
};

static struct node_exit *find_exits(const struct encoder *encoder)
{
    struct node_exit *exits = allocate(encoder->successor_counts.count + 1, sizeof *exits);
    for (uint32_t i = 0; i < encoder->edges.count; i++) {
        const struct passage *passage = interner_key(&encoder->passages, i);
        uint32_t site = passage->count ? bough_event_site(passage->steps[0].event) : NO_SITE;
        if (site == NO_SITE && passage->to != START_NODE)
            exits[passage->from].next_node = passage->to;
        else if (site != NO_SITE && !site_is_mark(&encoder->catalog.sites.items[site]))
            exits[passage->from].site_plus_one = site + 1;
    }
    return exits;
}

static uint32_t next_site(const struct node_exit *exits, uint32_t node)
{
    enum { LONGEST_CHAIN = 4096 };
    for (int i = 0; i < LONGEST_CHAIN && node != START_NODE; i++, node = exits[node].next_node)
        if (exits[node].site_plus_one)
            return exits[node].site_plus_one - 1;
    return NO_SITE;
}

void put_site_instructions(byte_array *out, const struct encoder *encoder)
{
    size_t site_count = encoder->catalog.sites.count;
    uint64_t *totals = allocate(site_count, sizeof *totals);
    struct node_exit *exits = find_exits(encoder);
    for (uint32_t i = 0; i < encoder->edges.count; i++) {
        const struct passage *passage = interner_key(&encoder->passages, i);
        uint64_t executed = encoder->edges.items[i].executed;
        for (uint32_t k = 0; k < passage->count; k++)
            totals[bough_event_site(passage->steps[k].event)] +=
                executed * passage->steps[k].distance;
        uint32_t next = passage->trailing ? next_site(exits, passage->to) : NO_SITE;
        if (next != NO_SITE)
            totals[next] += executed * passage->trailing;
    }
    for (size_t i = 0; i < site_count; i++)
        put_number(out, totals[i]);
    free(exits);
    free(totals);
}

uint64_t *load_site_instructions(const struct bough_reader *reader)
{
    struct attachment_search search = {.tag = SECTION_INSTRUCTIONS};
    uint64_t *totals = NULL;
    if (attachment_next(reader, &search, &(struct bough_error){0}) == ATTACHMENT_FOUND) {
        ZSTD_DCtx *decompressor = ZSTD_createDCtx();
        if (!decompressor)
            out_of_memory();
        byte_array unpacked = {0};
        struct cursor in = {search.payload.items, search.payload.items + search.payload.count,
                            false};
        in = get_table(&in, &(struct expansion){0}, &unpacked, decompressor);
        totals = allocate(reader->catalog.sites.count, sizeof *totals);
        for (size_t i = 0; i < reader->catalog.sites.count; i++)
            totals[i] = get_number(&in);
        if (in.bad) {
            free(totals);
            totals = NULL;
        }
        free(unpacked.items);
        ZSTD_freeDCtx(decompressor);
    }
    free(search.payload.items);
    return totals;
}
