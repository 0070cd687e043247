/* Writes SBBT in the current layout. */
#include "formats/convert.h"
#include "formats/sbbt.h"
#include "formats/site_index.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

struct sbbt_writer {
    struct conversion *conversion;
    uint64_t long_gaps;
};

static void put_word(struct sink *sink, uint64_t word)
{
    word = htole64(word);
    memcpy(sink_take(sink, sizeof word), &word, sizeof word);
}

static bool fits(uint64_t address)
{
    return (int64_t)(address << SBBT_ADDRESS_SHIFT) >> SBBT_ADDRESS_SHIFT == (int64_t)address;
}

static bool check_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    struct sbbt_writer *writer = context;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t pc = batch->sites[bough_event_site(batch->events[i])].pc,
                 target = target_or_self(batch, i);
        if (!fits(pc) || !fits(target))
            return fail(error,
                        "%s: address 0x%" PRIx64 " does not fit in SBBT's 52 bits; use --to bt9",
                        writer->conversion->source_path, fits(pc) ? target : pc);
    }
    return true;
}

static bool write_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    struct sbbt_writer *writer = context;
    struct sink *sink = writer->conversion->sink;
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = &batch->sites[bough_event_site(batch->events[i])];
        uint64_t taken = bough_event_taken(batch->events[i]), distance = distance_or_one(batch, i);
        writer->long_gaps += distance > SBBT_MAX_DISTANCE;
        put_word(sink,
                 site->pc << SBBT_ADDRESS_SHIFT | taken << SBBT_TAKEN_BIT | class_of_site(site));
        put_word(sink,
                 target_or_self(batch, i) << SBBT_ADDRESS_SHIFT | MIN(distance, SBBT_MAX_DISTANCE));
    }
    return true;
}

static bool write_sbbt(struct conversion *conversion, struct bough_error *error)
{
    struct sbbt_writer writer = {.conversion = conversion};
    if (!conversion_scan(conversion, ALL_BRANCH_FACTS, check_batch, &writer, error))
        return false;
    uint64_t instructions = conversion_instructions(conversion);
    memcpy(sink_take(conversion->sink, SBBT_MAGIC_SIZE), SBBT_MAGIC, SBBT_MAGIC_SIZE);
    put_word(conversion->sink, instructions ? instructions : conversion->events);
    put_word(conversion->sink, conversion->events);
    bool ok = conversion_scan(conversion, ALL_BRANCH_FACTS, write_batch, &writer, error);
    conversion_note_stand_ins(conversion);
    conversion_lose(
        conversion, writer.long_gaps,
        "sbbt cannot hold a gap of over 4095 instructions; it was shortened, and the total kept");
    return ok;
}

const struct converter sbbt_converter = {.name = "sbbt", .reads_twice = true, .write = write_sbbt};
