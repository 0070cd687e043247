/* Everything in a trace but its events: modules, sites, positions, streams and notes. */
#ifndef BOUGH_TRACE_CATALOG_H
#define BOUGH_TRACE_CATALOG_H

#include "base/interner.h"

#include <bough/reader.h>

enum { MAX_SITES = 1 << 26, MAX_INLINE_DEPTH = 1024 };

#define NOTE_TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

struct note {
    const char *key, *text;
};

/* A zeroed catalog is empty. Its strings and frames are interned: equal ones are one pointer. */
struct catalog {
    struct bough_summary summary;
    ARRAY(struct bough_site) sites;
    ARRAY(struct bough_counts) counts;      /* Empty, or one per site. */
    ARRAY(struct bough_position) positions; /* May be shorter than the sites. */
    ARRAY(struct bough_module) modules;
    ARRAY(struct bough_stream) streams;
    ARRAY(struct bough_chunk) chunks;
    ARRAY(struct note) notes;
    struct interner strings, frames, site_ids;
};

/* Returns the id of an equal site, adding it if there is none. A catalog gets its sites either
 * all through here or all by appending to `sites`. */
uint32_t catalog_intern_site(struct catalog *catalog, const struct bough_site *site);
uint32_t catalog_add_module(struct catalog *catalog, const struct bough_module *module);
void catalog_add_note(struct catalog *catalog, const char *key, const char *text);
/* The frame's `inlined_at` must be NULL or the catalog's own. */
const struct bough_frame *catalog_intern_frame(struct catalog *catalog, struct bough_frame frame);
void catalog_set_position(struct catalog *catalog, uint32_t site,
                          const struct bough_position *position);
const struct bough_position *catalog_position(const struct catalog *catalog, uint32_t site);
void catalog_free(struct catalog *catalog);

static inline bool site_is_conditional(const struct bough_site *site)
{
    return site->flags & BOUGH_CONDITIONAL;
}

static inline bool site_is_mark(const struct bough_site *site)
{
    return site->kind >= BOUGH_SIGNAL;
}

/* A mark is no branch, whatever a caller or a file says. */
static inline void site_clean_flags(struct bough_site *site)
{
    if (site_is_mark(site))
        site->flags &= (uint8_t)~BOUGH_CONDITIONAL;
}

#endif
