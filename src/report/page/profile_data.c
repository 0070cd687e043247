#include "report/page/profile_data.h"

#include "analysis/profile/lines.h"
#include "analysis/profile/views.h"
#include "base/text.h"
#include "report/annotate.h"
#include "report/disassembly.h"
#include "symbols/names.h"

#include <inttypes.h>

enum {
    NEIGHBOURS = 4,
    LONGEST_LINE = 240,
    LONGEST_NAME = 300,
    SOURCE_BUDGET = 2000000,
    MOST_LINES = 30000,
    MOST_INSTRUCTIONS = 40000,
    /* A frame of the flame graph has at least one part in so many of some metric. */
    FRAME_RARITY = 5000,
};

#define COST_NAMES "instructions mispredicts cycles work dependences misprediction front_end memory"
#define COST_CELLS(costs)                                                                          \
    cell_cost(costs, METRIC_INSTRUCTIONS), cell_cost(costs, METRIC_MISPREDICTS),                   \
        cell_cost(costs, METRIC_CYCLES), cell_cost(costs, METRIC_WORK),                            \
        cell_cost(costs, METRIC_DEPENDENCES), cell_cost(costs, METRIC_MISPREDICTION),              \
        cell_cost(costs, METRIC_FRONT_END), cell_cost(costs, METRIC_MEMORY)
#define TOTAL_CELLS(costs)                                                                         \
    cell_cost(costs, METRIC_INSTRUCTIONS), cell_cost(costs, METRIC_MISPREDICTS),                   \
        cell_cost(costs, METRIC_CYCLES)

struct profile_data profile_data_begin(const struct cost_profile *profile)
{
    return (struct profile_data){.profile = profile,
                                 .sources = {.subject = profile->subject, .only_vouched = true},
                                 .files = json_array()};
}

struct cell cell_file(struct profile_data *data, const char *path)
{
    if (!path || !*path)
        return cell_none();
    bool is_new;
    uint32_t id = intern(&data->paths, path, strlen(path), &is_new);
    if (is_new)
        json_array_append_new(data->files, json_pack("{s:o, s:n, s:{}}", "path",
                                                     json_printable(path), "problem", "lines"));
    return cell_count(id);
}

void include_source(struct profile_data *data, const char *path, uint32_t line, uint32_t site)
{
    if (line == 0 || !*path || data->source_bytes >= SOURCE_BUDGET)
        return;
    const struct source_file *source = sources_get(&data->sources, path, site);
    json_t *file = json_array_get(data->files, cell_file(data, path).count),
           *lines = json_object_get(file, "lines");
    json_object_set_new(file, "problem", json_printable(source->problem));
    for (size_t i = line - MIN(line - 1, NEIGHBOURS);
         i <= MIN((size_t)line + NEIGHBOURS, source->lines.count); i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        if (json_object_get(lines, number))
            continue;
        char *expanded = expand_tabs(source->lines.items[i - 1]),
             *text = clip_text(expanded, LONGEST_LINE);
        data->source_bytes += strlen(text) + sizeof number / 2;
        json_object_set_new(lines, number, json_printable(text));
        free(expanded);
        free(text);
    }
}

static struct cell cell_function(const struct cost_profile *profile, uint32_t site)
{
    return cell_count(function_of_site(&profile->subject->functions, site));
}

static struct cell cell_routine(const struct cost_profile *profile, uint32_t routine)
{
    return routine == NO_ROUTINE
               ? cell_none()
               : cell_function(profile, profile->graph.routines.items[routine].site);
}

/* Stubs, and all functions of a trace without calls, are in no context. */
static json_t *tabulate_functions_by_id(const struct cost_profile *profile)
{
    struct subject *subject = profile->subject;
    size_t count = subject->functions.list.count;
    struct routine *routines = allocate(count, sizeof *routines);
    for (size_t id = 0; id < profile->by_function.count && !profile->graph.tree.count; id++)
        routines[id].own = routines[id].total = profile->by_function.items[id];
    for (uint32_t id = 0; id < profile->graph.routines.count; id++)
        routines[cell_routine(profile, id).count] = profile->graph.routines.items[id];
    struct table *table =
        collector_of("name module selected calls " COST_NAMES
                     " l1d_misses ll_misses total_instructions total_mispredicts total_cycles");
    for (uint32_t id = 0; id < count; id++) {
        const struct known_function *function = &subject->functions.list.items[id];
        const struct routine *routine = &routines[id];
        char *whole = short_name(function->name), *name = clip_text(whole, LONGEST_NAME);
        table_row(table, (struct cell[]){cell_text(name),
                                         cell_text(function_module(&subject->functions, id)),
                                         cell_flag(subject_selects(subject, function->site)),
                                         cell_count(routine->calls), COST_CELLS(&routine->own),
                                         cell_cost(&routine->own, METRIC_L1D_MISSES),
                                         cell_cost(&routine->own, METRIC_LL_MISSES),
                                         TOTAL_CELLS(&routine->total)});
        free(whole);
        free(name);
    }
    free(routines);
    return collector_close(table);
}

static json_t *tabulate_calls(const struct cost_profile *profile)
{
    struct table *table = collector_of("caller callee calls instructions mispredicts cycles");
    for (size_t i = 0; i < profile->graph.edges.count; i++) {
        const struct call_edge *edge = &profile->graph.edges.items[i];
        table_row(table, (struct cell[]){cell_routine(profile, edge->caller),
                                         cell_routine(profile, edge->callee),
                                         cell_count(edge->calls), TOTAL_CELLS(&edge->total)});
    }
    return collector_close(table);
}

