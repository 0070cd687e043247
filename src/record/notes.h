/* What a trace says of the run that it holds. */
#ifndef BOUGH_RECORD_NOTES_H
#define BOUGH_RECORD_NOTES_H

#include "record/record.h"
#include "trace/encoder.h"

void note_start(struct encoder *encoder, const struct record_options *options);
void note_count(struct encoder *encoder, const char *key, uint64_t count);
/* Leaves out short runs, which it would noticeably lengthen. */
void note_miss_cost(struct encoder *encoder);
void note_end(struct encoder *encoder, int wait_status);

#endif
