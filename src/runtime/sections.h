/* Writes the sections of a native trace, uncompressed, so that the runtime needs no library. */
#ifndef BOUGH_RUNTIME_SECTIONS_H
#define BOUGH_RUNTIME_SECTIONS_H

#include "runtime/system.h"
#include "trace/layout.h"

/* Returns where to add the payload. The first section of a trace brings its header and notes. */
struct bytes *section_begin(void);
void section_end(enum section_tag tag);
void sections_flush(void);
/* Ends the trace. */
void sections_finish(void);
void sections_forget(void);

#endif
