/* Lines and fields of the text formats, as people and their tools save them. */
#ifndef BOUGH_FORMATS_LINES_H
#define BOUGH_FORMATS_LINES_H

#include "formats/input.h"

enum { MAX_LINE = 4096, NOT_A_DIGIT = 16 };

struct text_span {
    const uint8_t *next, *end;
};

static inline bool span_is_empty(struct text_span span)
{
    return span.next == span.end;
}

/* The value of a hex digit, or NOT_A_DIGIT. */
extern const uint8_t hex_values_less_16[256];

static inline unsigned hex_value(uint8_t byte)
{
    return (uint8_t)(hex_values_less_16[byte] + NOT_A_DIGIT);
}

/* Cuts the first line from `text`, and returns it without its LF, CR LF or CR. */
struct text_span cut_line(struct text_span *text);
/* Cuts the next field, which is empty if there is none. Blanks, commas, semicolons, bars and
 * quotes part the fields, and # starts a comment. */
struct text_span cut_field(struct text_span *line);

/* Compares without regard to letter case. */
bool field_is(struct text_span field, const char *word);
/* Hex, with or without 0x. These fail on anything else, and on more than 64 bits. */
bool field_to_hex(struct text_span field, uint64_t *value);
bool field_to_decimal(struct text_span field, uint64_t *value);
/* Decimal, or hex after 0x. */
bool field_to_number(struct text_span field, uint64_t *value);

/* Takes the next line and counts it in *number. At the end of the input line->next is NULL. */
bool read_line(struct input *input, uint64_t *number, struct text_span *line,
               struct bough_error *error);
/* Sets "NAME: line NUMBER: expected WHAT, but found "LINE"" and is false. */
bool fail_on_line(const struct input *input, uint64_t number, struct text_span line,
                  const char *what, struct bough_error *error);

#endif
