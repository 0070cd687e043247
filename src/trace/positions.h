/* The section that holds the sites' source positions. */
#ifndef BOUGH_TRACE_POSITIONS_H
#define BOUGH_TRACE_POSITIONS_H

#include "trace/catalog.h"
#include "trace/wire.h"

void put_positions(byte_array *out, const struct catalog *catalog);
void get_positions(struct cursor *in, struct catalog *catalog);

#endif