static json_t *tabulate_tree(const struct cost_profile *profile)
{
    call_tree tree = merge_call_sites(&profile->graph.tree);
    struct costs *totals = subtree_costs(&tree);
    uint32_t *rows = allocate(tree.count, sizeof *rows), count = 0;
    struct table *table = collector_of("parent function " COST_NAMES);
    for (size_t id = 0; id < tree.count; id++) {
        bool is_seen = id == 0;
        for (int metric = 0; metric <= METRIC_CYCLES; metric++)
            is_seen |= totals[id].of[metric] * FRAME_RARITY > totals[0].of[metric];
        if (!is_seen)
            continue;
        rows[id] = count++;
        table_row(table, (struct cell[]){id ? cell_count(rows[tree.items[id].parent]) : cell_none(),
                                         cell_routine(profile, tree.items[id].routine),
                                         COST_CELLS(&totals[id])});
    }
    free(rows);
    free(totals);
    free(tree.items);
    return collector_close(table);
}

/* A function has all of its lines or none, so that no line seems not to have run. */
static json_t *tabulate_lines(struct profile_data *data, const struct disassembly *listing)
{
    const struct cost_profile *profile = data->profile;
    line_list lines = profile_lines(profile, true);
    uint32_t *counts = allocate(profile->subject->functions.list.count, sizeof *counts), all = 0;
    for (size_t i = 0; i < lines.count; i++)
        counts[cell_function(profile, lines.items[i].site).count]++;
    for (size_t i = 0; i < listing->functions.count; i++) {
        uint32_t *count = &counts[listing->functions.items[i].function];
        *count = (all += *count) <= MOST_LINES || i == 0;
    }
    struct table *table = collector_of("function file line " COST_NAMES);
    for (const struct profiled_line *line = lines.items; line < lines.items + lines.count; line++) {
        struct cell function = cell_function(profile, line->site);
        if (!counts[function.count] || !*line->file)
            continue;
        include_source(data, line->file, line->line, line->site);
        table_row(table, (struct cell[]){function, cell_file(data, line->file),
                                         cell_count(line->line), COST_CELLS(&line->costs)});
    }
    free(counts);
    free(lines.items);
    return collector_close(table);
}

static void add_instruction(struct profile_data *data, const struct disassembly *listing,
                            size_t place, struct table *table)
{
    const struct cost_profile *profile = data->profile;
    struct spelled_instruction spelled = spell_instruction(listing, place);
    const struct profiled_instruction *instruction = spelled.profiled;
    const struct bough_frame *frame = instruction_frame(profile->subject, instruction);
    uint32_t callee =
        spelled.target
            ? function_at(profile, subject_site(profile->subject, instruction->site)->target)
            : NO_FUNCTION;
    char *text = clip_text(spelled.text, LONGEST_LINE);
    table_row(table, (struct cell[]){
                         cell_function(profile, instruction->site), cell_address(spelled.address),
                         cell_count(spelled.length), cell_text(text),
                         spelled.target ? cell_address(spelled.target) : cell_none(),
                         callee == NO_FUNCTION ? cell_none() : cell_count(callee),
                         cell_number(round(1e4 * spelled.taken_share) / 1e4),
                         cell_file(data, frame ? frame->file : NULL),
                         cell_nonzero(frame ? frame->line : 0), TOTAL_CELLS(&instruction->costs)});
    free(spelled.text);
    free(text);
}

static json_t *tabulate_code(struct profile_data *data, const struct disassembly *listing)
{
    struct table *table = collector_of("function address length text target callee taken_share "
                                       "file line instructions mispredicts cycles");
    for (size_t i = 0; i < listing->functions.count && data->profile->is_timed; i++) {
        const struct listed_function *listed = &listing->functions.items[i];
        if (i > 0 && listed->first + listed->count > MOST_INSTRUCTIONS)
            break;
        for (size_t place = listed->first; place < listed->first + listed->count; place++)
            add_instruction(data, listing, place, table);
    }
    return collector_close(table);
}

void profile_data_finish(struct profile_data *data, bool has_code, json_t *page)
{
    struct disassembly listing;
    disassembly_init(&listing, data->profile);
    json_object_set_new(page, "functions", tabulate_functions_by_id(data->profile));
    json_object_set_new(page, "calls", has_code ? tabulate_calls(data->profile) : json_null());
    json_object_set_new(page, "tree", tabulate_tree(data->profile));
    json_object_set_new(page, "lines", tabulate_lines(data, &listing));
    json_object_set_new(page, "code", has_code ? tabulate_code(data, &listing) : json_null());
    json_object_set_new(page, "files", data->files);
    disassembly_free(&listing);
    sources_free(&data->sources);
    interner_free(&data->paths);
}

static void write_globs(FILE *out, const char *option, const struct globs *globs)
{
    for (size_t i = 0; i < globs->count; i++)
        fprintf(out, " %s %s", option, globs->items[i]);
}

json_t *describe_filter(const struct subject *subject)
{
    const struct filter *filter = &subject->filter;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    write_globs(out, "--within", &filter->regions);
    write_globs(out, "--module", &filter->modules);
    write_globs(out, "--function", &filter->functions);
    if (filter->process)
        fprintf(out, " --process %u", filter->process);
    if (filter->thread)
        fprintf(out, " --thread %u", filter->thread);
    if (filter->part)
        fprintf(out, " --part %s", filter->part);
    if (filter->phase)
        fprintf(out, " --phase %s", filter->phase);
    if (filter->to)
        fprintf(out, " instructions %" PRIu64 " to %" PRIu64, filter->from, filter->to);
    if (subject_note(subject, "selection"))
        fprintf(out, " recorded with %s", subject_note(subject, "selection"));
    char *text = draft_finish(&draft);
    json_t *string = json_printable(text + (*text == ' '));
    free(text);
    return string;
}
