/* Instructions whose code is unknown are fillers that do nothing. */
#include "formats/champsim_records.h"

#include "base/text.h"
#include "formats/site_index.h"
#include "trace/blocks.h"

#include <endian.h>
#include <string.h>

enum { FILLER_LENGTH = 4, BUFFER_RECORDS = 2048, LONGEST_DECODED_BLOCK = 1 << 20 };
enum { UNWRITTEN_REGISTER = 27 };

_Static_assert(sizeof(struct champsim_record) == CHAMPSIM_RECORD_SIZE, "a record has no padding");

struct known_instruction {
    uint64_t pc;
    struct champsim_registers registers;
};

/* The instructions of a block, its branch included. */
struct known_block {
    size_t first;
    bool is_known;
};

struct maker {
    struct conversion *conversion;
    bool (*take)(void *context, const struct champsim_stretch *stretch, struct bough_error *error);
    void *context;
    struct bough_error *error;
    bool failed;

    struct block_table blocks;
    ARRAY(uint32_t) block_ids;
    ARRAY(struct known_block) known_blocks;
    ARRAY(struct known_instruction) known;
    const struct bough_access *access, *accesses_end; /* Those of the code at hand. */

    uint64_t next_pc;
    bool owes_target; /* The next record's address is read as the last branch's target. */
    bool last_returns;
    uint64_t thread_instructions, owed; /* The records added, that others must make room for. */
    uint64_t records, fillers, plain_conditionals, lost_accesses;
    ARRAY(struct bough_access) remainder; /* Those after the thread's last event. */
    struct champsim_stretch stretch;
    struct champsim_record buffer[BUFFER_RECORDS];
};

static const struct champsim_registers branch_registers[CLASS_COUNT] = {
    [CLASS_JUMP] = {{CHAMPSIM_IP}, {0}},
    [CLASS_INDIRECT] = {{CHAMPSIM_IP}, {UNWRITTEN_REGISTER}},
    [CLASS_CONDITIONAL] = {{CHAMPSIM_IP}, {CHAMPSIM_IP, CHAMPSIM_FLAGS}},
    [CLASS_CALL] = {{CHAMPSIM_IP, CHAMPSIM_SP}, {CHAMPSIM_IP, CHAMPSIM_SP}},
    [CLASS_CALL | CLASS_INDIRECT] = {{CHAMPSIM_IP, CHAMPSIM_SP},
                                     {CHAMPSIM_IP, CHAMPSIM_SP, UNWRITTEN_REGISTER}},
    [CLASS_RETURN] = {{CHAMPSIM_IP, CHAMPSIM_SP}, {CHAMPSIM_SP}},
    [CLASS_RETURN | CLASS_INDIRECT] = {{CHAMPSIM_IP, CHAMPSIM_SP}, {CHAMPSIM_SP}},
};

/* ChampSim's "other" kind: the only one but a conditional that may be not taken. */
static const struct champsim_registers other_registers = {{CHAMPSIM_IP}, {CHAMPSIM_FLAGS}};

static void flush(struct maker *maker)
{
    struct champsim_stretch *stretch = &maker->stretch;
    maker->failed = maker->failed || !maker->take(maker->context, stretch, maker->error);
    maker->records += stretch->count;
    stretch->start += stretch->count;
    stretch->count = 0;
}

/* The last record always stays in the buffer. */
static inline struct champsim_record *put_record(struct maker *maker, uint64_t pc)
{
    if (maker->stretch.count == BUFFER_RECORDS)
        flush(maker);
    struct champsim_record *record = &maker->buffer[maker->stretch.count++];
    *record = (struct champsim_record){.pc = htole64(pc)};
    return record;
}

static inline void list_address(uint64_t *list, size_t room, uint64_t address)
{
    for (; room > 1 && *list; room--)
        list++;
    *list = htole64(address);
}

static inline void add_accesses(struct maker *maker, struct champsim_record *record, uint64_t pc)
{
    for (; maker->access < maker->accesses_end && maker->access->pc <= pc; maker->access++) {
        const struct bough_access *access = maker->access;
        maker->lost_accesses += access->pc != pc;
        if (access->pc == pc && access->loads)
            list_address(record->loads, CHAMPSIM_LOAD_COUNT, access->address);
        if (access->pc == pc && access->stores)
            list_address(record->stores, CHAMPSIM_STORE_COUNT, access->address);
    }
}

static void put_fillers(struct maker *maker, uint64_t count)
{
    maker->fillers += count;
    for (; count > 0 && !maker->failed; count--, maker->next_pc += FILLER_LENGTH)
        put_record(maker, maker->next_pc ? maker->next_pc : FILLER_LENGTH);
}

/* Puts the first `count` instructions of a block, or fillers for them. */
static void put_code(struct maker *maker, struct known_block block, uint64_t count)
{
    if (!block.is_known) {
        put_fillers(maker, count);
        return;
    }
    for (size_t i = block.first; i < block.first + count; i++) {
        struct champsim_record *record = put_record(maker, maker->known.items[i].pc);
        record->registers = maker->known.items[i].registers;
        add_accesses(maker, record, maker->known.items[i].pc);
    }
}

