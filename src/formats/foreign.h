/* Puts a foreign format's decoder behind <bough/reader.h>. */
#ifndef BOUGH_FORMATS_FOREIGN_H
#define BOUGH_FORMATS_FOREIGN_H

#include "formats/decoder.h"
#include "formats/opened_file.h"
#include "trace/source.h"

/* Takes over the file, even on failure, and leaves it closed. */
struct bough_reader *foreign_open(const struct format *format, const struct text_options *options,
                                  struct opened_file *file, struct bough_error *error);

/* The share of its file that a foreign trace's pass has read; negative if that is not known. */
double foreign_progress(const struct bough_reader *reader);

#endif
