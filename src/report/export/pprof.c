/* pprof's profile.proto, gzipped. Its few field types are the trace's own numbers and bytes. */
#include "analysis/clock.h"
#include "analysis/profile/function_views.h"
#include "base/text.h"
#include "report/export/viewers.h"
#include "symbols/names.h"
#include "symbols/symbolizer.h"
#include "trace/wire.h"

#define ZLIB_CONST
#include <zlib.h>

enum profile_field {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    DEFAULT_SAMPLE_TYPE = 14
};
enum wire_type { NUMBER = 0, BYTES = 2 };

struct pprof {
    const struct cost_profile *profile;
    struct subject *subject;
    byte_array out;
    struct interner strings, functions, locations;
};

static void put_field(byte_array *out, unsigned field, uint64_t value)
{
    put_number(out, field << 3 | NUMBER);
    put_number(out, value);
}

/* Empties `content`. */
static void put_message(byte_array *out, unsigned field, byte_array *content)
{
    put_number(out, field << 3 | BYTES);
    put_number(out, content->count);
    put_bytes(out, array_extend(content, 0), content->count);
    free(content->items);
    *content = (byte_array){0};
}

/* A message whose fields 1, 2 and so on are these numbers. */
static void put_numbers(byte_array *out, unsigned field, const uint64_t *values, unsigned count)
{
    byte_array message = {0};
    for (unsigned i = 0; i < count; i++)
        put_field(&message, i + 1, values[i]);
    put_message(out, field, &message);
}

static uint64_t string_id(struct pprof *pprof, const char *bytes)
{
    bool is_new;
    uint32_t id = intern(&pprof->strings, bytes, strlen(bytes), &is_new);
    if (is_new) {
        char *text = text_valid(bytes);
        put_message(&pprof->out, STRING, &(byte_array){(uint8_t *)text, strlen(text), 0});
    }
    return id;
}

static uint64_t function_id(struct pprof *pprof, const char *symbol, const char *file,
                            uint32_t first_line)
{
    char *name = name_without_parameters(symbol);
    uint64_t fields[] = {0, string_id(pprof, name), string_id(pprof, symbol),
                         string_id(pprof, file), first_line};
    free(name);
    bool is_new;
    fields[0] = intern(&pprof->functions, fields, sizeof fields, &is_new) + 1;
    if (is_new)
        put_numbers(&pprof->out, FUNCTION, fields, COUNT_OF(fields));
    return fields[0];
}

/* A line for each frame of a site, innermost first; or for its function alone. Go's optimiser needs
 * the functions' first lines, which only the program's file has. */
static void put_lines(struct pprof *pprof, byte_array *location, uint32_t site, bool is_call)
{
    enum { LINE = 4 };
    struct locator *locator = pprof->subject->locator;
    const char *name =
        pprof->subject->functions.list.items[function_of_site(&pprof->subject->functions, site)]
            .name;
    const struct bough_frame *frame = locator_position(locator, site).frame;
    struct symbolizer *symbolizer = frame ? locator_symbolizer(locator, site) : NULL;
    struct code_origins origins =
        symbolizer ? symbolizer_origins(symbolizer, locator_address(locator, site).address)
                   : (struct code_origins){0};
    if (!frame)
        put_numbers(location, LINE, (uint64_t[]){function_id(pprof, name, "", 0)}, 1);
    for (size_t depth = 1; frame; frame = frame->inlined_at, depth++) {
        uint32_t first_line =
            depth <= origins.count ? origins.items[origins.count - depth].first_line : 0;
        if (is_call || !frame->inlined_at)
            put_numbers(location, LINE,
                        (uint64_t[]){function_id(pprof, frame->inlined_at ? frame->function : name,
                                                 frame->file, first_line),
                                     is_call ? frame->line : first_line},
                        2);
    }
}

/* Of a call, or of the function that holds the site. NO_SITE stands for the small calls. */
static uint64_t location_id(struct pprof *pprof, uint32_t site, bool is_call)
{
    enum { ID = 1, MAPPING_ID, ADDRESS, LINE };
    bool is_new;
    uint64_t id =
        intern(&pprof->locations, (uint32_t[]){site, is_call}, 2 * sizeof site, &is_new) + 1;
    if (!is_new)
        return id;
    byte_array location = {0};
    put_field(&location, ID, id);
    if (site == NO_SITE) {
        put_numbers(&location, LINE,
                    (uint64_t[]){function_id(pprof, routine_name(NULL, NO_ROUTINE), "", 0)}, 1);
    } else {
        put_field(&location, MAPPING_ID, subject_site(pprof->subject, site)->module + 1u);
        put_field(&location, ADDRESS, subject_site(pprof->subject, site)->pc);
        put_lines(pprof, &location, site, is_call);
    }
    put_message(&pprof->out, LOCATION, &location);
    return id;
}

