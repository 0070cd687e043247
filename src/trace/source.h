/* What a trace format implements to stand behind <bough/reader.h>. Its reader and its pass begin
 * with these two structures. */
#ifndef BOUGH_TRACE_SOURCE_H
#define BOUGH_TRACE_SOURCE_H

#include "trace/catalog.h"

struct source_operations {
    /* The options are whole, and their facts are ones that the trace has. */
    struct bough_pass *(*open_pass)(struct bough_reader *reader,
                                    const struct bough_pass_options *options,
                                    struct bough_error *error);
    bool (*next_batch)(struct bough_pass *pass, const struct bough_batch **batch,
                       struct bough_error *error);
    void (*close_pass)(struct bough_pass *pass);
    /* Releases what the format holds. The caller frees the name, the catalog and the reader. */
    void (*close)(struct bough_reader *reader);
};

struct bough_reader {
    const struct source_operations *operations;
    char *name; /* For messages. */
    struct catalog catalog;
};

struct bough_pass {
    struct bough_reader *reader;
    struct access_placer *placer; /* NULL unless it gives loads and stores. */
};

/* `private_facts` are known to the reader's format alone. */
struct bough_pass *source_open_pass(struct bough_reader *reader, struct bough_pass_options options,
                                    unsigned private_facts, struct bough_error *error);

#endif
