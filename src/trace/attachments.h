/* Sections of a native trace that opening leaves unread, for the one analysis that needs each. */
#ifndef BOUGH_TRACE_ATTACHMENTS_H
#define BOUGH_TRACE_ATTACHMENTS_H

#include "trace/source.h"
#include "trace/wire.h"

struct attachment_search {
    uint32_t tag;
    size_t next;
    uint64_t offset;    /* Of the section last found. */
    byte_array payload; /* The caller frees it. */
};

enum attachment_result { ATTACHMENT_FOUND, ATTACHMENT_NONE, ATTACHMENT_FAILED };

/* Loads the next section with the search's tag. Other formats than bough's have none. */
enum attachment_result attachment_next(const struct bough_reader *reader,
                                       struct attachment_search *search, struct bough_error *error);
/* Says that the section last found makes no sense, and is false. */
bool attachment_damaged(const struct bough_reader *reader, const struct attachment_search *search,
                        struct bough_error *error);
/* For a packed section of which only the last counts: has `get` read that, if there is one. */
bool attachment_read_last(const struct bough_reader *reader, uint32_t tag,
                          void (*get)(struct cursor *in, void *context), void *context,
                          struct bough_error *error);

#endif
