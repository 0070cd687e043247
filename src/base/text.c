#include "base/text.h"

#include "base/memory.h"

#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

struct character {
    size_t size, width;
    bool valid, printable;
};

static locale_t utf8;

static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* These reorder the text around them, so a name could pass for another. */
static bool is_bidirectional_control(wchar_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static struct character next_character(const char *text)
{
    unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return (struct character){1, 1, true, first >= ' ' && first != 0x7f};

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t previous = uselocale(utf8);
    struct character character = {1, 1, false, false};
    wchar_t code;
    size_t size = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    if (size <= 4 && code <= 0x10ffff) {
        int width = wcwidth(code);
        bool printable = !iswcntrl((wint_t)code) && !is_bidirectional_control(code);
        character = (struct character){size, width < 0 ? 1 : (size_t)width, true, printable};
    }
    uselocale(previous);
    return character;
}

static char *escape(const char *bytes, bool keep_controls)
{
    char *copy = allocate(strlen(bytes) * 4 + 1, 1), *end = copy;
    while (*bytes) {
        struct character character = next_character(bytes);
        bool keep = keep_controls ? character.valid : character.printable;
        for (size_t i = 0; i < character.size; i++, bytes++) {
            if (keep)
                *end++ = *bytes;
            else
                end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
        }
    }
    return copy;
}

char *text_valid(const char *bytes)
{
    return escape(bytes, true);
}

char *text_printable(const char *bytes)
{
    return escape(bytes, false);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        struct character character = next_character(text);
        width += character.width;
        text += character.size;
    }
    return width;
}

size_t text_fit(const char *text, size_t width)
{
    size_t size = 0;
    while (text[size]) {
        struct character character = next_character(text + size);
        if (character.width > width)
            break;
        width -= character.width;
        size += character.size;
    }
    return size;
}

struct short_text with_commas(uint64_t number)
{
    char digits[21];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct short_text result = {{0}};
    char *end = result.text;
    for (int i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return result;
}

FILE *draft_begin(struct draft *draft)
{
    draft->stream = open_memstream(&draft->text, &draft->size);
    if (!draft->stream)
        out_of_memory();
    return draft->stream;
}

char *draft_finish(struct draft *draft)
{
    if (fclose(draft->stream) != 0)
        out_of_memory();
    return draft->text;
}
