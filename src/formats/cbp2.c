/* Reads the traces of CBP-2 (2006). A record is either spelled out or names a slot in a cache of
 * earlier records, and a return stack supplies the targets of returns. */
#include "formats/decoder.h"

enum {
    SETS = 1 << 16,
    WAYS = 8,
    STACK_SIZE = 100,
    PLAIN_SIZE = 9,
    MAX_RECORD_SIZE = PLAIN_SIZE + 1
};
enum { TRACE_INSTRUCTIONS = 100000000 };
enum {
    FIRST_CODE = 0x10,
    RETURN_CODE = 0x70,
    FIRST_PREFIX = 0x80,
    PLUS_TWO = 0x82,
    MINUS_THREE = 0x83
};
enum type { TAKEN = 1, NOT_TAKEN, JUMP, INDIRECT_JUMP, CALL, INDIRECT_CALL, RETURN };

struct record {
    uint32_t pc, target;
    uint8_t code;
};

struct slot {
    struct record record;
    uint32_t stamp;
};

struct cbp2 {
    uint32_t clock, last_target, depth;
    uint32_t stack[STACK_SIZE];
    struct slot sets[SETS][WAYS];
};

enum verdict { WHOLE, CUT_SHORT, MALFORMED };

static inline uint32_t pop(struct cbp2 *state)
{
    return state->depth > 0 ? state->stack[--state->depth] : 0;
}

static inline struct slot *store(struct cbp2 *state, struct slot *set, struct record record)
{
    if (record.code == RETURN_CODE) {
        uint32_t popped = pop(state);
        if (record.target != popped && record.target != popped + 2 && record.target != popped - 3)
            state->depth = 0;
    }
    struct slot *oldest = set;
    for (struct slot *slot = set; slot < set + WAYS; slot++)
        oldest = slot->stamp < oldest->stamp ? slot : oldest;
    oldest->record = record;
    return oldest;
}

/* Moves *cursor past a whole record. */
static inline enum verdict parse(struct cbp2 *state, const uint8_t **cursor, const uint8_t *end,
                                 struct record *record)
{
    const uint8_t *next = *cursor;
    uint32_t adjustment = next == end ? 0 : *next == PLUS_TWO ? 2 : *next == MINUS_THREE ? -3u : 0;
    next += adjustment != 0;
    if (next == end)
        return CUT_SHORT;
    struct slot *set = state->sets[state->last_target % SETS], *slot = &set[*next % WAYS];
    if (*next >= FIRST_PREFIX || (*next < FIRST_CODE && slot->record.code == 0))
        return MALFORMED;
    if (*next >= FIRST_CODE) {
        if (end - next < PLAIN_SIZE)
            return CUT_SHORT;
        *record = (struct record){load_le32(next + 1), load_le32(next + 5), *next};
        slot = store(state, set, *record);
        *cursor = next + PLAIN_SIZE;
    } else {
        *record = slot->record;
        if (record->code == RETURN_CODE && *next >= WAYS)
            record->target = pop(state) + adjustment;
        else if (record->code == RETURN_CODE)
            state->depth = 0;
        *cursor = next + 1;
    }
    slot->stamp = state->clock++;
    state->last_target = record->target;
    enum type type = record->code >> 4;
    if ((type == CALL || type == INDIRECT_CALL) && state->depth < STACK_SIZE)
        state->stack[state->depth++] = record->pc + (type == CALL ? 5 : 2);
    return WHOLE;
}

/* Only a conditional's code has a condition in its low bits. */
static bool is_plausible(struct record record)
{
    return record.code >> 4 <= NOT_TAKEN || record.code % 16 == 0;
}

/* Text would pass for a run of records. A real trace has zeros in it, and takes most of its records
 * from the cache. */
static bool recognise(const uint8_t *start, size_t size)
{
    struct cbp2 *state = allocate(1, sizeof *state);
    const uint8_t *next = start;
    struct record record;
    size_t records = 0;
    enum verdict verdict;
    while ((verdict = parse(state, &next, start + size, &record)) == WHOLE && is_plausible(record))
        records++;
    free(state);
    return verdict == CUT_SHORT && memchr(start, 0, size) &&
           2 * (size_t)(next - start) < records * (PLAIN_SIZE + 1);
}

static bool start(struct decoder *decoder, struct bough_error *error)
{
    (void)error;
    decoder->stated_instructions = TRACE_INSTRUCTIONS;
    return true;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    static const uint8_t classes[] = {
        [TAKEN] = CLASS_CONDITIONAL,
        [NOT_TAKEN] = CLASS_CONDITIONAL,
        [JUMP] = CLASS_JUMP,
        [INDIRECT_JUMP] = CLASS_INDIRECT,
        [CALL] = CLASS_CALL,
        [INDIRECT_CALL] = CLASS_CALL | CLASS_INDIRECT,
        [RETURN] = CLASS_RETURN | CLASS_INDIRECT,
    };
    struct input *input = &decoder->input;
    if (!input_want(input, MAX_RECORD_SIZE, error))
        return false;
    decoder->finished = input_available(input) == 0;
    const uint8_t *first = input->next;
    struct record record;
    enum verdict verdict = WHOLE;
    while (emitter_room(&decoder->out) > 0 &&
           (verdict = parse(decoder->state, &input->next, input->end, &record)) == WHOLE)
        emit_branch(decoder, record.pc, classes[record.code >> 4], record.code >> 4 != NOT_TAKEN,
                    record.target);
    if (verdict == MALFORMED)
        return input_fail(input, error,
                          "not a CBP-2 record; fetch the trace again, or check --from");
    return decoder->finished || input->next != first || input_fail_cut_short(input, error);
}

const struct format cbp2_format = {
    .name = "cbp2",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS,
    .state_size = sizeof(struct cbp2),
    .recognise = recognise,
    .start = start,
    .decode = decode,
};
