/* From markers to parts. Each marker that zeroes or dumps begins a new period in its process, and a
 * dump names the period that it ends. A child goes on in its parent's period, so a parent's part
 * takes in its children's work; a child's own dump names only the child's share. */
#ifndef BOUGH_RECORD_PERIODS_H
#define BOUGH_RECORD_PERIODS_H

#include "trace/parts.h"

/* `space` is the number of an address space, or 0 for all. */
struct period_key {
    uint32_t period, space;
};

struct period_share {
    struct period_key key;
    struct stream_span span;
};

/* Zeroed, it is empty. */
struct periods {
    ARRAY(struct period_share) shares;
    struct interner named, names; /* Keys, and labels. */
    ARRAY(uint32_t) name_ids;     /* By `named`. */
    uint32_t dumps;
};

void periods_add_share(struct periods *periods, struct period_key key, struct stream_span span);
/* An empty label stands for the dump's number. Parts of one name add up. */
void periods_name(struct periods *periods, struct period_key key, const char *label);
void periods_write(const struct periods *periods, struct encoder *encoder);
void periods_free(struct periods *periods);

#endif
