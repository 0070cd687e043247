/* Writes ChampSim's records. The instructions between branches are fillers that do nothing. */
#include "base/text.h"
#include "formats/champsim.h"
#include "formats/convert.h"
#include "formats/site_index.h"

#include <endian.h>
#include <string.h>

enum { FILLER_LENGTH = 4, SOME_REGISTER = 1 };

struct champsim_writer {
    struct sink *sink;
    uint64_t next_pc;
    bool owes_target; /* The next record's address is read as the last branch's target. */
    uint64_t records, added, plain_conditionals;
};

/* The registers written, then those read, from which ChampSim works out the kind. */
typedef uint8_t register_list[CHAMPSIM_WRITTEN_COUNT + CHAMPSIM_READ_COUNT];

static const register_list registers[CLASS_COUNT] = {
    [CLASS_JUMP] = {CHAMPSIM_IP},
    [CLASS_INDIRECT] = {CHAMPSIM_IP, 0, SOME_REGISTER},
    [CLASS_CONDITIONAL] = {CHAMPSIM_IP, 0, CHAMPSIM_IP, CHAMPSIM_FLAGS},
    [CLASS_CALL] = {CHAMPSIM_IP, CHAMPSIM_SP, CHAMPSIM_IP, CHAMPSIM_SP},
    [CLASS_CALL |
        CLASS_INDIRECT] = {CHAMPSIM_IP, CHAMPSIM_SP, CHAMPSIM_IP, CHAMPSIM_SP, SOME_REGISTER},
    [CLASS_RETURN] = {CHAMPSIM_IP, CHAMPSIM_SP, CHAMPSIM_SP},
    [CLASS_RETURN | CLASS_INDIRECT] = {CHAMPSIM_IP, CHAMPSIM_SP, CHAMPSIM_SP},
};

/* ChampSim's "other" kind: the only one but a conditional that may be not taken. */
static const register_list other_registers = {CHAMPSIM_IP, 0, CHAMPSIM_FLAGS};

static uint8_t *put_record(struct champsim_writer *writer, uint64_t pc)
{
    uint8_t *record =
        memset(sink_take(writer->sink, CHAMPSIM_RECORD_SIZE), 0, CHAMPSIM_RECORD_SIZE);
    pc = htole64(pc);
    writer->records++;
    return memcpy(record, &pc, sizeof pc);
}

static void put_fillers(struct champsim_writer *writer, uint64_t count)
{
    for (; count > 0 && !writer->sink->failed; count--, writer->next_pc += FILLER_LENGTH)
        put_record(writer, writer->next_pc ? writer->next_pc : FILLER_LENGTH);
}

static bool write_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    struct champsim_writer *writer = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = &batch->sites[bough_event_site(batch->events[i])];
        bool taken = bough_event_taken(batch->events[i]), conditional = site_is_conditional(site);
        uint32_t fillers = MAX(distance_or_one(batch, i), 1) - 1;
        bool adds = fillers == 0 && writer->owes_target && writer->next_pc != site->pc;
        writer->added += adds;
        put_fillers(writer, fillers + adds);

        unsigned class_bits = conditional ? CLASS_CONDITIONAL : class_of_site(site);
        writer->plain_conditionals += class_bits != class_of_site(site);
        uint8_t *record = put_record(writer, site->pc);
        record[CHAMPSIM_IS_BRANCH] = 1;
        record[CHAMPSIM_IS_TAKEN] = taken;
        memcpy(record + CHAMPSIM_WRITTEN,
               taken || conditional ? registers[class_bits] : other_registers,
               sizeof(register_list));
        writer->owes_target = taken && batch->targets && batch->targets[i] != 0;
        writer->next_pc = writer->owes_target
                              ? batch->targets[i]
                              : site->pc + (site->length ? site->length : FILLER_LENGTH);
    }
    return true;
}

static bool write_champsim(struct conversion *conversion, struct bough_error *error)
{
    struct champsim_writer writer = {.sink = conversion->sink};
    if (!conversion_scan(conversion, ALL_BRANCH_FACTS, write_batch, &writer, error))
        return false;
    uint64_t total = conversion_instructions(conversion), counted = writer.records - writer.added;
    bool has_distances = bough_reader_summary(conversion->reader)->facts & BOUGH_INSTRUCTIONS;
    put_fillers(&writer, has_distances && total > counted ? total - counted : 1);
    *array_push(&conversion->losses) =
        copy_string("champsim cannot hold the targets of branches not taken; the other "
                    "instructions are fillers, with no registers or memory");
    conversion_note_stand_ins(conversion);
    conversion_lose(
        conversion, writer.plain_conditionals,
        "champsim has one kind of conditional; a call, return or indirect jump became that");
    if (total && writer.records != total)
        *array_push(&conversion->losses) =
            format_string("champsim counts a record as an instruction; the new file has %s, where "
                          "the trace has %s",
                          with_commas(writer.records).text, with_commas(total).text);
    return true;
}

const struct converter champsim_converter = {.name = "champsim", .write = write_champsim};
