/* A trace under analysis, with the part of it that the user wants to see. */
#ifndef BOUGH_ANALYSIS_SUBJECT_H
#define BOUGH_ANALYSIS_SUBJECT_H

#include "analysis/filter.h"
#include "base/error.h"
#include "base/memory.h"
#include "symbols/locator.h"

struct subject {
    const char *name; /* For messages. */
    struct bough_reader *reader;
    struct locator *locator;
    struct filter filter;
    unsigned workers;
    void (*progress)(uint64_t conditionals, uint64_t total); /* May be NULL. */
    ARRAY(uint8_t) verdicts;                                 /* By site; see subject_selects. */
};

/* Takes over the reader. */
void subject_init(struct subject *subject, const char *name, struct bough_reader *reader,
                  const struct filter *filter);
void subject_close(struct subject *subject);

/* Whether a site passes the module and function filters. */
bool subject_selects(struct subject *subject, uint32_t site);
/* False if there are such filters and no site passes them. */
bool subject_selects_any(struct subject *subject);
bool subject_selects_stream(const struct subject *subject, const struct bough_stream *stream);
const struct bough_site *subject_site(const struct subject *subject, uint32_t site);
uint32_t subject_site_count(const struct subject *subject);
/* The first note with this key, or NULL. */
const char *subject_note(const struct subject *subject, const char *key);
/* In the selected streams; 0 if unknown. */
uint64_t subject_instructions(const struct subject *subject);
uint64_t subject_conditionals(const struct subject *subject);

/* Orders sites by address, to break ties in the same way on every run. */
int subject_compare_sites(const struct subject *subject, uint32_t a, uint32_t b);

struct scan {
    unsigned facts;         /* enum bough_fact */
    const uint64_t *chunks; /* NULL for all. */
    size_t chunk_count;
    /* Returns false to end the scan early, which is no error. */
    bool (*take)(void *context, const struct bough_batch *batch);
    void *context;
    bool by_steps; /* See trace/steps.h. */
};

/* Makes one pass over the selected streams. */
bool subject_scan(struct subject *subject, const struct scan *scan, struct bough_error *error);

#endif
