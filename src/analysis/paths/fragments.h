/* The code that ran, cut at every branch and at every address that one led to, and the links by
 * which control passes among the pieces without a change of call depth. */
#ifndef BOUGH_ANALYSIS_PATHS_FRAGMENTS_H
#define BOUGH_ANALYSIS_PATHS_FRAGMENTS_H

#include "analysis/paths/arcs.h"

#define NO_FRAGMENT UINT32_MAX
#define NO_LINK UINT32_MAX

struct fragment {
    uint64_t start, count;
    uint32_t site; /* The next branch: its own if `is_last`, else that of a later fragment. */
    uint32_t instructions;
    uint32_t first_link, link_count;
    uint32_t entry; /* The first fragment of its function. */
    uint32_t function, block;
    bool is_last;
    bool is_resumed; /* Unwinding leads here: a landing pad, or the second return of setjmp. */
};

/* A jump, a fall-through, or the way from a call to its return point. */
struct link {
    uint32_t from, to; /* The second is NO_FRAGMENT for a return, or a jump that unwinds. */
    uint64_t count;
};

struct fragments {
    struct subject *subject;
    const struct arcs *arcs;
    ARRAY(struct fragment) list; /* By address. */
    ARRAY(struct link) links;    /* By both ends. */
    uint32_t *of_arc;            /* Where its straight code starts, or NO_FRAGMENT. */
    uint32_t *of_site;           /* The fragment that it ends, or NO_FRAGMENT. */
    bool *unwinds;               /* By arc. */
};

/* The subject and the arcs must outlive the fragments. */
void cut_fragments(struct fragments *fragments, struct subject *subject, const struct arcs *arcs);
/* Comes after `unwinds` is known. */
void link_fragments(struct fragments *fragments);
void fragments_free(struct fragments *fragments);

/* The next call after `previous` (NO_FRAGMENT at first) that returns to this fragment. There are
 * several only if code was rewritten. */
uint32_t next_call_before(const struct fragments *fragments, uint32_t fragment, uint32_t previous);
uint32_t find_link(const struct fragments *fragments, uint32_t from, uint32_t to);

/* What an arc's event did. A branch not taken is a jump, and the start of a stream a gap. */
enum bough_kind arc_kind(const struct subject *subject, const struct arc *arc);

static inline const struct bough_site *fragment_site(const struct fragments *fragments, uint32_t id)
{
    return subject_site(fragments->subject, fragments->list.items[id].site);
}

/* The fragment that an arc leaves, or NO_FRAGMENT if it leaves a mark. */
static inline uint32_t arc_origin(const struct fragments *fragments, const struct arc *arc)
{
    return arc->event == NO_EVENT ? NO_FRAGMENT : fragments->of_site[bough_event_site(arc->event)];
}

#endif
