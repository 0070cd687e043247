/* An open native trace, as its passes see it. */
#ifndef BOUGH_TRACE_NATIVE_READER_H
#define BOUGH_TRACE_NATIVE_READER_H

#include "trace/graph.h"
#include "trace/source.h"

#include <pthread.h>

enum { ALL_FACTS = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS | BOUGH_MARKS };

struct chunk_place {
    uint64_t offset; /* Of the payload. */
    uint32_t size;
    uint32_t sites_known; /* Those that the file has defined by then. */
};

struct attachment_place {
    uint64_t offset; /* Of the header. */
    uint32_t tag, size;
};

struct native_reader {
    struct bough_reader base;
    int fd;
    struct graph graph;
    ARRAY(struct chunk_place) places; /* One for each of the catalog's chunks. */
    ARRAY(struct attachment_place) attachments;
    pthread_mutex_t routes_lock;
    struct route *routes[(ALL_FACTS | STEP_NUMBERS) + 1]; /* Built when first wanted. */
};

struct chunk_header {
    struct bough_chunk chunk;
    uint32_t first_node;
    uint32_t call_depth, call_stack[MAX_STORED_CALLS];
};

void get_chunk_header(struct cursor *in, const struct native_reader *reader,
                      struct chunk_header *header);
bool native_read(const struct native_reader *reader, uint64_t offset, void *bytes, size_t size,
                 struct bough_error *error);
/* Sets the message and is false. */
bool native_damaged(const struct native_reader *reader, uint64_t offset, struct bough_error *error);

struct bough_pass *native_open_pass(struct bough_reader *reader,
                                    const struct bough_pass_options *options,
                                    struct bough_error *error);
bool native_next_batch(struct bough_pass *base, const struct bough_batch **batch,
                       struct bough_error *error);
void native_close_pass(struct bough_pass *base);

/* NULL for a trace in another format. */
static inline const struct native_reader *as_native(const struct bough_reader *reader)
{
    return reader->operations->open_pass == native_open_pass ? (const struct native_reader *)reader
                                                             : NULL;
}

#endif
