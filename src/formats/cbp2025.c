/* Reads the traces of CBP2025 and CBP-NG: a record of varying length for each AArch64 instruction.
 */
#include "formats/decoder.h"

#define NG_MAGIC "CBPNGAmp"

enum { NG_MAGIC_SIZE = 8, INSTRUCTION_SIZE = 4 };
enum { MAX_RECORD_SIZE = 32 + 2 * 256 + 255 * 16 };
enum { LOAD = 1, STORE = 2, INVALID = 8, TYPE_COUNT = 12, NOT_A_BRANCH = CLASS_COUNT };

static const uint8_t classes[TYPE_COUNT] = {
    NOT_A_BRANCH,
    NOT_A_BRANCH,
    NOT_A_BRANCH,
    CLASS_CONDITIONAL,
    CLASS_JUMP,
    CLASS_INDIRECT,
    NOT_A_BRANCH,
    NOT_A_BRANCH,
    NOT_A_BRANCH,
    CLASS_CALL,
    CLASS_CALL | CLASS_INDIRECT,
    CLASS_RETURN | CLASS_INDIRECT,
};

struct record {
    uint64_t pc, next_pc;
    size_t size;
    unsigned class_bits;
    bool taken;
};

enum verdict { WHOLE, CUT_SHORT, MALFORMED };

static inline enum verdict parse(const uint8_t *bytes, size_t size, struct record *record)
{
    enum { SHORTEST = 11, TYPE = 8, ACCESS_SIZE = 10 };
    if (size < SHORTEST)
        return CUT_SHORT;
    uint8_t type = bytes[TYPE];
    if (type >= TYPE_COUNT || type == INVALID)
        return MALFORMED;
    *record = (struct record){.pc = load_le64(bytes), .class_bits = classes[type]};
    record->next_pc = record->pc + INSTRUCTION_SIZE;
    size_t at = TYPE + 1 + (type == LOAD ? ACCESS_SIZE : type == STORE ? ACCESS_SIZE + 1 : 0);
    if (record->class_bits != NOT_A_BRANCH) {
        if (bytes[at] > 1)
            return MALFORMED;
        record->taken = bytes[at++];
        if (record->taken && at + 8 <= size)
            record->next_pc = load_le64(bytes + at);
        at += record->taken ? 8 : 0;
    }
    if (at >= size || (at += 1 + bytes[at]) >= size || at + 1 + bytes[at] > size)
        return CUT_SHORT;
    const uint8_t *written = bytes + at + 1;
    record->size = at + 1 + bytes[at];
    for (unsigned i = 0; i < bytes[at]; i++)
        record->size += written[i] / 32 == 1 ? 16 : 8; /* Registers 32 to 63 are vectors. */
    return record->size <= size ? WHOLE : CUT_SHORT;
}

/* Nearly every instruction is where the one before leads. */
static bool recognise(const uint8_t *start, size_t size)
{
    size_t records = 0, followers = 0;
    struct record record = {0};
    enum verdict verdict;
    for (uint64_t expected = 0; (verdict = parse(start, size, &record)) == WHOLE;
         expected = record.next_pc) {
        followers += records++ > 0 && record.pc == expected;
        start += record.size;
        size -= record.size;
    }
    return verdict == CUT_SHORT && followers > 0 && followers >= records * 3 / 4;
}

static bool recognise_ng(const uint8_t *start, size_t size)
{
    return size >= NG_MAGIC_SIZE && memcmp(start, NG_MAGIC, NG_MAGIC_SIZE) == 0;
}

static bool start(struct decoder *decoder, struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want(input, NG_MAGIC_SIZE, error))
        return false;
    input->next += recognise_ng(input->next, input_available(input)) ? NG_MAGIC_SIZE : 0;
    return true;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct input *input = &decoder->input;
    struct record record;
    enum verdict verdict;
    while ((verdict = parse(input->next, input_available(input), &record)) == WHOLE) {
        if (emitter_room(&decoder->out) == 0)
            return true;
        input->next += record.size;
        decoder->out.instructions++;
        /* The contest hands predictors the next address as the target of a branch not taken. */
        if (record.class_bits != NOT_A_BRANCH)
            emit_branch(decoder, record.pc, record.class_bits, record.taken, record.next_pc)
                ->length = INSTRUCTION_SIZE;
    }
    if (verdict == MALFORMED)
        return input_fail(input, error,
                          "not a CBP2025 record; fetch the trace again, or check --from");
    size_t had = input_available(input);
    if (!input_want(input, MAX_RECORD_SIZE, error))
        return false;
    decoder->finished = input_available(input) == 0;
    return decoder->finished || input_available(input) > had || input_fail_cut_short(input, error);
}

const struct format cbp2025_format = {
    .name = "cbp2025",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .recognise = recognise,
    .start = start,
    .decode = decode,
};

const struct format cbp_ng_format = {
    .name = "cbp-ng",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .recognise = recognise_ng,
    .start = start,
    .decode = decode,
};
