/* Writes a line for each conditional, as UCSD's course has them: "0x4005d0 1". */
#include "formats/convert.h"

static bool write_batch(void *sink, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    for (size_t i = 0; i < batch->count; i++) {
        uint8_t *prefix = sink_take(sink, 2);
        prefix[0] = '0';
        prefix[1] = 'x';
        sink_number(sink, batch->sites[bough_event_site(batch->events[i])].pc, 16);
        uint8_t *outcome = sink_take(sink, 3);
        outcome[0] = ' ';
        outcome[1] = bough_event_taken(batch->events[i]) ? '1' : '0';
        outcome[2] = '\n';
    }
    return true;
}

static bool write_text(struct conversion *conversion, struct bough_error *error)
{
    if (bough_reader_summary(conversion->reader)->facts)
        *array_push(&conversion->losses) =
            copy_string("text cannot hold unconditional branches, targets or instruction counts");
    return conversion_scan(conversion, 0, write_batch, conversion->sink, error);
}

const struct converter text_converter = {.name = "text", .is_text = true, .write = write_text};
