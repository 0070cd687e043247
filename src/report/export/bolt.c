/* BOLT's pre-aggregated text. A B line is a taken branch. An F line is code that ran straight
 * through, and an f line the same when a return or another module led into it. */
#include "report/export/export.h"
#include "trace/catalog.h"

#include <inttypes.h>

struct bolt {
    FILE *out;
    struct subject *subject;
    uint32_t module;
    uint64_t base;
};

static bool is_inside(const struct bolt *bolt, uint32_t site)
{
    const struct bough_site *entry = subject_site(bolt->subject, site);
    return entry->module == bolt->module && !site_is_mark(entry) &&
           subject_selects(bolt->subject, site);
}

/* BOLT builds no graph for the PLT, and takes a range there for a sign of another binary. */
static bool is_in_stub(const struct bolt *bolt, uint32_t site)
{
    const char *symbol = locator_symbol(bolt->subject->locator, site);
    return !*symbol || strstr(symbol, "@plt");
}

static void write_place(const struct bolt *bolt, bool inside, uint64_t pc)
{
    if (inside)
        fprintf(bolt->out, " %" PRIx64, pc - bolt->base);
    else
        fputs(" X:0", bolt->out);
}

static void write_arc(const struct bolt *bolt, const struct arc *arc)
{
    const struct bough_site *source = arc_source(bolt->subject, arc);
    bool leaves_inside = source && is_inside(bolt, bough_event_site(arc->event));
    bool lands_inside = arc->start && is_inside(bolt, arc->next);
    bool taken = bough_event_taken(arc->event);
    if (taken && (leaves_inside || lands_inside)) {
        fputc('B', bolt->out);
        write_place(bolt, leaves_inside, source ? source->pc : 0);
        write_place(bolt, lands_inside, arc->start);
        fprintf(bolt->out, " %" PRIu64 " %" PRIu64 "\n", arc->count, arc->mispredicts);
    }
    if (!lands_inside || (!taken && !leaves_inside) || is_in_stub(bolt, arc->next))
        return;
    /* BOLT learns of a branch that was not taken only from a range that runs through it. */
    fputc(leaves_inside && source->kind != BOUGH_RETURN ? 'F' : 'f', bolt->out);
    write_place(bolt, true, taken ? arc->start : source->pc);
    write_place(bolt, true, subject_site(bolt->subject, arc->next)->pc);
    fprintf(bolt->out, " %" PRIu64 "\n", arc->count);
}

/* BOLT adds up lines that repeat. */
static bool add_run(struct compiler_profile *profile, const struct program *program,
                    uint32_t module, struct symbolizer *symbolizer, struct bough_error *error)
{
    (void)symbolizer, (void)error;
    struct subject *subject = program->subject;
    struct bolt bolt = {profile->out, subject, module,
                        bough_reader_module(subject->reader, module)->base};
    for (size_t i = 0; i < program->arcs.list.count; i++)
        write_arc(&bolt, &program->arcs.list.items[i]);
    return true;
}

const struct compiler_format bolt_format = {.counts_misses = true, .add = add_run};
