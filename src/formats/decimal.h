/* Whether addresses that could be read as hex are in fact decimal. */
#ifndef BOUGH_FORMATS_DECIMAL_H
#define BOUGH_FORMATS_DECIMAL_H

#include "base/interner.h"
#include "formats/decoder.h"
#include "formats/lines.h"

/* A zeroed one has seen nothing. */
struct radix_evidence {
    struct interner beginnings; /* Every start of every address. */
    bool is_hex;
    double bits; /* In favour of decimal. */
};

void radix_consider(struct radix_evidence *evidence, struct text_span address);
/* Frees the evidence. Fails, naming --decimal, if it is strong and the user has not said which. */
bool radix_check(struct radix_evidence *evidence, struct decoder *decoder,
                 struct bough_error *error);
/* The same at a trace's end, on all its sites, if its first lines left the question open. */
bool radix_check_sites(struct decoder *decoder, struct bough_error *error);

#endif
