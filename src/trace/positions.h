/* The section that holds the sites' source positions. */
#ifndef BOUGH_TRACE_POSITIONS_H
#define BOUGH_TRACE_POSITIONS_H

#include "trace/catalog.h"
#include "trace/wire.h"

struct numbered_frame {
    const struct bough_frame *frame;
    unsigned depth;
};

/* The frames that a section begins with, as read. */
struct frame_table {
    ARRAY(const char *) strings;
    ARRAY(struct numbered_frame) frames;
};

/* Puts a catalog's strings and frames. */
void put_frames(byte_array *out, const struct catalog *catalog);
/* Frames are numbered from 1, and 0 is none. */
uint32_t frame_number(const struct catalog *catalog, const struct bough_frame *frame);
struct frame_table get_frames(struct cursor *in, struct catalog *catalog);
/* Reads a frame's number. */
const struct bough_frame *get_frame(struct cursor *in, const struct frame_table *table);
void frame_table_free(struct frame_table *table);

void put_positions(byte_array *out, const struct catalog *catalog);
void get_positions(struct cursor *in, struct catalog *catalog);

#endif
