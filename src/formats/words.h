/* What the text formats call outcomes and kinds of branch, and how they emit what a line says. */
#ifndef BOUGH_FORMATS_WORDS_H
#define BOUGH_FORMATS_WORDS_H

#include "formats/decoder.h"
#include "formats/lines.h"

enum { MAX_TITLE_LINES = 20 };

struct text_row {
    uint64_t pc, target;
    unsigned
        class_bits; /* CLASS_MARK for a mark, whose `pc` is its kind and `target` its number. */
    bool taken;
};

/* 1, 0, true or false. */
bool field_to_flag(struct text_span field, bool *flag);
/* Those, or words such as T and "not taken". */
bool field_to_outcome(struct text_span field, bool *taken);
/* Sets the row's class, and for a mark its `pc`. */
bool field_to_kind(struct text_span field, struct text_row *row);
/* Whether a field is one of some words, parted by blanks, if its case and all but its letters and
 * digits are ignored. */
bool field_is_among(struct text_span field, const char *words);

bool line_is_blank(struct text_span line);
/* Whether a line above the data is a heading, and not a damaged row. */
bool line_is_title(struct text_span line);
/* The whole lines among a file's first bytes; empty if they are not text. */
struct text_span sample_of(const uint8_t *start, size_t size);

void emit_row(struct decoder *decoder, const struct text_row *row);

#endif
