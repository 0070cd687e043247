/* The course formats: a conditional on each line (NCSU, UCSD, bough dump), or UCSD's seven columns,
 * which hold every branch. */
#include "formats/decoder.h"
#include "formats/lines.h"

#include <stdio.h>

/* The fast paths look at no more than PLAIN_LINE bytes of a line. */
enum { MAX_TITLE_LINES = 20, PLAIN_LINE = 64 };

struct text {
    uint64_t line_number;
    unsigned title_lines;
    bool in_data;
};

struct row {
    uint64_t pc, target;
    unsigned class_bits;
    bool taken;
};

struct layout {
    const char *description;
    /* Reads a line as its usual writer spells it. Returns the next line, or NULL to decline. */
    const uint8_t *(*parse_plain)(const uint8_t *line, struct row *row);
    bool (*parse)(struct text_span line, struct row *row);
};

static inline const uint8_t *scan_address(const uint8_t *next, uint64_t *address)
{
    next += next[0] == '0' && next[1] == 'x' ? 2 : 0;
    uint64_t sum = 0;
    unsigned length = 0;
    for (unsigned digit; length < 16 && (digit = hex_value(next[length])) < NOT_A_DIGIT; length++)
        sum = sum << 4 | digit;
    *address = sum;
    return length > 0 ? next + length : NULL;
}

static inline const uint8_t *scan_line_end(const uint8_t *next)
{
    next += *next == '\r';
    return *next == '\n' ? next + 1 : NULL;
}

static inline const uint8_t *parse_plain_pair(const uint8_t *next, struct row *row)
{
    enum { NOT_TAKEN = 2, TAKEN };
    static const uint8_t outcomes[256] = {['0'] = NOT_TAKEN, ['n'] = NOT_TAKEN, ['N'] = NOT_TAKEN,
                                          ['1'] = TAKEN,     ['t'] = TAKEN,     ['T'] = TAKEN};
    next = scan_address(next, &row->pc);
    if (!next || next[0] != ' ' || !outcomes[next[1]])
        return NULL;
    row->taken = outcomes[next[1]] == TAKEN;
    return scan_line_end(next + 2);
}

static bool field_to_flag(struct text_span field, bool *flag)
{
    *flag = field_is(field, "1") || field_is(field, "true");
    return *flag || field_is(field, "0") || field_is(field, "false");
}

static bool field_to_outcome(struct text_span field, bool *taken)
{
    if (field_to_flag(field, taken))
        return true;
    *taken = field_is(field, "t");
    return *taken || field_is(field, "n") || field_is(field, "nt");
}

static bool parse_pair(struct text_span line, struct row *row)
{
    return field_to_hex(cut_field(&line), &row->pc) &&
           field_to_outcome(cut_field(&line), &row->taken) && span_is_empty(cut_field(&line));
}

enum { IS_TAKEN, IS_CONDITIONAL, IS_CALL, IS_RETURN, IS_DIRECT, FLAG_COUNT };

static inline bool apply_flags(const bool *flags, struct row *row)
{
    row->taken = flags[IS_TAKEN];
    row->class_bits = (flags[IS_CONDITIONAL] ? CLASS_CONDITIONAL : 0) |
                      (flags[IS_CALL] ? CLASS_CALL : 0) | (flags[IS_RETURN] ? CLASS_RETURN : 0) |
                      (flags[IS_DIRECT] ? 0 : CLASS_INDIRECT);
    return !(flags[IS_CALL] && flags[IS_RETURN]);
}

static inline const uint8_t *parse_plain_seven(const uint8_t *next, struct row *row)
{
    next = scan_address(next, &row->pc);
    if (!next || *next != '\t' || !(next = scan_address(next + 1, &row->target)))
        return NULL;
    bool flags[FLAG_COUNT];
    for (int i = 0; i < FLAG_COUNT; i++, next += 2) {
        if (next[0] != '\t' || (next[1] | 1) != '1')
            return NULL;
        flags[i] = next[1] == '1';
    }
    return apply_flags(flags, row) ? scan_line_end(next) : NULL;
}

static bool parse_seven(struct text_span line, struct row *row)
{
    if (!field_to_hex(cut_field(&line), &row->pc) || !field_to_hex(cut_field(&line), &row->target))
        return false;
    bool flags[FLAG_COUNT];
    for (int i = 0; i < FLAG_COUNT; i++)
        if (!field_to_flag(cut_field(&line), &flags[i]))
            return false;
    return span_is_empty(cut_field(&line)) && apply_flags(flags, row);
}

static const struct layout pairs = {"a hex address and then T, N, 1 or 0", parse_plain_pair,
                                    parse_pair};
static const struct layout sevens = {
    "a hex address and target, then 0 or 1 for taken, conditional, call, return and direct",
    parse_plain_seven, parse_seven};

static bool is_blank(struct text_span line)
{
    return span_is_empty(cut_field(&line));
}

/* A line that starts like an address, or ends like a row, is a damaged row and no heading. */
static bool is_title(struct text_span line)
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
    return !field_to_outcome(last, &taken) ||
           !(count <= 2 || count > FLAG_COUNT + 1 || has_address);
}

static bool recognise(const struct layout *layout, const uint8_t *start, size_t size)
{
    struct text_span text = {start, start + size};
    for (unsigned titles = 0; !span_is_empty(text) && titles <= MAX_TITLE_LINES;) {
        struct text_span line = cut_line(&text);
        struct row row;
        if (memchr(line.next, 0, (size_t)(line.end - line.next)))
            return false;
        if (layout->parse(line, &row))
            return true;
        titles += !is_blank(line);
    }
    return false;
}

