/* Reads one thread of a 64-bit DynamoRIO drmemtrace: entries of a type, a size and an address. A
 * branch's target, and in older versions its direction, show only in where the thread goes next. */
#include "formats/decoder.h"

enum { ENTRY_SIZE = 12, FIRST_VERSION_WITH_KERNEL_PC = 3, LAST_LIKELY_VERSION = 64 };

enum entry_type {
    INSTRUCTION = 10,
    JUMP,
    INDIRECT_JUMP,
    CONDITIONAL,
    CALL,
    INDIRECT_CALL,
    RETURN,
    BUNDLE,
    THREAD = 22,
    PROCESS = 24,
    HEADER,
    FOOTER,
    MARKER = 28,
    MAYBE_FETCHED = 30,
    SYSENTER,
    TAKEN = 48,
    NOT_TAKEN,
    LAST_LIKELY_TYPE = 255
};

enum marker_type { KERNEL_EVENT = 0, FILE_TYPE = 9, BRANCH_TARGET = 29 };
enum { FILTERED = 0x1, INSTRUCTIONS_FILTERED = 0x80 };

struct entry {
    uint16_t type, size;
    uint64_t value;
};

struct drmemtrace {
    uint64_t version, thread, last_pc;
    struct entry branch;        /* That waits for the next address; type 0 if none does. */
    uint64_t target, announced; /* By a marker before an indirect branch: this one's, the next's. */
    bool has_footer;
};

static struct entry entry_at(const uint8_t *bytes)
{
    uint32_t head = load_le32(bytes);
    return (struct entry){
        .type = (uint16_t)head, .size = (uint16_t)(head >> 16), .value = load_le64(bytes + 4)};
}

static bool recognise(const uint8_t *start, size_t size)
{
    if (size < 2 * (size_t)ENTRY_SIZE)
        return false;
    struct entry first = entry_at(start), second = entry_at(start + ENTRY_SIZE);
    return first.type == HEADER && first.size == 0 && first.value <= LAST_LIKELY_VERSION &&
           (second.type == MARKER || second.type == THREAD || second.type == PROCESS);
}

/* `next` is 0 if it is not known. */
static void resolve_branch(struct decoder *decoder, uint64_t next)
{
    static const uint8_t classes[] = {[JUMP] = CLASS_JUMP,
                                      [INDIRECT_JUMP] = CLASS_INDIRECT,
                                      [CONDITIONAL] = CLASS_CONDITIONAL,
                                      [CALL] = CLASS_CALL,
                                      [INDIRECT_CALL] = CLASS_CALL | CLASS_INDIRECT,
                                      [RETURN] = CLASS_RETURN | CLASS_INDIRECT,
                                      [TAKEN] = CLASS_CONDITIONAL,
                                      [NOT_TAKEN] = CLASS_CONDITIONAL};
    struct drmemtrace *trace = decoder->state;
    struct entry branch = trace->branch;
    trace->branch.type = 0;
    if (branch.type == 0 || (branch.type == CONDITIONAL && next == 0))
        return;
    bool taken =
        branch.type == CONDITIONAL ? next != branch.value + branch.size : branch.type != NOT_TAKEN;
    uint64_t target = trace->target ? trace->target : next;
    emit_branch(decoder, branch.value, classes[branch.type], taken, taken ? target : 0)->length =
        (uint8_t)branch.size;
}

static void take_instruction(struct decoder *decoder, struct entry entry, bool is_branch)
{
    struct drmemtrace *trace = decoder->state;
    resolve_branch(decoder, entry.value);
    decoder->out.instructions++;
    trace->last_pc = entry.value;
    trace->branch = is_branch ? entry : trace->branch;
    trace->target = trace->announced;
    trace->announced = 0;
}

static bool take_marker(struct decoder *decoder, struct entry entry, struct bough_error *error)
{
    struct drmemtrace *trace = decoder->state;
    if (entry.size == KERNEL_EVENT) /* It holds the address at which the thread was interrupted. */
        resolve_branch(decoder, trace->version >= FIRST_VERSION_WITH_KERNEL_PC ? entry.value : 0);
    else if (entry.size == BRANCH_TARGET)
        trace->announced = entry.value;
    return entry.size != FILE_TYPE || !(entry.value & (FILTERED | INSTRUCTIONS_FILTERED)) ||
           fail_as(BOUGH_ERROR_UNSUPPORTED, error,
                   "%s: is a drmemtrace that a cache has filtered, so most branches are missing; "
                   "trace without the L0 filters",
                   decoder->input.name);
}

static bool take_entry(struct decoder *decoder, struct entry entry, struct bough_error *error)
{
    struct drmemtrace *trace = decoder->state;
    bool is_branch = (entry.type >= JUMP && entry.type <= RETURN) || entry.type == TAKEN ||
                     entry.type == NOT_TAKEN;
    trace->has_footer = entry.type == FOOTER;
    if (is_branch || entry.type == INSTRUCTION || entry.type == SYSENTER ||
        (entry.type == MAYBE_FETCHED && entry.value != trace->last_pc))
        take_instruction(decoder, entry, is_branch);
    else if (entry.type == BUNDLE)
        decoder->out.instructions += entry.size;
    else if (entry.type == HEADER)
        trace->version = entry.value;
    else if (entry.type == MARKER)
        return take_marker(decoder, entry, error);
    else if (entry.type == FOOTER)
        resolve_branch(decoder, 0);
    else if (entry.type == THREAD && trace->thread && trace->thread != entry.value)
        return fail_as(BOUGH_ERROR_UNSUPPORTED, error,
                       "%s: is a drmemtrace that interleaves threads; name one thread's file",
                       decoder->input.name);
    else if (entry.type == THREAD)
        trace->thread = entry.value;
    return entry.type <= LAST_LIKELY_TYPE ||
           input_fail(&decoder->input, error, "not a drmemtrace entry; fetch the trace again");
}

static bool decode(struct decoder *decoder, struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want_record(decoder, ENTRY_SIZE, error))
        return false;
    for (; input_available(input) >= ENTRY_SIZE && emitter_room(&decoder->out) > 0;
         input->next += ENTRY_SIZE)
        if (!take_entry(decoder, entry_at(input->next), error))
            return false;
    return !decoder->finished || ((const struct drmemtrace *)decoder->state)->has_footer ||
           fail_as(BOUGH_ERROR_CUT_SHORT, error,
                   "%s: cut short before its footer; fetch or make the trace again", input->name);
}

const struct format drmemtrace_format = {
    .name = "drmemtrace",
    .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS,
    .state_size = sizeof(struct drmemtrace),
    .recognise = recognise,
    .decode = decode,
};