/* Code that was rewritten as it ran may not lead to the branch. `last_pc` is 0 without a branch. */
static struct known_block decode_block(struct maker *maker, uint64_t pc, uint64_t count,
                                       uint64_t last_pc)
{
    const struct champsim_code *code = maker->conversion->code;
    struct known_block block = {maker->known.count,
                                code && count > 0 && count <= LONGEST_DECODED_BLOCK};
    for (; block.is_known && count > 0; count--) {
        struct known_instruction *instruction = array_push(&maker->known);
        *instruction = (struct known_instruction){.pc = pc};
        size_t length = code->decode(code->context, pc, &instruction->registers);
        block.is_known = length > 0 && (count > 1 || !last_pc || pc == last_pc);
        pc += length;
    }
    maker->known.count = block.is_known ? maker->known.count : block.first;
    return block;
}

static void decode_new_blocks(struct maker *maker, const struct bough_batch *batch)
{
    blocks_in_batch(&maker->blocks, batch, array_extend(&maker->block_ids, batch->count));
    while (maker->known_blocks.count < maker->blocks.list.count) {
        const struct block *block = &maker->blocks.list.items[maker->known_blocks.count];
        const struct bough_site *site = &batch->sites[block->site];
        struct known_block known = decode_block(maker, block->start, block->instructions,
                                                site_is_mark(site) ? 0 : site->pc);
        *array_push(&maker->known_blocks) = known;
    }
}

/* An indirect branch waits for the registers that hold its target, or lead to it. */
static void add_target_registers(struct champsim_registers *registers,
                                 const struct champsim_registers *decoded)
{
    uint8_t *next = memchr(registers->read, UNWRITTEN_REGISTER, CHAMPSIM_READ_COUNT);
    for (size_t i = 0; next && i < CHAMPSIM_READ_COUNT; i++)
        if (decoded->read[i] && decoded->read[i] != CHAMPSIM_SP &&
            next < registers->read + CHAMPSIM_READ_COUNT)
            *next++ = decoded->read[i];
}

/* Gives the last branch its target, where the next instruction is elsewhere. */
static void pay_target(struct maker *maker, uint64_t next_instruction)
{
    if (!maker->owes_target || maker->next_pc == next_instruction)
        return;
    put_record(maker, maker->next_pc);
    maker->owed++;
}

static void put_branch(struct maker *maker, const struct bough_batch *batch, size_t index,
                       struct known_block block)
{
    const struct bough_site *site = &batch->sites[bough_event_site(batch->events[index])];
    bool taken = bough_event_taken(batch->events[index]), conditional = site_is_conditional(site);
    uint32_t before = MAX(distance_or_one(batch, index), 1) - 1;
    if (before == 0)
        pay_target(maker, site->pc);
    put_code(maker, block, before);

    unsigned class_bits = conditional ? CLASS_CONDITIONAL : class_of_site(site);
    maker->plain_conditionals += class_bits != class_of_site(site);
    struct champsim_record *record = put_record(maker, site->pc);
    record->is_branch = 1;
    record->is_taken = taken;
    record->registers = taken || conditional ? branch_registers[class_bits] : other_registers;
    if (block.is_known && class_bits & CLASS_INDIRECT)
        add_target_registers(&record->registers,
                             &maker->known.items[block.first + before].registers);
    add_accesses(maker, record, site->pc);
    maker->thread_instructions += before + 1;
    maker->last_returns = site->kind == BOUGH_RETURN;
    maker->owes_target = taken && batch->targets && batch->targets[index] != 0;
    maker->next_pc = maker->owes_target ? batch->targets[index]
                                        : site->pc + (site->length ? site->length : FILLER_LENGTH);
}

/* No call enters a signal's handler, so its return is written as a jump, which leaves ChampSim's
 * return stack alone. The system call that ends it makes room for a record that was added. */
static void put_mark(struct maker *maker, const struct bough_batch *batch, size_t index,
                     struct known_block block)
{
    uint64_t count = batch->distances ? batch->distances[index] : 0;
    uint64_t target = batch->targets ? batch->targets[index] : 0;
    maker->thread_instructions += count;
    if (batch->sites[bough_event_site(batch->events[index])].kind == BOUGH_SIGNAL_RETURN) {
        if (maker->last_returns)
            maker->buffer[maker->stretch.count - 1].registers = branch_registers[CLASS_INDIRECT];
        bool repays = maker->owed > 0 && count > 1;
        maker->owed -= repays;
        count -= repays;
    }
    if (count == 0)
        pay_target(maker, target);
    put_code(maker, block, count);
    maker->owes_target = maker->last_returns = false;
    maker->next_pc = target;
}

