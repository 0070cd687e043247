/* Which format a file is in: as the user says, or as its first bytes show. */
#ifndef BOUGH_FORMATS_RECOGNISE_H
#define BOUGH_FORMATS_RECOGNISE_H

#include "formats/decoder.h"

struct format_request {
    const struct format *format; /* NULL to recognise it. */
    bool is_native;
    struct text_options text; /* It points into the description. */
};

/* Reads "[NAME][:decimal][:COLUMNS]", which may be NULL. */
bool format_request_parse(struct format_request *request, const char *description,
                          struct bough_error *error);

/* The foreign format of the bytes in the window, or NULL with the reason. */
const struct format *recognise_format(const struct format_request *request,
                                      const struct input *input, struct bough_error *error);

#endif
