/* Reads SBBT, in the current layout and in the older one that carries the same version number. */
#include "formats/sbbt.h"

#include "base/vectors.h"
#include "formats/decoder.h"

#include <inttypes.h>

enum {
    RESERVED_BITS = 0x7f0,
    OLD_RESERVED_BITS = 0xfe,
    OLD_ONLY_BITS = 0x700,
    OLD_CLASS_SHIFT = 8,
    INVALID_CLASS = CLASS_CALL | CLASS_RETURN,
};

enum { MEMO_BITS = 16 };

/* What a record's first word meant when it was last seen. A hit needs no decoding or checking. */
struct memo {
    uint64_t word;
    uint32_t event, conditional;
};

struct sbbt {
    uint64_t records, records_left;
    bool old_layout;
    uint32_t next_distance; /* The old layout counts the run after each branch. */
    struct memo memos[1 << MEMO_BITS];
};

static inline struct memo *memo_for(struct sbbt *sbbt, uint64_t word)
{
    return &sbbt->memos[word * 0x9e3779b97f4a7c15 >> (64 - MEMO_BITS)];
}

static bool recognise(const uint8_t *start, size_t size)
{
    return size >= SBBT_NAME_SIZE && memcmp(start, SBBT_MAGIC, SBBT_NAME_SIZE) == 0;
}

static bool start(struct decoder *decoder, struct bough_error *error)
{
    struct sbbt *sbbt = decoder->state;
    struct input *input = &decoder->input;
    if (!input_want(input, INPUT_MAX_WANTED, error))
        return false;
    const uint8_t *header = input->next;
    size_t size = MIN(input_available(input), INPUT_MAX_WANTED);
    if (!recognise(header, size))
        return input_fail(input, error, "not an SBBT trace; check --from");
    if (size < SBBT_HEADER_SIZE)
        return input_fail_cut_short(input, error);
    if (memcmp(header, SBBT_MAGIC, SBBT_MAGIC_SIZE) != 0)
        return input_fail(input, error, "SBBT version %u.%u.%u; only 1.0.0 can be read", header[5],
                          header[6], header[7]);
    decoder->stated_instructions = load_le64(header + 8);
    sbbt->records = sbbt->records_left = load_le64(header + 16);
    sbbt->next_distance = 1;
    memo_for(sbbt, 0)->word = 1; /* An unused memo must hold a word that belongs elsewhere. */
    input->next += SBBT_HEADER_SIZE;
    for (size_t i = 0; i < MIN((size - SBBT_HEADER_SIZE) / SBBT_RECORD_SIZE, sbbt->records); i++)
        sbbt->old_layout |= (load_le64(input->next + i * SBBT_RECORD_SIZE) & OLD_ONLY_BITS) != 0;
    return true;
}

ALWAYS_INLINE unsigned class_of(uint64_t word, bool old_layout)
{
    /* The old layout has the class's two pairs of bits the other way round. */
    static const uint8_t swapped[CLASS_COUNT] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                 2, 6, 10, 14, 3, 7, 11, 15};
    return old_layout ? swapped[(word >> OLD_CLASS_SHIFT) % CLASS_COUNT] : word % CLASS_COUNT;
}

ALWAYS_INLINE uint64_t address_in(uint64_t word)
{
    return (uint64_t)((int64_t)word >> SBBT_ADDRESS_SHIFT);
}

ALWAYS_INLINE bool is_valid(uint64_t word, bool old_layout)
{
    return !(word & (old_layout ? OLD_RESERVED_BITS : RESERVED_BITS)) &&
           (class_of(word, old_layout) & INVALID_CLASS) != INVALID_CLASS;
}

/* Fills the memo of the record at the front of the input, unless the record is bad. */
static bool learn_word(struct decoder *decoder)
{
    struct sbbt *sbbt = decoder->state;
    uint64_t word = load_le64(decoder->input.next), rest = load_le64(decoder->input.next + 8);
    if (!is_valid(word, sbbt->old_layout))
        return false;
    unsigned class_bits = class_of(word, sbbt->old_layout);
    uint32_t site = site_index_find(decoder->sites, address_in(word), class_bits, address_in(rest));
    bool taken = word >> (sbbt->old_layout ? 0 : SBBT_TAKEN_BIT) & 1;
    *memo_for(sbbt, word) =
        (struct memo){word, bough_event(site, taken), class_bits & CLASS_CONDITIONAL};
    return true;
}