static void end_thread(struct maker *maker, bool is_last)
{
    const struct bough_reader *reader = maker->conversion->reader;
    const struct bough_summary *summary = bough_reader_summary(reader);
    const struct bough_stream *stream = bough_reader_stream(reader, maker->stretch.thread - 1);
    uint64_t total = summary->threads > 1 && stream ? stream->instructions : summary->instructions;
    if (maker->conversion->cut) /* Only the total of all threads is known. */
        total = is_last ? maker->conversion->cut->instructions -
                              MIN(maker->records - maker->stretch.start,
                                  maker->conversion->cut->instructions)
                        : 0;
    uint64_t rest = summary->facts & BOUGH_INSTRUCTIONS && total > maker->thread_instructions
                        ? total - maker->thread_instructions
                        : is_last;
    maker->access = maker->remainder.items;
    maker->accesses_end = maker->access ? maker->access + maker->remainder.count : NULL;
    put_code(maker, decode_block(maker, maker->next_pc, rest, 0), rest);
    maker->lost_accesses += (uint64_t)(maker->accesses_end - maker->access);
    flush(maker);
    maker->remainder.count = maker->stretch.start = maker->thread_instructions = 0;
    maker->next_pc = maker->blocks.next_start = 0;
    maker->owes_target = maker->last_returns = false;
}

/* Selects the accesses of an event's code, from the batch's `next` on. Returns the next after. */
static size_t select_accesses(struct maker *maker, const struct bough_batch *batch, size_t event,
                              size_t next)
{
    for (; next < batch->access_count && batch->accesses[next].is_approximate &&
           batch->accesses[next].event == event;
         next++)
        maker->lost_accesses++;
    size_t first = next;
    while (next < batch->access_count && batch->accesses[next].event == event)
        next++;
    maker->access = next > first ? batch->accesses + first : NULL;
    maker->accesses_end = next > first ? batch->accesses + next : NULL;
    return next;
}

static bool take_batch(void *context, const struct bough_batch *batch, struct bough_error *error)
{
    (void)error;
    struct maker *maker = context;
    if (batch->starts_stream && maker->stretch.thread)
        end_thread(maker, false);
    maker->stretch.thread = batch->thread;
    const struct conversion_cut *cut = maker->conversion->cut;
    if (cut && cut->follows_gap)
        maker->blocks.next_start = cut->resumes_at;
    bool has_blocks = maker->conversion->code && batch->targets && batch->distances;
    if (has_blocks)
        decode_new_blocks(maker, batch);
    size_t next_access = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct known_block block = has_blocks ? maker->known_blocks.items[maker->block_ids.items[i]]
                                              : (struct known_block){0};
        next_access = select_accesses(maker, batch, i, next_access);
        if (site_is_mark(&batch->sites[bough_event_site(batch->events[i])]))
            put_mark(maker, batch, i, block);
        else
            put_branch(maker, batch, i, block);
        maker->lost_accesses += (uint64_t)(maker->accesses_end - maker->access);
    }
    for (; next_access < batch->access_count; next_access++)
        *array_push(&maker->remainder) = batch->accesses[next_access];
    return !maker->failed;
}

static void note_losses(const struct maker *maker)
{
    struct conversion *conversion = maker->conversion;
    *array_push(&conversion->losses) = format_string(
        "champsim cannot hold the targets of branches not taken%s",
        !conversion->code ? "; the other instructions are fillers, with no registers or memory"
        : conversion->cut
            ? "; only whole threads and --simpoints have the addresses of loads and stores"
        : !conversion->with_accesses ? "; for addresses of loads and stores, record with --memory"
                                     : "");
    conversion_note_stand_ins(conversion);
    conversion_lose(
        conversion, maker->plain_conditionals,
        "champsim has one kind of conditional; a call, return or indirect jump became that");
    conversion_lose(conversion, conversion->code ? maker->fillers : 0,
                    "an instruction's code is unknown, and a filler stands for it");
    conversion_lose(conversion, maker->lost_accesses,
                    "a load or store has no known instruction, and is left out");
    uint64_t total = conversion_instructions(conversion);
    if (total && maker->records != total)
        *array_push(&conversion->losses) =
            format_string("champsim counts a record as an instruction; the new file has %s, where "
                          "the trace has %s",
                          with_commas(maker->records).text, with_commas(total).text);
}

bool make_champsim_records(struct conversion *conversion,
                           bool (*take)(void *context, const struct champsim_stretch *stretch,
                                        struct bough_error *error),
                           void *context, struct bough_error *error)
{
    struct maker *maker = allocate(1, sizeof *maker);
    maker->conversion = conversion;
    maker->take = take;
    maker->context = context;
    maker->error = error;
    maker->stretch.records = maker->buffer;
    conversion->with_accesses =
        conversion->code && !conversion->cut && bough_reader_has_accesses(conversion->reader);
    bool done =
        conversion_scan(conversion, ALL_BRANCH_FACTS | BOUGH_MARKS, take_batch, maker, error);
    if (done) {
        end_thread(maker, true);
        note_losses(maker);
    }
    done &= !maker->failed;
    block_table_free(&maker->blocks);
    free(maker->block_ids.items);
    free(maker->known_blocks.items);
    free(maker->known.items);
    free(maker->remainder.items);
    free(maker);
    return done;
}
