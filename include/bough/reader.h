/* Reading traces, in bough's own format or any other that it knows.
 *
 *     struct bough_reader *reader = bough_reader_open("trace.bough", NULL, 0, &error);
 *     struct bough_pass *pass = bough_pass_open(reader, NULL, &error);
 *     const struct bough_batch *batch;
 *     while (bough_pass_next(pass, &batch, &error) && batch)
 *         ...
 *
 * What the accessors return belongs to the reader. A native trace knows everything once it is
 * open, and several threads may each run a pass over it. Any other format learns its sites and
 * totals during a pass, has one pass at a time, and from a pipe has only one. */
#ifndef BOUGH_READER_H
#define BOUGH_READER_H

#include <bough/error.h>
#include <bough/trace.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bough_reader;
struct bough_pass;

enum bough_open_flag {
    BOUGH_OPEN_PARTIAL =
        1, /* Read a native trace that was cut short, up to its last whole chunk. */
};

struct bough_summary {
    const char *format;
    unsigned facts;        /* enum bough_fact */
    bool totals_known;     /* False until a format without totals has been read to its end. */
    bool cut_short;        /* The file lacks its end. */
    bool complete;         /* Not cut short, and no recorded thread ran on unrecorded. */
    uint64_t instructions; /* 0 if unknown. Some formats have this without BOUGH_INSTRUCTIONS. */
    uint64_t conditionals;
    uint32_t threads, processes, untraced_processes;
    bool is_growing; /* Cut short only because its recorder is still writing it. It opens as it is.
                      */
};

/* A stretch of one stream that can be decoded alone. Only native traces have them. */
struct bough_chunk {
    uint32_t thread;
    uint64_t conditionals_before, instructions_before;
    uint64_t conditionals, instructions;
};

/* Zero in any field is the default. */
struct bough_pass_options {
    size_t size;              /* sizeof(struct bough_pass_options) */
    unsigned facts;           /* enum bough_fact; those that the trace lacks are left out. */
    uint32_t thread, process; /* Only this thread, or this process's threads. */
    unsigned workers;         /* Threads that decode ahead; 0 decodes in the caller. */
    const uint64_t *chunks;   /* Only these chunks, in this order. Must outlive the pass. */
    size_t chunk_count;
    /* Also give any loads and stores. It brings every fact with it, and excludes `chunks`. */
    bool with_accesses;
};

/* `path` may be "-" for standard input, or ARCHIVE/MEMBER. A NULL `format` is recognised from the
 * content. For text it may go on with ":decimal", and then ":" and a list such as
 * "address,-,taken". */
BOUGH_API struct bough_reader *bough_reader_open(const char *path, const char *format,
                                                 unsigned flags, struct bough_error *error);
BOUGH_API void bough_reader_close(struct bough_reader *reader);

BOUGH_API const struct bough_summary *bough_reader_summary(const struct bough_reader *reader);
BOUGH_API const struct bough_site *bough_reader_sites(const struct bough_reader *reader,
                                                      uint32_t *count);
/* An entry per site, summed over all streams; NULL if the trace does not carry them. */
BOUGH_API const struct bough_counts *bough_reader_counts(const struct bough_reader *reader);
/* The position that the trace stores for a site. Never NULL. */
BOUGH_API const struct bough_position *bough_reader_position(const struct bough_reader *reader,
                                                             uint32_t site);

/* Whether it was recorded with --memory. */
BOUGH_API bool bough_reader_has_accesses(const struct bough_reader *reader);

/* These count from 0, and return NULL past the last. */
BOUGH_API const struct bough_module *bough_reader_module(const struct bough_reader *reader,
                                                         uint32_t index);
BOUGH_API const struct bough_stream *bough_reader_stream(const struct bough_reader *reader,
                                                         uint32_t index);
BOUGH_API const struct bough_chunk *bough_reader_chunk(const struct bough_reader *reader,
                                                       uint64_t index);
/* Returns a note's text and sets its key, such as "command" or "cpu". Keys may repeat. */
BOUGH_API const char *bough_reader_note(const struct bough_reader *reader, size_t index,
                                        const char **key);

/* A pass yields the streams one after another, each in order. NULL options ask for the
 * conditional branches of every thread. Close passes before their reader. */
BOUGH_API struct bough_pass *bough_pass_open(struct bough_reader *reader,
                                             const struct bough_pass_options *options,
                                             struct bough_error *error);
/* Sets *batch, which may be empty and lasts until the next call, or to NULL after the last. */
BOUGH_API bool bough_pass_next(struct bough_pass *pass, const struct bough_batch **batch,
                               struct bough_error *error);
BOUGH_API void bough_pass_close(struct bough_pass *pass);

#ifdef __cplusplus
}
#endif

#endif
