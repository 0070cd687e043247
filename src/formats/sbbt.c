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

struct sbbt {
    uint64_t records, records_left;
    bool old_layout;
    uint32_t next_distance; /* The old layout counts the run after each branch. */
};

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
    for (size_t at = SBBT_HEADER_SIZE; at + SBBT_RECORD_SIZE <= size; at += SBBT_RECORD_SIZE)
        sbbt->old_layout |= (load_le64(header + at) & OLD_ONLY_BITS) != 0;
    input->next += SBBT_HEADER_SIZE;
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

/* Decodes up to `count` records, and stops at a bad one. Returns the number decoded. */
ALWAYS_INLINE size_t decode_records(struct decoder *decoder, size_t count, bool old_layout,
                                    bool bare)
{
    struct sbbt *sbbt = decoder->state;
    struct emitter out = decoder->out;
    struct site_index sites = *decoder->sites;
    const uint8_t *first = decoder->input.next, *record = first;
    uint32_t next_distance = sbbt->next_distance;
    for (const uint8_t *end = first + count * SBBT_RECORD_SIZE; record < end;
         record += SBBT_RECORD_SIZE) {
        uint64_t word = load_le64(record), rest = load_le64(record + 8), pc = address_in(word);
        unsigned class_bits = class_of(word, old_layout);
        const struct site_slot *slot = site_index_home(&sites, pc);
        uint32_t site = slot->site;
        if (__builtin_expect(slot->pc != pc || slot->class_bits != class_bits ||
                                 word & (old_layout ? OLD_RESERVED_BITS : RESERVED_BITS),
                             0)) {
            if (!is_valid(word, old_layout))
                break;
            site = site_index_search(decoder->sites, pc, class_bits, address_in(rest));
            sites = *decoder->sites;
        }
        out.instructions += old_layout ? next_distance : rest & SBBT_MAX_DISTANCE;
        if (old_layout)
            next_distance = rest & SBBT_MAX_DISTANCE;
        uint32_t event = 2 * site + (uint32_t)(word >> (old_layout ? 0 : SBBT_TAKEN_BIT) & 1);
        if (bare)
            emit_bare(&out, event, class_bits & CLASS_CONDITIONAL);
        else
            emit(&out, event, class_bits & CLASS_CONDITIONAL, address_in(rest));
    }
    sbbt->next_distance = next_distance;
    decoder->out = out;
    decoder->input.next = record;
    return (size_t)(record - first) / SBBT_RECORD_SIZE;
}

ALWAYS_INLINE size_t decode_variant(struct decoder *decoder, size_t count)
{
    bool bare = !(decoder->facts & (BOUGH_TARGETS | BOUGH_INSTRUCTIONS));
    if (((struct sbbt *)decoder->state)->old_layout)
        return bare ? decode_records(decoder, count, true, true)
                    : decode_records(decoder, count, true, false);
    return bare ? decode_records(decoder, count, false, true)
                : decode_records(decoder, count, false, false);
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
