/* Feeds a user's routines as the recording goes, by decoding each chunk as it is finished. */
#ifndef BOUGH_RECORD_LIVE_H
#define BOUGH_RECORD_LIVE_H

#include "plugins/routines.h"
#include "trace/encoder.h"

typedef ARRAY(uint32_t) edge_list;

struct live {
    struct routines *routines;
    struct encoder *encoder;
    ARRAY(edge_list) successors; /* By node, in the order of their codes. */
    size_t edges_known;
};

void live_begin(struct live *live, struct routines *routines, struct encoder *encoder);
/* Call once the sites have their positions. */
void live_finish(struct live *live);
void live_free(struct live *live);

#endif
