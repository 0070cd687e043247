/* Writes a native trace. A trace is a graph, whose edges each stand for a few events, and a walk
 * through it for each thread. The recorder and <bough/writer.h> differ in how they find the edges.
 */
#ifndef BOUGH_TRACE_ENCODER_H
#define BOUGH_TRACE_ENCODER_H

#include "base/output.h"
#include "trace/catalog.h"
#include "trace/layout.h"
#include "trace/move.h"
#include "trace/wire.h"

#include <bough/writer.h>

/* Some events and then `trailing` instructions, fewer than 2^32 in all. No more than MOVE_PUSHES of
 * the events are calls. */
struct passage {
    uint32_t from, to, trailing, count;
    struct step steps[MAX_EDGE_STEPS];
};

struct encoded_edge {
    uint64_t executed;
    struct move move;
};

struct encoder {
    struct output output;
    bool failed; /* Then `error` says why, and nothing more is written. */
    struct bough_error error;
    struct catalog catalog;
    uint32_t chunk_conditionals;
    bool aligns_chunks; /* To multiples of that, so that two like runs are sampled alike. */
    /* If set, it is shown each chunk's codes. They need not be stored as well. */
    void (*on_chunk)(void *context, uint32_t thread, uint32_t first_node, const uint8_t *codes,
                     const uint8_t *end);
    void *context;
    bool drops_chunks;

    ARRAY(uint32_t) successor_counts; /* By node. */
    ARRAY(struct encoded_edge) edges;
    struct interner passages;      /* By edge, each with only `count` steps. */
    struct interner return_points; /* Addresses that calls return to. */
    ARRAY(uint32_t) call_sites;    /* By return point. */

    size_t sites_written, nodes_written;
    byte_array unwritten_edges;
    uint32_t last_node, last_site; /* Edges are stored as differences from these. */

    uint64_t sections;
    byte_array payload, unwritten;
    int compression_level;
    ZSTD_CCtx *compressor, *table_compressor;
};

bool encoder_open(struct encoder *encoder, const char *path,
                  const struct bough_writer_options *options, struct bough_error *error);
/* One for chunks, like the encoder's own. */
ZSTD_CCtx *encoder_new_compressor(const struct encoder *encoder);
/* Writes the positions, the counts and the end, whose figures come from the catalog's summary. */
void encoder_finish(struct encoder *encoder);
/* Removes the file unless its output was published. */
void encoder_free(struct encoder *encoder);
void encoder_fail(struct encoder *encoder, const char *reason);

void encoder_note(struct encoder *encoder, const char *key, const char *text);
uint32_t encoder_module(struct encoder *encoder, const struct bough_module *module);
uint32_t encoder_site(struct encoder *encoder, const struct bough_site *site);
/* Returns the thread's number. */
uint32_t encoder_thread(struct encoder *encoder, uint32_t process, uint32_t pid, uint32_t tid);
uint32_t encoder_node(struct encoder *encoder);
/* Returns the index in `edges` of the edge for a passage, which it adds if need be. */
uint32_t encoder_edge(struct encoder *encoder, const struct passage *passage);

/* Writes the sites and edges that are not yet in the file. */
void encoder_write_definitions(struct encoder *encoder);
/* Ends a section whose content is in `payload`, and empties that. */
void encoder_end_section(struct encoder *encoder, enum section_tag tag);
/* Ends a section with `content`, packed, which it frees. */
void encoder_write_packed(struct encoder *encoder, enum section_tag tag, byte_array *content);
/* Hands the finished sections to the system. */
void encoder_flush(struct encoder *encoder);

#endif
