/* Reads ChampSim's traces, and their CloudSuite variant. A branch's kind is not stored: it follows
 * from the registers that the instruction reads and writes. */
#include "formats/champsim.h"

#include "base/vectors.h"
#include "formats/decoder.h"

struct layout {
    size_t size, written_count;
};

static const struct layout usual = {CHAMPSIM_RECORD_SIZE, CHAMPSIM_WRITTEN_COUNT},
                           cloudsuite = {96, 4};

enum { SP = 1, FLAGS = 2, IP = 4, OTHER = 8 };

ALWAYS_INLINE unsigned register_set(const uint8_t *numbers, size_t count)
{
    unsigned set = 0;
    for (size_t i = 0; i < count; i++)
        set |= numbers[i] == CHAMPSIM_SP      ? SP
               : numbers[i] == CHAMPSIM_FLAGS ? FLAGS
               : numbers[i] == CHAMPSIM_IP    ? IP
               : numbers[i] != 0              ? OTHER
                                              : 0;
    return set;
}

/* Pin's tracer leaves the taken flag clear on calls and returns, so the kind overrules it. */
static unsigned classify(unsigned reads, bool writes_sp, bool *taken)
{
    if (reads & IP && !(reads & SP) && reads & (FLAGS | OTHER) && !writes_sp)
        return CLASS_CONDITIONAL;
    bool flagged = *taken;
    *taken = true;
    if ((reads & ~IP) == 0)
        return CLASS_JUMP;
    if (reads == OTHER)
        return CLASS_INDIRECT;
    if (writes_sp && (reads & ~OTHER) == (SP | IP))
        return CLASS_CALL | (reads & OTHER ? CLASS_INDIRECT : 0);
    if (writes_sp && (reads & (SP | IP)) == SP)
        return CLASS_RETURN | CLASS_INDIRECT;
    *taken = flagged;
    return CLASS_INDIRECT;
}

ALWAYS_INLINE bool is_plausible(const uint8_t *record)
{
    return (record[CHAMPSIM_IS_BRANCH] | record[CHAMPSIM_IS_TAKEN]) <= 1;
}

/* Other data often has zeros in the flags' places. In a trace, an instruction has an address, and
 * mostly is a branch or is followed by its neighbour. */
static bool recognise(const struct layout *layout, const uint8_t *start, size_t size)
{
    enum { LONGEST_STEP = 16 };
    size_t records = size / layout->size, addressed = 0, flowing = 0;
    for (size_t i = 0; i < records; i++) {
        const uint8_t *record = start + i * layout->size;
        if (!is_plausible(record))
            return false;
        addressed += load_le64(record) != 0;
        uint64_t step = i + 1 < records ? load_le64(record + layout->size) - load_le64(record) : 0;
        flowing += register_set(record + CHAMPSIM_WRITTEN, layout->written_count) & IP ||
                   (step > 0 && step <= LONGEST_STEP);
    }
    /* A repeated string instruction may fill the window, so not many need flow. */
    return records > 0 && addressed >= records - records / 16 && flowing > records / 32;
}

ALWAYS_INLINE bool decode(const struct layout *layout, struct decoder *decoder,
                          struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want(input, 2 * layout->size, error))
        return false;
    size_t whole = input_available(input) / layout->size;
    if (whole == 0) {
        decoder->finished = true;
        return input_available(input) == 0 || input_fail_cut_short(input, error);
    }
    /* A branch's target is the next record's address, which the very last record lacks. */
    for (size_t left = MIN(MAX(whole - 1, 1), emitter_room(&decoder->out)); left > 0; left--) {
        const uint8_t *record = input->next, *written = record + CHAMPSIM_WRITTEN;
        if (!is_plausible(record))
            return input_fail(
                input, error,
                "not a ChampSim record of %zu bytes; fetch the trace again, or check --from",
                layout->size);
        input->next += layout->size;
        decoder->out.instructions++;
        bool branches = false;
        for (size_t i = 0; i < layout->written_count; i++)
            branches |= written[i] == CHAMPSIM_IP;
        if (!branches)
            continue;
        bool taken = record[CHAMPSIM_IS_TAKEN];
        unsigned class_bits =
            classify(register_set(written + layout->written_count, CHAMPSIM_READ_COUNT),
                     register_set(written, layout->written_count) & SP, &taken);
        emit_branch(decoder, load_le64(record), class_bits, taken,
                    taken && whole > 1 ? load_le64(input->next) : 0);
    }
    return true;
}

static bool recognise_usual(const uint8_t *start, size_t size)
{
    return recognise(&usual, start, size);
}

static bool decode_usual(struct decoder *decoder, struct bough_error *error)
{
    return decode(&usual, decoder, error);
}

static bool recognise_cloudsuite(const uint8_t *start, size_t size)
{
    return recognise(&cloudsuite, start, size);
}

static bool decode_cloudsuite(struct decoder *decoder, struct bough_error *error)
{
    return decode(&cloudsuite, decoder, error);
}

const struct format champsim_format = {
    .name = "champsim",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .recognise = recognise_usual,
    .decode = decode_usual,
};

const struct format cloudsuite_format = {
    .name = "cloudsuite",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .recognise = recognise_cloudsuite,
    .decode = decode_cloudsuite,
};
