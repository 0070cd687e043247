#include "analysis/profile/lines.h"
#include "analysis/profile/views.h"
#include "base/text.h"
#include "report/annotate.h"
#include "report/sources.h"
#include "symbols/names.h"

enum { NEIGHBOURS = 3, TAB_WIDTH = 4 };

struct annotator {
    const struct cost_profile *profile;
    struct sources sources;
    line_list lines;
    size_t shown; /* The first so many are why a file is listed. */
    struct table *table;
};

char *expand_tabs(const char *line)
{
    struct draft draft;
    FILE *text = draft_begin(&draft);
    for (int column = 0; *line; line++)
        column += *line == '\t' ? fprintf(text, "%*s", TAB_WIDTH - column % TAB_WIDTH, "")
                                : (fputc(*line, text), 1);
    return draft_finish(&draft);
}

static const char *text_of(const struct source_file *file, uint32_t line)
{
    return !file->problem && line > 0 && line <= file->lines.count ? file->lines.items[line - 1]
                                                                   : "";
}

static void tabulate_for_programs(struct annotator *annotator)
{
    static struct column columns[] = {
        {"file", 0, NULL},        {"line", 0, NULL},     {"instructions", 0, NULL},
        {"mispredicts", 0, NULL}, {"cycles", 0, NULL},   DETAIL_COLUMNS,
        {"module", 0, NULL},      {"function", 0, NULL}, {"source", 0, NULL}};
    struct subject *subject = annotator->profile->subject;
    use_cost_columns(annotator->profile, columns, COUNT_OF(columns), annotator->table);
    for (size_t i = 0; i < annotator->lines.count; i++) {
        const struct profiled_line *line = &annotator->lines.items[i];
        const char *text =
            line->line
                ? text_of(sources_get(&annotator->sources, line->file, line->site), line->line)
                : "";
        table_row(annotator->table,
                  (struct cell[]){cell_text(line->file), cell_nonzero(line->line),
                                  cell_cost(&line->costs, METRIC_INSTRUCTIONS),
                                  cell_cost(&line->costs, METRIC_MISPREDICTS),
                                  cell_cost(&line->costs, METRIC_CYCLES),
                                  DETAIL_CELLS(&line->costs),
                                  cell_text(locator_address(subject->locator, line->site).module),
                                  cell_text(locator_function(subject->locator, line->site).name),
                                  cell_text(text + strspn(text, " \t"))});
    }
}

/* `line` is NULL for one that did not run. */
static void add_line(const struct annotator *annotator, const struct profiled_line *line,
                     struct cell number, const char *text)
{
    static const struct costs none;
    const struct costs *costs = line ? &line->costs : &none;
    double share = costs->of[METRIC_CYCLES] / annotator->profile->run_cycles;
    char *expanded = expand_tabs(text);
    table_row(
        annotator->table,
        (struct cell[]){line ? cell_share(share, 1) : cell_none(),
                        cell_nonzero(cost_of(costs, METRIC_INSTRUCTIONS)),
                        cell_nonzero(cost_of(costs, METRIC_MISPREDICTS)),
                        cell_nonzero(cost_of(costs, METRIC_L1D_MISSES)),
                        cell_nonzero(cost_of(costs, METRIC_LL_MISSES)),
                        cell_text(share >= 0.005 ? cycle_part_name(chief_cycle_part(costs)) : NULL),
                        number, cell_text(expanded)});
    free(expanded);
}

static int by_line(const void *left, const void *right, void *lines)
{
    uint32_t a = ((const struct profiled_line *)lines)[*(const uint32_t *)left].line;
    uint32_t b = ((const struct profiled_line *)lines)[*(const uint32_t *)right].line;
    return (a > b) - (a < b);
}

