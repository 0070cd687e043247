#include "formats/lines.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_QUOTED = 48 };

/* Offset so that every byte left out of the table reads as NOT_A_DIGIT. */
#define DIGIT(byte, value) [byte] = (uint8_t)((value)-NOT_A_DIGIT)
const uint8_t hex_values_less_16[256] = {
    DIGIT('0', 0),  DIGIT('1', 1),  DIGIT('2', 2),  DIGIT('3', 3),  DIGIT('4', 4),  DIGIT('5', 5),
    DIGIT('6', 6),  DIGIT('7', 7),  DIGIT('8', 8),  DIGIT('9', 9),  DIGIT('a', 10), DIGIT('b', 11),
    DIGIT('c', 12), DIGIT('d', 13), DIGIT('e', 14), DIGIT('f', 15), DIGIT('A', 10), DIGIT('B', 11),
    DIGIT('C', 12), DIGIT('D', 13), DIGIT('E', 14), DIGIT('F', 15),
};

/* Drops a UTF-8 byte order mark from the front. */
static void skip_byte_order_mark(struct text_span *text)
{
    if (text->end - text->next >= 3 && memcmp(text->next, "\xef\xbb\xbf", 3) == 0)
        text->next += 3;
}

struct text_span cut_line(struct text_span *text)
{
    struct text_span line = {text->next, text->next};
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    text->next = line.end;
    text->next += text->next < text->end && *text->next == '\r';
    text->next += text->next < text->end && *text->next == '\n';
    skip_byte_order_mark(&line);
    return line;
}

static bool parts_fields(uint8_t byte)
{
    static const bool separators[256] = {
        [' '] = true, ['\t'] = true, [','] = true, [';'] = true, ['|'] = true, ['"'] = true};
    return separators[byte];
}

struct text_span cut_field(struct text_span *line)
{
    while (line->next < line->end && parts_fields(*line->next))
        line->next++;
    struct text_span field = {line->next, line->next};
    while (field.end < line->end && !parts_fields(*field.end) && *field.end != '#')
        field.end++;
    line->next = field.end;
    return field;
}

bool field_is(struct text_span field, const char *word)
{
    size_t length = strlen(word);
    return (size_t)(field.end - field.next) == length &&
           strncasecmp((const char *)field.next, word, length) == 0;
}

static bool cut_hex_prefix(struct text_span *field)
{
    bool prefixed =
        field->end - field->next > 2 && field->next[0] == '0' && (field->next[1] | 0x20) == 'x';
    field->next += prefixed ? 2 : 0;
    return prefixed;
}

static bool digits_to_number(struct text_span field, unsigned base, uint64_t *value)
{
    uint64_t sum = 0;
    for (const uint8_t *digit = field.next; digit < field.end; digit++)
        if (hex_value(*digit) >= base || __builtin_mul_overflow(sum, base, &sum) ||
            __builtin_add_overflow(sum, hex_value(*digit), &sum))
            return false;
    *value = sum;
    return !span_is_empty(field);
}

bool field_to_hex(struct text_span field, uint64_t *value)
{
    cut_hex_prefix(&field);
    return digits_to_number(field, 16, value);
}

bool field_to_decimal(struct text_span field, uint64_t *value)
{
    return digits_to_number(field, 10, value);
}

bool field_to_number(struct text_span field, uint64_t *value)
{
    unsigned base = cut_hex_prefix(&field) ? 16 : 10;
    return digits_to_number(field, base, value);
}

bool read_line(struct input *input, uint64_t *number, struct text_span *line,
               struct bough_error *error)
{
    /* Most lines are short, and a wide window costs a copy at each seam. */
    for (size_t wanted = 64;; wanted = MAX_LINE + 2) {
        if (!input_want(input, wanted, error))
            return false;
        struct text_span text = {input->next, input->next + MIN(input_available(input), wanted)};
        bool last = input_available(input) < wanted;
        *line = span_is_empty(text) ? (struct text_span){0} : cut_line(&text);
        if (last || line->end + 2 <= text.end) { /* Room to have seen the LF of a CR LF. */
            *number += line->next != NULL;
            input->next = text.next;
            return true;
        }
        if (wanted > MAX_LINE)
            return fail_as(BOUGH_ERROR_DAMAGED, error,
                           "%s: line %" PRIu64 ": longer than %d bytes; is this a text trace?",
                           input->name, *number + 1, MAX_LINE);
    }
}

bool fail_on_line(const struct input *input, uint64_t number, struct text_span line,
                  const char *what, struct bough_error *error)
{
    char quoted[MAX_QUOTED + 1] = "";
    size_t length = (size_t)(line.end - line.next);
    for (size_t i = 0; i < MIN(length, MAX_QUOTED); i++) {
        uint8_t byte = line.next[i] == '\t' ? ' ' : line.next[i];
        quoted[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
    }
    return fail_as(BOUGH_ERROR_DAMAGED, error,
                   "%s: line %" PRIu64 ": expected %s, but found \"%s%s\"", input->name, number,
                   what, quoted, length > MAX_QUOTED ? "..." : "");
}
