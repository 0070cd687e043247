#include "analysis/causes/copies.h"

#include "trace/catalog.h"

struct copies find_copies(const struct subject *subject, const struct bough_counts *counts)
{
    uint32_t count = subject_site_count(subject);
    struct copy *sites = allocate(count, sizeof *sites);
    struct interner places = {0};
    ARRAY(uint32_t) latest = {0};
    for (uint32_t id = 0; id < count; id++) {
        sites[id] = (struct copy){id, NO_SITE, 0};
        const struct bough_site *site = subject_site(subject, id);
        const struct bough_frame *frame = bough_reader_position(subject->reader, id)->frame;
        if (!counts[id].executed || !site_is_conditional(site) || !frame || !frame->line ||
            !frame->column)
            continue;
        /* A reader interns its frames, so equal chains are one pointer. */
        uintptr_t key[] = {(uintptr_t)frame, site->module};
        bool is_new;
        uint32_t place = intern(&places, key, sizeof key, &is_new);
        uint32_t *last = &array_extend(&latest, place + 1)[place];
        if (!is_new) {
            sites[*last].next = id;
            sites[id].original = sites[*last].original;
            sites[id].ordinal = sites[*last].ordinal + 1;
        }
        *last = id;
    }
    interner_free(&places);
    free(latest.items);
    return (struct copies){sites};
}