/* `ids` are the file's lines in order. Each that is shown comes with its neighbours. */
static void list_lines(struct annotator *annotator, const struct source_file *file,
                       const uint32_t *ids, size_t count)
{
    const struct profiled_line *lines = annotator->lines.items;
    uint32_t written = 0, reach = file->problem ? 0 : NEIGHBOURS;
    for (size_t i = 0, next = 0; i < count; i++) {
        uint32_t line = lines[ids[i]].line;
        if (ids[i] >= annotator->shown || line == 0)
            continue;
        uint32_t first = MAX(line - MIN(line - 1, reach), written + 1);
        if (written > 0 && first > written + 1 && reach > 0)
            add_line(annotator, NULL, cell_none(), "⋮");
        for (uint64_t number = first;
             number <= MAX(line, MIN((uint64_t)line + reach, file->lines.count)); number++) {
            while (next < count && lines[ids[next]].line < number)
                next++;
            add_line(annotator,
                     next < count && lines[ids[next]].line == number ? &lines[ids[next]] : NULL,
                     cell_count(number), text_of(file, (uint32_t)number));
            written = (uint32_t)number;
        }
    }
    if (count > 0 && lines[ids[0]].line == 0 && ids[0] < annotator->shown)
        add_line(annotator, &lines[ids[0]], cell_none(), "(no line)");
}

static void add_file(struct annotator *annotator, const struct profiled_line *first)
{
    const struct profiled_line *lines = annotator->lines.items;
    ARRAY(uint32_t) ids = {0};
    double cycles = 0;
    for (uint32_t id = 0; id < annotator->lines.count; id++) {
        if (strcmp(lines[id].file, first->file) == 0) {
            *array_push(&ids) = id;
            cycles += lines[id].costs.of[METRIC_CYCLES];
        }
    }
    const struct source_file *file =
        *first->file ? sources_get(&annotator->sources, first->file, first->site) : NULL;
    table_remark(annotator->table, "%s: %.1f%% of the time%s%s",
                 file ? first->file : "Code without lines; --asm shows it",
                 100 * cycles / annotator->profile->run_cycles,
                 file && file->problem ? "; it " : "", file && file->problem ? file->problem : "");
    for (size_t i = 0; !file && i < ids.count && ids.items[i] < annotator->shown; i++) {
        char *name = short_name(
            locator_function(annotator->profile->subject->locator, lines[ids.items[i]].site).name);
        add_line(annotator, &lines[ids.items[i]], cell_none(), name);
        free(name);
    }
    if (file) {
        qsort_r(array_extend(&ids, 0), ids.count, sizeof *ids.items, by_line,
                annotator->lines.items);
        list_lines(annotator, file, ids.items, ids.count);
    }
    table_end_group(annotator->table);
    free(ids.items);
}

static void tabulate_for_people(struct annotator *annotator)
{
    static const struct column columns[] = {{"time", 0, NULL},
                                            {"instructions", 0, NULL},
                                            {"misses", 0, NULL},
                                            {"L1 misses", 0, NULL},
                                            {"LL misses", 0, NULL},
                                            {"mostly", 0, NULL},
                                            {"line", COLUMN_PLAIN, NULL},
                                            {"source", COLUMN_ELASTIC, NULL}};
    struct table *table = annotator->table;
    annotator->shown =
        table->limit ? MIN(table->limit, annotator->lines.count) : annotator->lines.count;
    table->limit = 0;
    table_columns(table, columns, COUNT_OF(columns));
    struct interner files = {0};
    for (size_t i = 0; i < annotator->shown; i++) {
        bool is_new;
        intern(&files, annotator->lines.items[i].file, strlen(annotator->lines.items[i].file),
               &is_new);
        if (is_new)
            add_file(annotator, &annotator->lines.items[i]);
    }
    interner_free(&files);
    if (annotator->shown < annotator->lines.count)
        table_remark(table,
                     "These are the %zu costliest of %s lines; --function shows all of a function, "
                     "and --top 0 all.",
                     annotator->shown, with_commas(annotator->lines.count).text);
}

void tabulate_source(const struct cost_profile *profile, struct table *table)
{
    struct annotator annotator = {
        profile, {.subject = profile->subject}, profile_lines(profile, false), .table = table};
    summarise_profile(profile, table);
    if (table->for_people)
        tabulate_for_people(&annotator);
    else
        tabulate_for_programs(&annotator);
    remark_on_model(profile, table);
    sources_free(&annotator.sources);
    free(annotator.lines.items);
}
