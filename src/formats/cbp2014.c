/* Reads the traces of CBP-4 (2014): ten bytes for each instruction. */
#include "formats/decoder.h"

enum { TARGET = 4, TYPE = 8, TAKEN, RECORD_SIZE };
enum { FIRST_BRANCH = 3, CONDITIONAL = 6, TYPE_COUNT = 8, LONGEST_INSTRUCTION = 15 };

static bool is_record(const uint8_t *record)
{
    return record[TYPE] < TYPE_COUNT && record[TAKEN] <= 1;
}

/* Most instructions lead to the next record's address. */
static bool recognise(const uint8_t *start, size_t size)
{
    size_t records = size / RECORD_SIZE, followed = 0, conditionals = 0;
    for (size_t i = 0; i < records; i++) {
        const uint8_t *record = start + i * RECORD_SIZE;
        if (!is_record(record))
            return false;
        uint32_t pc = load_le32(record),
                 next = i + 1 < records ? load_le32(record + RECORD_SIZE) : pc;
        followed +=
            pc != 0 && (next - pc <= LONGEST_INSTRUCTION ||
                        (record[TYPE] >= FIRST_BRANCH && next == load_le32(record + TARGET)));
        conditionals += record[TYPE] == CONDITIONAL;
    }
    return conditionals > 0 && records > 1 && 2 * followed >= records;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    /* The format does not tell an indirect call from an indirect jump. */
    static const uint8_t classes[TYPE_COUNT - FIRST_BRANCH] = {
        CLASS_CALL, CLASS_RETURN | CLASS_INDIRECT, CLASS_JUMP, CLASS_CONDITIONAL, CLASS_INDIRECT};
    struct input *input = &decoder->input;
    if (!input_want_record(decoder, RECORD_SIZE, error))
        return false;
    for (; input_available(input) >= RECORD_SIZE && emitter_room(&decoder->out) > 0;
         input->next += RECORD_SIZE) {
        const uint8_t *record = input->next;
        if (!is_record(record))
            return input_fail(input, error,
                              "not a CBP-4 record; fetch the trace again, or check --from");
        decoder->out.instructions++;
        if (record[TYPE] >= FIRST_BRANCH)
            emit_branch(decoder, load_le32(record), classes[record[TYPE] - FIRST_BRANCH],
                        record[TAKEN] || record[TYPE] != CONDITIONAL, load_le32(record + TARGET));
    }
    return true;
}

const struct format cbp2014_format = {
    .name = "cbp2014",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .recognise = recognise,
    .decode = decode,
};