static uint64_t own_location(struct pprof *pprof, uint32_t routine)
{
    return location_id(
        pprof, routine == NO_ROUTINE ? NO_SITE : pprof->profile->graph.routines.items[routine].site,
        false);
}

/* Takes over `values`. */
static void put_sample(struct pprof *pprof, uint32_t id, byte_array *values)
{
    enum { LOCATIONS = 1, VALUES };
    const struct call_node *nodes = pprof->profile->graph.tree.items;
    byte_array sample = {0}, locations = {0};
    put_number(&locations, own_location(pprof, nodes[id].routine));
    for (; nodes[id].parent != 0; id = nodes[id].parent) {
        uint32_t caller = nodes[nodes[id].parent].routine;
        put_number(&locations, nodes[id].caller == caller ? location_id(pprof, nodes[id].site, true)
                                                          : own_location(pprof, caller));
    }
    put_message(&sample, LOCATIONS, &locations);
    put_message(&sample, VALUES, values);
    put_message(&pprof->out, SAMPLE, &sample);
}

static void put_mappings(struct pprof *pprof)
{
    const uint64_t span = UINT64_C(1) << 32;
    const struct bough_module *module;
    /* The last four say that it needs no symbols looked up. */
    for (uint32_t i = 0; (module = bough_reader_module(pprof->subject->reader, i)); i++)
        put_numbers(&pprof->out, MAPPING,
                    (uint64_t[]){i + 1, module->base, module->base + span, 0,
                                 string_id(pprof, module->path), string_id(pprof, module->build_id),
                                 true, true, true, true},
                    10);
}

static void write_gzipped(FILE *out, const byte_array *bytes)
{
    enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = bytes->items, .avail_in = (uInt)bytes->count};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    stream.avail_out = (uInt)deflateBound(&stream, bytes->count);
    uint8_t *packed = stream.next_out = allocate(stream.avail_out, 1);
    deflate(&stream, Z_FINISH);
    fwrite(packed, 1, stream.total_out, out);
    deflateEnd(&stream);
    free(packed);
}

/* Without a chosen metric it has the three, and the time that Go's optimiser looks for. */
void write_pprof(FILE *out, const struct cost_profile *profile, enum metric chosen)
{
    struct pprof pprof = {profile, .subject = profile->subject};
    string_id(&pprof, "");
    bool has_all = chosen == METRIC_COUNT;
    enum metric first = has_all ? METRIC_INSTRUCTIONS : chosen,
                last = has_all ? METRIC_CYCLES : chosen;
    if (has_all)
        put_numbers(&pprof.out, SAMPLE_TYPE,
                    (uint64_t[]){string_id(&pprof, "cpu"), string_id(&pprof, "nanoseconds")}, 2);
    for (enum metric metric = first; metric <= last; metric++)
        put_numbers(
            &pprof.out, SAMPLE_TYPE,
            (uint64_t[]){string_id(&pprof, metric_name(metric)), string_id(&pprof, "count")}, 2);
    put_field(&pprof.out, DEFAULT_SAMPLE_TYPE, string_id(&pprof, metric_name(last)));
    put_mappings(&pprof);
    double nanoseconds = cycle_nanoseconds(profile->subject);
    for (uint32_t id = 1; id < profile->graph.tree.count; id++) {
        const struct call_node *node = &profile->graph.tree.items[id];
        if (cost_of(&node->own, first) + cost_of(&node->own, last) == 0 ||
            !routine_is_selected(profile, node->routine))
            continue;
        byte_array values = {0};
        if (has_all)
            put_number(&values, (uint64_t)llround(node->own.of[METRIC_CYCLES] * nanoseconds));
        for (enum metric metric = first; metric <= last; metric++)
            put_number(&values, cost_of(&node->own, metric));
        put_sample(&pprof, id, &values);
    }
    write_gzipped(out, &pprof.out);
    free(pprof.out.items);
    interner_free(&pprof.strings);
    interner_free(&pprof.functions);
    interner_free(&pprof.locations);
}
