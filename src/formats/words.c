#include "formats/words.h"

#include <ctype.h>

enum { LONGEST_WORD = 32, MOST_FLAGS = 5 };

bool field_is_among(struct text_span field, const char *words)
{
    char plain[LONGEST_WORD];
    size_t length = 0;
    for (; field.next < field.end && length < LONGEST_WORD; field.next++)
        if (isalnum(*field.next))
            plain[length++] = (char)tolower(*field.next);
    for (size_t size; length > 0 && *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (size == length && memcmp(words, plain, length) == 0)
            return true;
    }
    return false;
}

bool field_to_flag(struct text_span field, bool *flag)
{
    *flag = field_is(field, "1") || field_is(field, "true");
    return *flag || field_is(field, "0") || field_is(field, "false");
}

bool field_to_outcome(struct text_span field, bool *taken)
{
    if (field_to_flag(field, taken))
        return true;
    if (span_is_empty(field) || !isalpha(*field.next) || !isalpha(field.end[-1]))
        return false;
    *taken = field_is_among(field, "t bt taken y yes");
    return *taken || field_is_among(field, "n nt bn bnt nottaken untaken no");
}

bool field_to_kind(struct text_span field, struct text_row *row)
{
    static const struct {
        const char *words;
        unsigned class_bits;
        enum bough_kind mark;
    } kinds[] = {
        {.words = "conditional cond cnd jcc condbranch branchconditional",
         .class_bits = CLASS_CONDITIONAL},
        {.words = "jump jmp unconditional uncond directjump branchdirectjump",
         .class_bits = CLASS_JUMP},
        {.words = "indirectjump indirect ijump ijmp branchindirect", .class_bits = CLASS_INDIRECT},
        {.words = "call directcall branchdirectcall", .class_bits = CLASS_CALL},
        {.words = "indirectcall icall branchindirectcall",
         .class_bits = CLASS_CALL | CLASS_INDIRECT},
        {.words = "return ret branchreturn", .class_bits = CLASS_RETURN | CLASS_INDIRECT},
        {.words = "signal", .mark = BOUGH_SIGNAL},
        {.words = "signalreturn", .mark = BOUGH_SIGNAL_RETURN},
        {.words = "exec", .mark = BOUGH_EXEC},
        {.words = "gap", .mark = BOUGH_GAP},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (field_is_among(field, kinds[i].words)) {
            row->class_bits = kinds[i].mark ? CLASS_MARK : kinds[i].class_bits;
            row->pc = kinds[i].mark ? kinds[i].mark : row->pc;
            return true;
        }
    }
    return false;
}

bool line_is_blank(struct text_span line)
{
    return span_is_empty(cut_field(&line));
}

/* A line that starts like an address, or ends like a row, is a damaged row. */
bool line_is_title(struct text_span line)
{
    uint64_t address;
    struct text_span first = cut_field(&line), last = first;
    bool has_digit = false, has_address = false, taken;
    for (const uint8_t *byte = first.next; byte < first.end; byte++)
        has_digit |= hex_value(*byte) < 10;
    if (has_digit && (hex_value(*first.next) < 10 || field_to_hex(first, &address)))
        return false;
    unsigned count = 1;
    for (struct text_span field; !span_is_empty(field = cut_field(&line)); last = field, count++)
        has_address |= memmem(last.next, (size_t)(last.end - last.next), "0x", 2) != NULL;
    return field_is(last, "taken") || !field_to_outcome(last, &taken) ||
           !(count <= 2 || count > MOST_FLAGS + 1 || has_address);
}

struct text_span sample_of(const uint8_t *start, size_t size)
{
    struct text_span text = {start, start + MIN(size, INPUT_MAX_WANTED)};
    const uint8_t *zero = memchr(start, 0, (size_t)(text.end - start));
    text.end = zero ? zero : text.end;
    while ((zero || size >= INPUT_MAX_WANTED) && text.end > start && text.end[-1] != '\n' &&
           text.end[-1] != '\r')
        text.end--;
    return text;
}

static void emit_mark(struct decoder *decoder, const struct text_row *row)
{
    uint8_t number = (uint8_t)row->target;
    uint32_t id = site_index_find(decoder->sites, row->pc << 8 | number, CLASS_MARK, 0);
    if (site_index_is_full(decoder->sites))
        return;
    decoder->sites->catalog->sites.items[id] = (struct bough_site){.module = BOUGH_NO_MODULE,
                                                                   .version = number,
                                                                   .kind = (uint8_t)row->pc,
                                                                   .flags = BOUGH_INDIRECT};
    struct emitter *out = &decoder->out;
    if (decoder->facts & BOUGH_MARKS) {
        out->targets[out->count] = out->distances[out->count] = 0;
        out->events[out->count++] = bough_event(id, true);
    }
}

void emit_row(struct decoder *decoder, const struct text_row *row)
{
    if (row->class_bits == CLASS_MARK)
        emit_mark(decoder, row);
    else
        emit_branch(decoder, row->pc, row->class_bits, row->taken, row->target);
}
