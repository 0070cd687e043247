/* The format of callgrind and KCachegrind. */
#include "analysis/profile/function_views.h"
#include "base/text.h"
#include "report/disassembly.h"
#include "report/export/viewers.h"

#include <inttypes.h>

/* Its names are cachegrind's where that has the event. Writes are taken out of the cache misses. */
static const struct event {
    const char *name;
    enum metric metric, less;
    bool needs_caches;
} events[] = {
    {"Ir", METRIC_INSTRUCTIONS, METRIC_COUNT, false},
    {"Bc", METRIC_CONDITIONALS, METRIC_COUNT, false},
    {"Bcm", METRIC_CONDITIONAL_MISSES, METRIC_COUNT, false},
    {"Bi", METRIC_INDIRECTS, METRIC_COUNT, false},
    {"Bim", METRIC_INDIRECT_MISSES, METRIC_COUNT, false},
    {"Cycles", METRIC_CYCLES, METRIC_COUNT, false},
    {"D1mr", METRIC_L1D_MISSES, METRIC_L1D_WRITE_MISSES, true},
    {"D1mw", METRIC_L1D_WRITE_MISSES, METRIC_COUNT, true},
    {"DLmr", METRIC_LL_MISSES, METRIC_LL_WRITE_MISSES, true},
    {"DLmw", METRIC_LL_WRITE_MISSES, METRIC_COUNT, true},
    {"Dr", METRIC_READS, METRIC_COUNT, true},
    {"Dw", METRIC_WRITES, METRIC_COUNT, true},
};

struct callgrind {
    FILE *out;
    const struct cost_profile *profile;
    struct subject *subject;
    size_t event_count;
    uint64_t totals[COUNT_OF(events)];
    struct interner objects, files, functions;
    const char *file; /* That positions are in now. */
    /* The calls and the indirect jumps from each site, as chains. An element is an index plus 1. */
    uint32_t *first_call, *next_call, *first_jump;
};

/* A name is spelled once, and is a number from then on. Equal names of other `owners` get other
 * numbers, or KCachegrind would take them for one. */
static void write_name(FILE *out, const char *key, struct interner *names, const char *name,
                       uint32_t owner)
{
    bool is_new;
    char *identity = format_string("%u %s", owner, name);
    fprintf(out, "%s=(%u)", key, intern(names, identity, strlen(identity), &is_new) + 1);
    free(identity);
    if (is_new) {
        char *text = text_printable(*name ? name : "???");
        fprintf(out, " %s", text);
        free(text);
    }
    fputc('\n', out);
}

static const struct bough_frame *or_unknown(const struct bough_frame *frame)
{
    static const struct bough_frame unknown = {"", "", 0, 0, NULL};
    return frame ? frame : &unknown;
}

static const struct bough_frame *frame_from(const struct callgrind *writer, uint64_t pc)
{
    const struct code_profile *code = &writer->profile->code;
    size_t index = instruction_from(writer->profile, pc);
    return or_unknown(index < code->instructions.count
                          ? instruction_frame(writer->subject, &code->instructions.items[index])
                          : NULL);
}

static uint64_t base_of(const struct callgrind *writer, uint32_t site)
{
    return subject_site(writer->subject, site)->pc -
           locator_address(writer->subject->locator, site).address;
}

/* Returns the frame of its first line. */
static const struct bough_frame *name_function(struct callgrind *writer, uint32_t id,
                                               bool is_callee)
{
    const struct known_function *function = &writer->subject->functions.list.items[id];
    const struct bough_module *module =
        bough_reader_module(writer->subject->reader, function->module);
    const struct bough_frame *home =
        function_at(writer->profile, function->start) == id
            ? frame_from(writer, function->start)
            : or_unknown(locator_position(writer->subject->locator, function->site).frame);
    while (home->inlined_at)
        home = home->inlined_at;
    write_name(writer->out, is_callee ? "cob" : "ob", &writer->objects, module ? module->path : "",
               0);
    write_name(writer->out, is_callee ? "cfi" : "fl", &writer->files, home->file, 0);
    write_name(writer->out, is_callee ? "cfn" : "fn", &writer->functions, function->name, id);
    return home;
}

/* `costs` may be NULL, and so may `totals`. */
static void write_costs(const struct callgrind *writer,
                        const struct profiled_instruction *instruction, const struct costs *costs,
                        uint64_t *totals)
{
    fprintf(writer->out, "0x%" PRIx64 " %u", instruction->pc - base_of(writer, instruction->site),
            or_unknown(instruction_frame(writer->subject, instruction))->line);
    for (size_t i = 0; costs && i < writer->event_count; i++) {
        uint64_t cost = cost_of(costs, events[i].metric) -
                        (events[i].less < METRIC_COUNT ? cost_of(costs, events[i].less) : 0);
        fprintf(writer->out, " %" PRIu64, cost);
        if (totals)
            totals[i] += cost;
    }
    fputc('\n', writer->out);
}