/* Decodes records up to `end`, or to one whose word has no memo. Without `detailed`, neither
 * targets nor distances are kept, and `keeps_all` tells whether unconditional branches are. */
ALWAYS_INLINE const uint8_t *decode_known(struct decoder *decoder, const uint8_t *end,
                                          bool detailed, bool keeps_all)
{
    struct sbbt *sbbt = decoder->state;
    struct emitter out = decoder->out;
    const uint8_t *record = decoder->input.next;
    uint32_t next_distance = sbbt->next_distance;
    bool delayed = sbbt->old_layout;
    size_t kept = out.count, conditionals = 0;
#pragma GCC unroll 4
    for (; record != end; record += SBBT_RECORD_SIZE) {
        uint64_t word = load_le64(record), rest = load_le64(record + 8);
        const struct memo *memo = memo_for(sbbt, word);
        if (__builtin_expect(memo->word != word, 0))
            break;
        out.instructions += detailed && delayed ? next_distance : rest & SBBT_MAX_DISTANCE;
        if (detailed) {
            next_distance = rest & SBBT_MAX_DISTANCE;
            emit(&out, memo->event, memo->conditional, address_in(rest));
        } else {
            conditionals += memo->conditional;
            out.events[kept] = memo->event;
            kept += keeps_all ? 1 : memo->conditional;
        }
    }
    if (!detailed) {
        out.conditionals += keeps_all ? conditionals : kept - out.count;
        out.count = kept;
    }
    sbbt->next_distance = next_distance;
    decoder->out = out;
    return record;
}

/* Decodes up to `count` records, and stops at a bad one. Returns the number decoded. */
ALWAYS_INLINE size_t decode_variant(struct decoder *decoder, size_t count)
{
    const uint8_t *first = decoder->input.next, *end = first + count * SBBT_RECORD_SIZE;
    do {
        if (decoder->facts & (BOUGH_TARGETS | BOUGH_INSTRUCTIONS))
            decoder->input.next = decode_known(decoder, end, true, false);
        else if (decoder->out.keeps_unconditionals)
            decoder->input.next = decode_known(decoder, end, false, true);
        else
            decoder->input.next = decode_known(decoder, end, false, false);
    } while (decoder->input.next != end && learn_word(decoder));
    return (size_t)(decoder->input.next - first) / SBBT_RECORD_SIZE;
}

VECTORISED(size_t, decode_some, (struct decoder * decoder, size_t count), (decoder, count),
           decode_variant(decoder, count))

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct sbbt *sbbt = decoder->state;
    struct input *input = &decoder->input;
    if (!input_want(input, SBBT_RECORD_SIZE, error))
        return false;
    if (sbbt->records_left == 0) {
        decoder->finished = true;
        return input_available(input) == 0 ||
               input_fail(input, error,
                          "goes on after the %" PRIu64
                          " branches that its header counts; make the trace again",
                          sbbt->records);
    }
    size_t count = MIN(input_available(input) / SBBT_RECORD_SIZE, emitter_room(&decoder->out));
    if (count == 0)
        return input_fail(input, error,
                          "cut short after %" PRIu64 " of %" PRIu64
                          " branches; fetch or make the trace again",
                          sbbt->records - sbbt->records_left, sbbt->records);
    count = MIN(count, sbbt->records_left);
    size_t decoded = decode_some(decoder, count);
    sbbt->records_left -= decoded;
    return decoded == count ||
           input_fail(input, error, "not an SBBT record; fetch or make the trace again");
}

const struct format sbbt_format = {
    .name = "sbbt",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .state_size = sizeof(struct sbbt),
    .recognise = recognise,
    .start = start,
    .decode = decode,
};
