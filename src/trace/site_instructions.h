/* The section that says how many instructions ran up to each site, so that the cost of a function
 * is known without a pass. */
#ifndef BOUGH_TRACE_SITE_INSTRUCTIONS_H
#define BOUGH_TRACE_SITE_INSTRUCTIONS_H

#include "trace/encoder.h"

/* From the counts of the encoder's edges. */
void put_site_instructions(byte_array *out, const struct encoder *encoder);
/* An item per site, to free; or NULL if the trace has no such section that can be read. */
uint64_t *load_site_instructions(const struct bough_reader *reader);

#endif
