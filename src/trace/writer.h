/* What bough's own converter needs of a writer beyond <bough/writer.h>. */
#ifndef BOUGH_TRACE_WRITER_H
#define BOUGH_TRACE_WRITER_H

#include "trace/encoder.h"

struct encoder *writer_encoder(struct bough_writer *writer);

#endif