static inline void emit_row(struct decoder *decoder, struct emitter *out, const struct row *row)
{
    uint32_t site = site_index_find(decoder->sites, row->pc, row->class_bits, row->target);
    out->targets[out->count] = row->target;
    emit_bare(out, bough_event(site, row->taken), row->class_bits & CLASS_CONDITIONAL);
}

static bool decode_any_line(const struct layout *layout, struct decoder *decoder,
                            struct bough_error *error)
{
    struct text *text = decoder->state;
    struct text_span line;
    struct row row = {.class_bits = CLASS_CONDITIONAL};
    if (!read_line(&decoder->input, &text->line_number, &line, error))
        return false;
    if (!line.next) {
        decoder->finished = true;
        return text->in_data || fail(error, "%s: holds no branches; each line should be %s",
                                     decoder->input.name, layout->description);
    }
    if (layout->parse(line, &row)) {
        text->in_data = true;
        emit_row(decoder, &decoder->out, &row);
        return true;
    }
    if (is_blank(line) ||
        (!text->in_data && is_title(line) && text->title_lines++ < MAX_TITLE_LINES))
        return true;
    return fail_on_line(&decoder->input, text->line_number, line, layout->description, error);
}

static inline __attribute__((always_inline)) bool
decode(const struct layout *layout, struct decoder *decoder, struct bough_error *error)
{
    struct text *text = decoder->state;
    struct emitter out = decoder->out;
    const uint8_t *next = decoder->input.next, *end = decoder->input.end;
    size_t lines = 0;
    for (size_t room = emitter_room(&out); lines < room && end - next >= PLAIN_LINE; lines++) {
        struct row row = {.class_bits = CLASS_CONDITIONAL};
        const uint8_t *after = layout->parse_plain(next, &row);
        if (!after)
            break;
        next = after;
        emit_row(decoder, &out, &row);
    }
    decoder->out = out;
    decoder->input.next = next;
    text->line_number += lines;
    text->in_data |= lines > 0;
    return lines > 0 || decode_any_line(layout, decoder, error);
}

static bool recognise_pairs(const uint8_t *start, size_t size)
{
    return recognise(&pairs, start, size);
}

static bool decode_pairs(struct decoder *decoder, struct bough_error *error)
{
    return decode(&pairs, decoder, error);
}

static bool recognise_sevens(const uint8_t *start, size_t size)
{
    return recognise(&sevens, start, size);
}

/* The counts in NAME.txt, which the course keeps beside NAME.bz2. */
static bool find_count(struct text_span text, const char *what, uint64_t *count)
{
    while (!span_is_empty(text)) {
        struct text_span line = cut_line(&text);
        if (field_is(cut_field(&line), "!!!") && field_is(cut_field(&line), "number") &&
            field_is(cut_field(&line), "of") && field_is(cut_field(&line), what)) {
            struct text_span field = cut_field(&line);
            while (!span_is_empty(field) && !field_is(field, "="))
                field = cut_field(&line);
            return field_to_number(cut_field(&line), count) && is_blank(line);
        }
    }
    return false;
}

struct seven_columns {
    struct text text;
    uint64_t conditionals, stated_conditionals;
};

static bool start_sevens(struct decoder *decoder, struct bough_error *error)
{
    (void)error;
    if (!decoder->path)
        return true;
    const char *dot = strrchr(basename(decoder->path), '.');
    int stem = (int)(dot ? (size_t)(dot - decoder->path) : strlen(decoder->path));
    char *path = format_string("%.*s.txt", stem, decoder->path);
    FILE *file = strcmp(path, decoder->path) != 0 ? fopen(path, "re") : NULL;
    free(path);
    if (!file)
        return true;
    uint8_t bytes[MAX_LINE];
    struct text_span text = {bytes, bytes + fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    struct seven_columns *state = decoder->state;
    uint64_t count;
    if (find_count(text, "instructions", &count))
        decoder->stated_instructions = count;
    if (find_count(text, "conditional", &count))
        state->stated_conditionals = count;
    return true;
}

static bool decode_sevens(struct decoder *decoder, struct bough_error *error)
{
    struct seven_columns *state = decoder->state;
    size_t before = decoder->out.conditionals;
    if (!decode(&sevens, decoder, error))
        return false;
    state->conditionals += decoder->out.conditionals - before;
    if (!decoder->finished || state->stated_conditionals == 0 ||
        state->stated_conditionals == state->conditionals)
        return true;
    return fail(error,
                "%s: line %llu: ends after %llu conditionals, but the .txt file beside it counts "
                "%llu; fetch both again, or move that file away",
                decoder->input.name, (unsigned long long)state->text.line_number,
                (unsigned long long)state->conditionals,
                (unsigned long long)state->stated_conditionals);
}

const struct format text_format = {.name = "text",
                                   .state_size = sizeof(struct text),
                                   .recognise = recognise_pairs,
                                   .decode = decode_pairs};

const struct format ucsd7_format = {.name = "ucsd7",
                                    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS,
                                    .state_size = sizeof(struct seven_columns),
                                    .recognise = recognise_sevens,
                                    .start = start_sevens,
                                    .decode = decode_sevens};
