/* Users' bytes (symbols, paths, source) as text that is safe to show. All text is UTF-8. */
#ifndef BOUGH_BASE_TEXT_H
#define BOUGH_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* These two return a copy to free, in which some bytes are spelled \xNN: those that are not
 * UTF-8, and for text_printable also those of control characters. */
char *text_valid(const char *bytes);
char *text_printable(const char *bytes);

/* The terminal columns that printable text takes. */
size_t text_width(const char *text);
/* The bytes of the longest start of printable text that fits in `width` columns. */
size_t text_fit(const char *text, size_t width);

/* A number with commas between thousands: printf("%s", with_commas(n).text). */
struct short_text {
    char text[32];
};
struct short_text with_commas(uint64_t number);

/* A string that is written through a stream. It must stay in place until it is finished. */
struct draft {
    FILE *stream;
    char *text;
    size_t size;
};

FILE *draft_begin(struct draft *draft);
/* Closes the stream, and returns the text to free. */
char *draft_finish(struct draft *draft);

#endif
