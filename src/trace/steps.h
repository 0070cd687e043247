/* A native trace's events by the number of their step: their place in an edge. A step tells both
 * event and target, so an analysis can work out once what each means. */
#ifndef BOUGH_TRACE_STEPS_H
#define BOUGH_TRACE_STEPS_H

#include "trace/layout.h"

#include <bough/reader.h>

/* `*count` is 0 for other formats. */
const struct step *reader_steps(const struct bough_reader *reader, size_t *count);
uint64_t reader_chunk_count(const struct bough_reader *reader);
/* The size of a chunk as it is stored, which rises with how hard its events are to foresee. */
uint32_t reader_chunk_bytes(const struct bough_reader *reader, uint64_t chunk);
/* Sites are numbered as they first run, and this many had by the end of a chunk. */
uint32_t reader_chunk_sites(const struct bough_reader *reader, uint64_t chunk);

/* Frees what a reader keeps to start passes sooner. None may be open. */
void reader_drop_routes(struct bough_reader *reader);

/* As bough_pass_open, for a reader that has steps. Batches hold those in place of events. */
struct bough_pass *open_pass_of_steps(struct bough_reader *reader,
                                      const struct bough_pass_options *options,
                                      struct bough_error *error);

#endif
