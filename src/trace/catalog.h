/* Everything in a trace but its events: modules, sites, positions, streams and notes. */
#ifndef BOUGH_TRACE_CATALOG_H
#define BOUGH_TRACE_CATALOG_H

#include "base/interner.h"

#include <bough/reader.h>

enum { MAX_SITES = 1 << 26, MAX_INLINE_DEPTH = 1024 };

#define NO_SITE UINT32_MAX

#define NOTE_TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

struct note {
    const char *key, *text;
};

/* Another name for a module, such as that of the link by which it was started. */
struct module_alias {
    uint32_t module;
    const char *name;
};

/* A stretch of ELF addresses in one function. `entry` is the function's own start, which for a part
 * such as f.cold lies outside. */
struct function_extent {
    uint32_t module;
    uint64_t start, end, entry;
};

/* A zeroed catalog is empty. Its strings and frames are interned: equal ones are one pointer. */
struct catalog {
    struct bough_summary summary;
    ARRAY(struct bough_site) sites;
    ARRAY(struct bough_counts) counts;      /* Empty, or one per site. */
    ARRAY(struct bough_position) positions; /* May be shorter than the sites. */
    ARRAY(struct bough_module) modules;
    ARRAY(struct module_alias) aliases;
    ARRAY(struct function_extent) extents; /* Once read, by module and start. */
    ARRAY(struct bough_stream) streams;
    ARRAY(struct bough_chunk) chunks;
    ARRAY(struct note) notes;
    struct interner strings, frames, site_ids;
};

/* Returns the id of an equal site, adding it if there is none. A catalog gets its sites either
 * all through here or all by appending to `sites`. */
uint32_t catalog_intern_site(struct catalog *catalog, const struct bough_site *site);
uint32_t catalog_add_module(struct catalog *catalog, const struct bough_module *module);
/* Does nothing if the module has that name already. */
void catalog_add_alias(struct catalog *catalog, uint32_t module, const char *name);
/* A module's names, from 0, which is its file's; NULL past the last. BOUGH_NO_MODULE has "". */
const char *catalog_module_name(const struct catalog *catalog, uint32_t module, size_t index);
void catalog_add_note(struct catalog *catalog, const char *key, const char *text);
/* The frame's `inlined_at` must be NULL or the catalog's own. */
const struct bough_frame *catalog_intern_frame(struct catalog *catalog, struct bough_frame frame);
/* The catalog's own copy of a frame, and of those that it is inlined into. NULL for NULL. */
const struct bough_frame *catalog_intern_chain(struct catalog *catalog,
                                               const struct bough_frame *frame);
void catalog_set_position(struct catalog *catalog, uint32_t site,
                          const struct bough_position *position);
const struct bough_position *catalog_position(const struct catalog *catalog, uint32_t site);
void catalog_free(struct catalog *catalog);

static inline bool site_is_select(const struct bough_site *site)
{
    return site->flags & BOUGH_SELECT;
}

static inline bool site_is_conditional(const struct bough_site *site)
{
    return site->flags & BOUGH_CONDITIONAL;
}

static inline bool site_is_mark(const struct bough_site *site)
{
    return site->kind >= BOUGH_SIGNAL;
}

/* Whether a pass that asks for these facts gives a site's events. */
static inline bool facts_include(unsigned facts, const struct bough_site *site)
{
    return site_is_conditional(site) ||
           facts & (site_is_mark(site) ? BOUGH_MARKS : BOUGH_UNCONDITIONALS);
}

/* A mark is no branch, whatever a caller or a file says. */
static inline void site_clean_flags(struct bough_site *site)
{
    if (site_is_mark(site))
        site->flags &= (uint8_t)~BOUGH_CONDITIONAL;
}

#endif