static void write_call(struct callgrind *writer, const struct profiled_instruction *instruction,
                       const struct call_edge *edge)
{
    uint32_t site = writer->profile->graph.routines.items[edge->callee].site;
    uint32_t callee = function_of_site(&writer->subject->functions, site);
    uint64_t start = writer->subject->functions.list.items[callee].start;
    uint32_t line = name_function(writer, callee, true)->line;
    fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", MAX(edge->calls, 1),
            start ? start - base_of(writer, site) : 0, line);
    write_costs(writer, instruction, &edge->total, NULL);
}

static void write_jump(struct callgrind *writer, const struct profiled_instruction *instruction,
                       uint64_t target, uint64_t count)
{
    const struct code_profile *code = &writer->profile->code;
    struct function_table *functions = &writer->subject->functions;
    size_t index = instruction_from(writer->profile, target);
    if (count == 0 || index == code->instructions.count ||
        function_of_site(functions, code->instructions.items[index].site) !=
            function_of_site(functions, instruction->site))
        return;
    const struct bough_frame *frame = frame_from(writer, target);
    if (strcmp(frame->file, writer->file) != 0)
        write_name(writer->out, "jfi", &writer->files, frame->file, 0);
    if (site_is_conditional(subject_site(writer->subject, instruction->site)))
        fprintf(writer->out, "jcnd=%" PRIu64 "/%" PRIu64, count, instruction->executed);
    else
        fprintf(writer->out, "jump=%" PRIu64, count);
    fprintf(writer->out, " 0x%" PRIx64 " %u\n", target - base_of(writer, instruction->site),
            frame->line);
    write_costs(writer, instruction, NULL, NULL);
}

static void write_instruction(struct callgrind *writer,
                              const struct profiled_instruction *instruction)
{
    const struct cost_profile *profile = writer->profile;
    const char *file = or_unknown(instruction_frame(writer->subject, instruction))->file;
    if (strcmp(file, writer->file) != 0)
        write_name(writer->out, "fi", &writer->files, file, 0);
    writer->file = file;
    write_costs(writer, instruction, &instruction->costs, writer->totals);
    if (!instruction->is_branch)
        return;
    uint32_t id = instruction->site;
    const struct bough_site *site = subject_site(writer->subject, id);
    for (uint32_t call = writer->first_call[id]; call; call = writer->next_call[call - 1])
        write_call(writer, instruction, &profile->graph.edges.items[call - 1]);
    if (site->kind == BOUGH_JUMP && site->target)
        write_jump(writer, instruction, site->target, writer->subject->census.counts[id].taken);
    for (size_t i = writer->first_jump[id];
         i > 0 && i <= profile->code.jumps.count && profile->code.jumps.items[i - 1].site == id;
         i++)
        write_jump(writer, instruction, profile->code.jumps.items[i - 1].target,
                   profile->code.jumps.items[i - 1].count);
}

static void write_header(struct callgrind *writer)
{
    const char *command = subject_note(writer->subject, "command");
    char *text = text_printable(command ? command : writer->subject->name);
    fprintf(
        writer->out,
        "# callgrind format\nversion: 1\ncreator: bough\ncmd: %s\npositions: instr line\nevents:",
        text);
    free(text);
    for (const struct event *event = events; event < events + COUNT_OF(events);
         event++, writer->event_count++) {
        if (event->needs_caches && !subject_has_caches(writer->subject))
            break;
        fprintf(writer->out, " %s", event->name);
    }
    fputc('\n', writer->out);
}

static void index_by_site(struct callgrind *writer)
{
    const struct cost_profile *profile = writer->profile;
    writer->first_call = allocate(profile->site_count, sizeof(uint32_t));
    writer->first_jump = allocate(profile->site_count, sizeof(uint32_t));
    writer->next_call = allocate(profile->graph.edges.count, sizeof(uint32_t));
    for (uint32_t id = 0; id < profile->graph.edges.count; id++) {
        const struct call_edge *edge = &profile->graph.edges.items[id];
        if (edge->calls == 0 && edge->total.of[METRIC_INSTRUCTIONS] == 0)
            continue;
        writer->next_call[id] = writer->first_call[edge->site];
        writer->first_call[edge->site] = id + 1;
    }
    for (size_t id = profile->code.jumps.count; id-- > 0;)
        writer->first_jump[profile->code.jumps.items[id].site] = (uint32_t)id + 1;
}

void write_callgrind(FILE *out, const struct cost_profile *profile, enum metric metric)
{
    (void)metric;
    struct callgrind writer = {out, profile, .subject = profile->subject};
    struct disassembly listing;
    disassembly_init(&listing, profile);
    index_by_site(&writer);
    write_header(&writer);
    for (size_t i = 0; i < listing.functions.count; i++) {
        const struct listed_function *listed = &listing.functions.items[i];
        fputc('\n', out);
        writer.file = name_function(&writer, listed->function, false)->file;
        for (size_t k = 0; k < listed->count; k++)
            write_instruction(
                &writer, &profile->code.instructions.items[listing.order.items[listed->first + k]]);
    }
    fputs("totals:", out);
    for (size_t i = 0; i < writer.event_count; i++)
        fprintf(out, " %" PRIu64, writer.totals[i]);
    fputc('\n', out);
    disassembly_free(&listing);
    interner_free(&writer.objects);
    interner_free(&writer.files);
    interner_free(&writer.functions);
    free(writer.first_call);
    free(writer.next_call);
    free(writer.first_jump);
}
