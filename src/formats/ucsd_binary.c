/* Reads UCSD's older traces: a count of instructions, and then an address and a byte for each
 * conditional. The numbers have 32 bits, and are big-endian. */
#include "formats/decoder.h"

#include "base/interner.h"

enum { NUMBER_SIZE = 4, RECORD_SIZE = 5, LEAST_RECORDS = 4 };

static uint32_t load_be32(const uint8_t *bytes)
{
    return __builtin_bswap32(load_le32(bytes));
}

/* There are no more branches than instructions; they go both ways, and come round again. */
static bool recognise(const uint8_t *start, size_t size)
{
    size_t records = size > NUMBER_SIZE ? (size - NUMBER_SIZE) / RECORD_SIZE : 0, good = 0,
           taken = 0;
    struct interner addresses = {0};
    for (const uint8_t *record = start + NUMBER_SIZE;
         good < records && record[NUMBER_SIZE] <= 1 && load_be32(record) > UINT8_MAX;
         record += RECORD_SIZE, good++) {
        intern(&addresses, record, NUMBER_SIZE, NULL);
        taken += record[NUMBER_SIZE];
    }
    size_t distinct = interner_count(&addresses);
    interner_free(&addresses);
    return good == records && records >= LEAST_RECORDS && load_be32(start) >= records &&
           distinct < records && taken > 0 && (taken < records || distinct > 1);
}

static bool start(struct decoder *decoder, struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want(input, NUMBER_SIZE, error))
        return false;
    if (input_available(input) < NUMBER_SIZE)
        return input_fail_cut_short(input, error);
    decoder->stated_instructions = load_be32(input->next);
    input->next += NUMBER_SIZE;
    return true;
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want_record(decoder, RECORD_SIZE, error))
        return false;
    for (; input_available(input) >= RECORD_SIZE && emitter_room(&decoder->out) > 0;
         input->next += RECORD_SIZE) {
        if (input->next[NUMBER_SIZE] > 1)
            return input_fail(
                input, error,
                "not an address and a 0 or 1; fetch the trace again, or check --from");
        emit_branch(decoder, load_be32(input->next), CLASS_CONDITIONAL, input->next[NUMBER_SIZE],
                    0);
    }
    return true;
}

const struct format ucsd_binary_format = {
    .name = "ucsd-binary", .recognise = recognise, .start = start, .decode = decode};
