/* A trace under analysis, with the part of it that the user wants to see. */
#ifndef BOUGH_ANALYSIS_SUBJECT_H
#define BOUGH_ANALYSIS_SUBJECT_H

#include "analysis/filter.h"
#include "analysis/stack/functions.h"
#include "base/error.h"
#include "base/memory.h"
#include "predict/predictor.h"
#include "symbols/locator.h"
#include "trace/code.h"
#include "trace/stream_spans.h"

/* Exact counts of the selected streams, spans and regions, whatever their modules and functions. */
struct census {
    struct bough_counts *counts; /* By site. */
    /* By site: those since the event before. NULL until asked for, or if the trace has none. */
    uint64_t *instructions;
    ARRAY(uint64_t) chunk_conditionals; /* Only if the subject is cut. */
    struct bough_stream totals;         /* Likewise. */
    ARRAY(uint64_t) by_event, by_site;  /* While it is taken. */
};

struct subject {
    const char *name; /* For messages. */
    struct bough_reader *reader;
    struct locator *locator;
    struct filter filter;
    bool has_spans;          /* Then only these count. */
    span_list spans;         /* In order, and apart. */
    struct design *core;     /* Owned. See subject_core. */
    double miss_nanoseconds; /* What the user says that a miss costs, or 0. */
    struct code *code;       /* NULL until it is loaded. */
    struct function_table functions;
    struct census census; /* See census.h. */
    unsigned workers;
    void (*progress)(uint64_t conditionals, uint64_t total); /* May be NULL. */
    ARRAY(uint8_t) verdicts;                                 /* By site; see subject_selects. */
};

/* Takes over the reader. */
void subject_init(struct subject *subject, const char *name, struct bough_reader *reader,
                  const struct filter *filter);
void subject_close(struct subject *subject);

/* The predictors that its misses are counted by: the default ones, unless `core` was set. */
const struct design *subject_core(struct subject *subject);

/* Reads the code that ran, if it has not yet. A trace may hold none. */
bool subject_load_code(struct subject *subject, struct bough_error *error);
/* After that: whether the timing model has what it needs. */
bool subject_is_timed(const struct subject *subject);

/* Whether it was recorded with --cache. */
bool subject_has_caches(const struct subject *subject);
/* Why a glob names no function that ran, as a phrase to free; or NULL if it names one. */
char *advise_on_absent_function(struct subject *subject, const char *glob);

/* Whether spans or regions leave out parts of its streams. */
static inline bool subject_is_cut(const struct subject *subject)
{
    return subject->has_spans || subject->filter.regions.count > 0;
}

/* Whether a site passes the module and function filters. */
bool subject_selects(struct subject *subject, uint32_t site);
/* False if there are such filters and no site passes them. */
bool subject_selects_any(struct subject *subject);
bool subject_selects_stream(const struct subject *subject, const struct bough_stream *stream);
const struct bough_site *subject_site(const struct subject *subject, uint32_t site);
/* Whether it is in a shared library, or the kernel's. */
bool site_is_in_library(const struct subject *subject, uint32_t site);
uint32_t subject_site_count(const struct subject *subject);
/* The first note with this key, or NULL. */
const char *subject_note(const struct subject *subject, const char *key);
/* In the selected streams; 0 if unknown. A subject that is cut needs its census first. */
uint64_t subject_instructions(const struct subject *subject);
uint64_t subject_conditionals(const struct subject *subject);

/* Orders sites by address, to break ties in the same way on every run. */
int subject_compare_sites(const struct subject *subject, uint32_t a, uint32_t b);

#endif
