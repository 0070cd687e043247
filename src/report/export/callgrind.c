/* The format of callgrind and KCachegrind. The instructions between two branches are charged to the
 * second. */
#include "analysis/paths/call_costs.h"
#include "base/text.h"
#include "report/export/export.h"
#include "trace/catalog.h"

#include <inttypes.h>

struct callgrind {
    FILE *out;
    const struct program *program;
    struct call_costs costs;
    struct costs totals;
    struct interner objects, files, functions;
    const char *file; /* That positions are in now. */
};

/* A name is spelled once, and is a number from then on. */
static void write_name(FILE *out, const char *key, struct interner *names, const char *name)
{
    bool is_new;
    fprintf(out, "%s=(%u)", key, intern(names, name, strlen(name), &is_new) + 1);
    if (is_new) {
        char *text = text_printable(*name ? name : "???");
        fprintf(out, " %s", text);
        free(text);
    }
    fputc('\n', out);
}

static const struct bough_frame *frame_of(const struct callgrind *writer, uint32_t site)
{
    static const struct bough_frame unknown = {"", "", 0, 0, NULL};
    const struct bough_frame *frame =
        locator_position(writer->program->subject->locator, site).frame;
    return frame ? frame : &unknown;
}

static const struct bough_frame *home_of(const struct callgrind *writer,
                                         const struct function *function)
{
    const struct bough_frame *frame = frame_of(writer, function_site(writer->program, function));
    while (frame->inlined_at)
        frame = frame->inlined_at;
    return frame;
}

static void name_function(struct callgrind *writer, const struct function *function, bool is_callee)
{
    const struct subject *subject = writer->program->subject;
    const struct bough_module *module = bough_reader_module(
        subject->reader, subject_site(subject, function_site(writer->program, function))->module);
    char *label = function_label(writer->program, function);
    write_name(writer->out, is_callee ? "cob" : "ob", &writer->objects, module ? module->path : "");
    write_name(writer->out, is_callee ? "cfi" : "fl", &writer->files,
               home_of(writer, function)->file);
    write_name(writer->out, is_callee ? "cfn" : "fn", &writer->functions, label);
    free(label);
}

/* `costs` may be NULL. */
static void write_costs(const struct callgrind *writer, uint32_t site, const struct costs *costs)
{
    fprintf(writer->out, "0x%" PRIx64 " %u",
            locator_address(writer->program->subject->locator, site).address,
            frame_of(writer, site)->line);
    for (size_t i = 0; costs && i < COST_KINDS; i++)
        fprintf(writer->out, " %" PRIu64, costs->of[i]);
    fputc('\n', writer->out);
}

static void write_arc(struct callgrind *writer, uint32_t id)
{
    const struct program *program = writer->program;
    const struct arc *arc = &program->arcs.list.items[id];
    const struct fragment *to = &program->fragments.list.items[program->fragments.of_arc[id]];
    const struct function *function = &program->functions.items[to->function];
    uint32_t site = bough_event_site(arc->event);
    uint64_t target = block_address(program, function, to->block);
    if (arc_is_call(program, id)) {
        name_function(writer, function, true);
        fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", arc->count, target,
                home_of(writer, function)->line);
        write_costs(writer, site, &writer->costs.by_arc[id]);
        return;
    }
    if (!bough_event_taken(arc->event) || arc_kind(program->subject, arc) != BOUGH_JUMP ||
        program->fragments.unwinds[id])
        return;
    const struct bough_frame *frame = frame_of(writer, to->site);
    if (strcmp(frame->file, writer->file) != 0)
        write_name(writer->out, "jfi", &writer->files, frame->file);
    if (site_is_conditional(subject_site(program->subject, site)))
        fprintf(writer->out, "jcnd=%" PRIu64 "/%" PRIu64, arc->count,
                writer->costs.by_site[site].of[COST_CONDITIONALS]);
    else
        fprintf(writer->out, "jump=%" PRIu64, arc->count);
    fprintf(writer->out, " 0x%" PRIx64 " %u\n", target, frame->line);
    write_costs(writer, site, NULL);
}

/* The arcs out of each fragment, as chains. An element is an arc plus 1. */
struct departures {
    uint32_t *first, *next;
};

static void write_function(struct callgrind *writer, const struct function *function,
                           const struct departures *departures, struct coverage *coverage)
{
    const struct program *program = writer->program;
    fputc('\n', writer->out);
    name_function(writer, function, false);
    writer->file = home_of(writer, function)->file;
    for (size_t block = 0; block < function->places.count; block++) {
        struct block_place place = function->places.items[block];
        for (uint32_t id = place.first; id <= place.last; id++) {
            const struct fragment *fragment = &program->fragments.list.items[id];
            coverage->mapped += fragment_weight(program, id);
            if (!fragment->is_last)
                continue;
            const char *file = frame_of(writer, fragment->site)->file;
            if (strcmp(file, writer->file) != 0)
                write_name(writer->out, "fi", &writer->files, file);
            writer->file = file;
            write_costs(writer, fragment->site, &writer->costs.by_site[fragment->site]);
            for (size_t kind = 0; kind < COST_KINDS; kind++)
                writer->totals.of[kind] += writer->costs.by_site[fragment->site].of[kind];
            for (uint32_t arc = departures->first[id]; arc; arc = departures->next[arc - 1])
                write_arc(writer, arc - 1);
        }
    }
}

static void write_functions(struct callgrind *writer, struct coverage *coverage)
{
    const struct program *program = writer->program;
    struct departures departures = {allocate(program->fragments.list.count, sizeof(uint32_t)),
                                    allocate(program->arcs.list.count, sizeof(uint32_t))};
    for (uint32_t id = 0; id < program->arcs.list.count; id++) {
        uint32_t from = arc_origin(&program->fragments, &program->arcs.list.items[id]);
        if (from != NO_FRAGMENT && program->fragments.of_arc[id] != NO_FRAGMENT) {
            departures.next[id] = departures.first[from];
            departures.first[from] = id + 1;
        }
    }
    const char *command = subject_note(program->subject, "command");
    char *text = text_printable(command ? command : program->subject->name);
    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: bough\ncmd: %s\npositions: instr line\n"
            "events: Ir Bc Bcm Bi Bim\n",
            text);
    free(text);
    for (size_t i = 0; i < program->functions.count; i++)
        if (function_is_selected(program, &program->functions.items[i]))
            write_function(writer, &program->functions.items[i], &departures, coverage);
    fputs("totals:", writer->out);
    for (size_t kind = 0; kind < COST_KINDS; kind++)
        fprintf(writer->out, " %" PRIu64, writer->totals.of[kind]);
    fputc('\n', writer->out);
    coverage->total = program_weight(program);
    free(departures.first);
    free(departures.next);
}

bool write_callgrind_profile(FILE *out, struct subject *subject, struct coverage *coverage,
                             struct bough_error *error)
{
    struct program program;
    struct callgrind writer = {out, .program = &program};
    struct miss_model *model = core_model_open();
    bool done = program_build(&program, subject, NULL, error) &&
                measure_call_costs(&writer.costs, &program, model, error);
    if (done)
        write_functions(&writer, coverage);
    free(writer.costs.by_site);
    free(writer.costs.by_arc);
    interner_free(&writer.objects);
    interner_free(&writer.files);
    interner_free(&writer.functions);
    program_free(&program);
    model->close(model);
    return done &&
           (coverage->mapped > 0 ||
            fail(error, "%s: no branch matches the filters; 'bough branches' shows the names",
                 subject->name));
}
