/* The course formats: a conditional on each line (NCSU, UCSD, bough dump), or UCSD's seven columns,
 * which hold every branch. */
#include "formats/decimal.h"
#include "formats/words.h"

#include <stdio.h>

/* The fast paths look at no more than PLAIN_LINE bytes of a line. */
enum { PLAIN_LINE = 64 };

struct text {
    uint64_t line_number;
    unsigned title_lines;
    bool in_data;
};

struct layout {
    const char *description;
    /* Reads a line as its usual writer spells it. Returns the next line, or NULL to decline. */
    const uint8_t *(*parse_plain)(const uint8_t *line, struct text_row *row);
    bool (*parse)(struct text_span line, struct text_row *row);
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

static inline const uint8_t *parse_plain_pair(const uint8_t *next, struct text_row *row)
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

/* `bough dump --all` also has "ADDRESS KIND [TARGET]", and for a mark "KIND [NUMBER]". */
static bool parse_pair(struct text_span line, struct text_row *row)
{
    struct text_span first = cut_field(&line), second = cut_field(&line), third = cut_field(&line);
    bool has_address = field_to_hex(first, &row->pc);
    if (has_address && field_to_outcome(second, &row->taken))
        return span_is_empty(third);
    row->taken = true;
    struct text_span operand = has_address ? third : second;
    return field_to_kind(has_address ? second : first, row) &&
           row->class_bits != CLASS_CONDITIONAL && (row->class_bits == CLASS_MARK) != has_address &&
           (span_is_empty(operand) ||
            (has_address ? operand.end - operand.next > 2 && field_to_hex(operand, &row->target)
                         : field_to_decimal(operand, &row->target))) &&
           span_is_empty(has_address ? cut_field(&line) : third);
}

enum { IS_TAKEN, IS_CONDITIONAL, IS_CALL, IS_RETURN, IS_DIRECT, FLAG_COUNT };

static inline bool apply_flags(const bool *flags, struct text_row *row)
{
    row->taken = flags[IS_TAKEN];
    row->class_bits = (flags[IS_CONDITIONAL] ? CLASS_CONDITIONAL : 0) |
                      (flags[IS_CALL] ? CLASS_CALL : 0) | (flags[IS_RETURN] ? CLASS_RETURN : 0) |
                      (flags[IS_DIRECT] ? 0 : CLASS_INDIRECT);
    return !(flags[IS_CALL] && flags[IS_RETURN]);
}

static inline const uint8_t *parse_plain_seven(const uint8_t *next, struct text_row *row)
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

static bool parse_seven(struct text_span line, struct text_row *row)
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

/* Titles aside, at least half the lines must be rows. */
static bool recognise(const struct layout *layout, const uint8_t *start, size_t size)
{
    enum { ENOUGH_ROWS = 100 };
    struct text_span text = sample_of(start, size);
    unsigned titles = 0, rows = 0, others = 0;
    while (!span_is_empty(text) && titles <= MAX_TITLE_LINES && rows + others < ENOUGH_ROWS) {
        struct text_span line = cut_line(&text);
        struct text_row row;
        if (layout->parse(line, &row))
            rows++;
        else
            *(rows > 0 || !line_is_title(line) ? &others : &titles) += !line_is_blank(line);
    }
    return rows > 0 && rows >= others;
}

static inline void emit_plain(struct decoder *decoder, struct emitter *out,
                              const struct text_row *row)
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
    struct text_row row = {.class_bits = CLASS_CONDITIONAL};
    if (!read_line(&decoder->input, &text->line_number, &line, error))
        return false;
    if (!line.next) {
        decoder->finished = true;
        return text->in_data ? radix_check_sites(decoder, error)
                             : fail_as(BOUGH_ERROR_UNKNOWN_FORMAT, error,
                                       "%s: holds no branches; each line should be %s",
                                       decoder->input.name, layout->description);
    }
    if (layout->parse(line, &row)) {
        text->in_data = true;
        if (row.class_bits == CLASS_MARK)
            emit_row(decoder, &row);
        else
            emit_plain(decoder, &decoder->out, &row);
        return true;
    }
    if (line_is_blank(line) ||
        (!text->in_data && line_is_title(line) && text->title_lines++ < MAX_TITLE_LINES))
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
        struct text_row row = {.class_bits = CLASS_CONDITIONAL};
        const uint8_t *after = layout->parse_plain(next, &row);
        if (!after)
            break;
        next = after;
        emit_plain(decoder, &out, &row);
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

/* The first lines show whether the addresses are hex, and whether there are other branches. */
static bool start_pairs(struct decoder *decoder, struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want(input, INPUT_MAX_WANTED, error))
        return false;
    struct radix_evidence evidence = {0};
    for (struct text_span text = sample_of(input->next, input_available(input));
         !span_is_empty(text);) {
        struct text_span line = cut_line(&text), rest = line, first = cut_field(&rest);
        struct text_row row = {.class_bits = CLASS_CONDITIONAL};
        uint64_t number;
        bool is_row = parse_pair(line, &row);
        if (row.class_bits != CLASS_CONDITIONAL && is_row)
            decoder->held_facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_MARKS;
        else if (is_row || (field_to_decimal(first, &number) &&
                            field_to_outcome(cut_field(&rest), &row.taken)))
            radix_consider(&evidence, first);
    }
    return radix_check(&evidence, decoder, error);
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
            return field_to_number(cut_field(&line), count) && line_is_blank(line);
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
                                   .start = start_pairs,
                                   .decode = decode_pairs};

const struct format ucsd7_format = {.name = "ucsd7",
                                    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS,
                                    .state_size = sizeof(struct seven_columns),
                                    .recognise = recognise_sevens,
                                    .start = start_sevens,
                                    .decode = decode_sevens};
