#include "report/report.h"

#include "analysis/branches.h"
#include "base/text.h"
#include "report/advice.h"
#include "symbols/site_cells.h"

#include <math.h>
#include <string.h>

static struct cell cell_time_share(const struct findings *findings, uint64_t mispredicts)
{
    return findings->run_nanoseconds ? cell_share(time_share(findings, mispredicts), 1)
                                     : cell_none();
}

static size_t count_memorised(const struct findings *findings, const struct finding **hottest)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (finding->verdict.memorised &&
            (count++ == 0 || finding->executed > (*hottest)->executed))
            *hottest = finding;
    }
    return count;
}

void summarise_findings(const struct findings *findings, struct table *table)
{
    const struct simulation *simulation = &findings->simulation;
    const struct finding *hottest = NULL;
    double mispredicts = (double)findings->mispredicts;
    table_summary(table, "command", cell_text(subject_note(findings->subject, "command")));
    table_summary(table, "model", cell_text(findings->model->name));
    table_summary(table, "instructions", cell_nonzero(findings->instructions));
    table_summary(table, "conditional_branches", cell_count(findings->conditionals));
    table_summary(table, "mispredicts", cell_count(findings->mispredicts));
    table_summary(table, "mpki", cell_number(1000 * mispredicts / (double)findings->instructions));
    table_summary(table, "time_share", cell_time_share(findings, findings->mispredicts));
    table_summary(table, "miss_ns", cell_number(findings->miss_nanoseconds));
    table_summary(table, "sampled", cell_flag(simulation->windows > 0));
    table_summary(table, "windows", cell_count(simulation->windows));
    table_summary(table, "sampling_error", cell_share(simulation->error, 1));
    table_summary(table, "memorised_branches", cell_count(count_memorised(findings, &hottest)));
}

static void remark_on_totals(const struct findings *findings, struct table *table)
{
    const char *command = subject_note(findings->subject, "command");
    if (command)
        table_remark(table, "%s", command);
    double mispredicts = (double)findings->mispredicts;
    if (findings->instructions)
        table_remark(table,
                     "%s mispredictions in %s instructions (%.2f per thousand): about %.1f ms, an "
                     "estimated %.0f%% of the run's time.",
                     with_commas(findings->mispredicts).text,
                     with_commas(findings->instructions).text,
                     1000 * mispredicts / (double)findings->instructions,
                     mispredicts * findings->miss_nanoseconds / 1e6,
                     100 * time_share(findings, findings->mispredicts));
    else
        table_remark(table,
                     "%s mispredictions in %s conditional branches. The trace does not count "
                     "instructions, so their share of the time is unknown.",
                     with_commas(findings->mispredicts).text,
                     with_commas(findings->conditionals).text);
}

/* Names the module of the costliest finding that has no line. */
static void remark_on_symbols(const struct findings *findings, size_t shown, struct table *table)
{
    const struct subject *subject = findings->subject;
    for (size_t i = 0; i < MIN(shown, findings->list.count); i++) {
        const struct finding *finding = &findings->list.items[i];
        const struct bough_module *module =
            bough_reader_module(subject->reader, subject_site(subject, finding->site)->module);
        if (finding->mispredicts * 100 < findings->mispredicts)
            return;
        if (!module || *module->path == '[' ||
            locator_position(subject->locator, finding->site).frame ||
            strstr(locator_symbol(subject->locator, finding->site), "@plt"))
            continue;
        table_remark(table,
                     "%s has no source lines here: build it with -g and record again, or install "
                     "its debug symbols (on Debian, its -dbgsym or -dbg package).",
                     base_name(module->path));
        return;
    }
}

void remark_on_findings(const struct findings *findings, size_t shown, struct table *table)
{
    const struct simulation *simulation = &findings->simulation;
    if (simulation->windows)
        table_remark(table,
                     "Sampled: %zu windows, %.1f%% of the run. The total's sampling error is "
                     "±%.0f%%, a branch's is larger, and a program with much code reads high; "
                     "--exact simulates it all.",
                     simulation->windows, 100 * simulation->simulated_share,
                     ceil(100 * simulation->error));
    if (!bough_reader_summary(findings->subject->reader)->complete)
        table_remark(table, "The trace is incomplete; 'bough info' says why.");
    const struct finding *hottest = NULL;
    if (count_memorised(findings, &hottest) && hottest) {
        char *line = describe_line(findings->subject->locator, hottest->site);
        table_remark(table,
                     "Warning: the input repeats. The branch at %s goes through the same %s "
                     "outcomes again and again, and the predictor has memorised them. On fresh "
                     "input it would be slower.",
                     base_name(line), with_commas(hottest->verdict.pattern.period).text);
        free(line);
    }
    remark_on_symbols(findings, shown, table);
}

/* The innermost frame outside the system's headers, or failing that the outermost. */
static const struct bough_frame *own_frame(const struct bough_frame *frame)
{
    while (frame && frame->inlined_at && strncmp(frame->file, "/usr/", 5) == 0 &&
           strstr(frame->file, "/include/"))
        frame = frame->inlined_at;
    return frame;
}

static char *describe_caller(const struct findings *findings, struct sources *sources,
                             struct caller_share caller)
{
    struct locator *locator = findings->subject->locator;
    const struct bough_frame *frame = own_frame(locator_position(locator, caller.call).frame);
    double share = 100 * (double)caller.misses / (double)caller.all_misses;
    char *text;
    if (frame && frame->line) {
        char *quote = sources_quote(sources, frame->file, frame->line, caller.call);
        text = format_string("called from %s:%u (%.0f%% of its misses): %s", base_name(frame->file),
                             frame->line, share, quote);
        free(quote);
    } else {
        struct site_cells call = site_cells_of(locator, caller.call);
        text = format_string("called from %s%s%s (%.0f%% of its misses)", call.where,
                             *call.short_function ? " in " : "", call.short_function, share);
        site_cells_free(&call);
    }
    return text;
}

char *describe_context(const struct findings *findings, struct sources *sources, uint32_t site)
{
    struct caller_share caller = callers_worst(findings->simulation.callers, site);
    if (caller.call != NO_SITE)
        return describe_caller(findings, sources, caller);
    const struct bough_frame *frame = locator_position(findings->subject->locator, site).frame;
    const struct bough_frame *call = frame ? own_frame(frame->inlined_at) : NULL;
    if (!call || !call->line)
        return copy_string("");
    char *quote = sources_quote(sources, call->file, call->line, site);
    char *text = format_string("inlined at %s:%u: %s", base_name(call->file), call->line, quote);
    free(quote);
    return text;
}

static const struct column people_columns[] = {
    {"misses", 0, NULL},
    {"time", 0, NULL},
    {"missed", 0, NULL},
    {"cause", 0, NULL},
    {"taken over time", 0, NULL},
    {"where", 0, NULL},
    {"function", COLUMN_ELASTIC, NULL},
    {"source", COLUMN_BELOW, NULL},
    {"context", COLUMN_BELOW, NULL},
    {"advice", COLUMN_BELOW, NULL},
};

static void add_finding(const struct findings *findings, const struct finding *finding,
                        struct sources *sources, struct table *table)
{
    struct site_cells site = site_cells_of(findings->subject->locator, finding->site);
    char *source =
        site.line ? sources_quote(sources, site.file, site.line, finding->site) : copy_string("");
    char *context = describe_context(findings, sources, finding->site);
    char *why = describe_cause(findings, finding), *advice = advise(findings, finding);
    char *words = format_string("→ %s %s", why, advice);
    struct sparkline sparkline = timeline_sparkline(&finding->verdict.timeline);
    table_row(table, (struct cell[]){cell_count(finding->mispredicts),
                                     cell_time_share(findings, finding->mispredicts),
                                     cell_share(finding->mispredicts, finding->executed),
                                     cell_text(cause_name(finding->verdict.cause)),
                                     cell_text(sparkline.text), cell_text(site.where),
                                     cell_text(site.short_function), cell_text(source),
                                     cell_text(context), cell_text(words)});
    site_cells_free(&site);
    free(source);
    free(context);
    free(why);
    free(advice);
    free(words);
}

/* Other tools rank these high, so their absence from the list needs a word. */
static void remark_on_free_branches(const struct findings *findings, size_t shown,
                                    struct table *table)
{
    enum { MOST_NAMED = 6 };
    char *list = NULL;
    for (size_t i = shown, named = 0; i < findings->list.count && named < MOST_NAMED; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (!is_hot_and_learnt(findings, finding) || !predicts_well(finding))
            continue;
        char *line = describe_line(findings->subject->locator, finding->site);
        char *leader = describe_line(findings->subject->locator, finding->verdict.leaders.sites[0]);
        char *longer = format_string("%s%s%s (%s%s%s)", list ? list : "", list ? ", " : "",
                                     base_name(line), cause_name(finding->verdict.cause),
                                     *leader ? " with " : "", base_name(leader));
        free(line);
        free(leader);
        free(list);
        list = longer;
        named++;
    }
    if (list)
        table_remark(table, "Hot and going both ways, but predicted well: %s.", list);
    free(list);
}

static void tabulate_for_people(const struct findings *findings, bool brief, struct table *table)
{
    size_t count = findings->list.count, shown = table->limit ? MIN(table->limit, count) : count;
    while (brief && shown > 1 && is_negligible(findings, &findings->list.items[shown - 1]))
        table->limit = --shown;
    struct sources sources = {.subject = findings->subject};
    remark_on_totals(findings, table);
    remark_on_findings(findings, shown, table);
    table_columns(table, people_columns, COUNT_OF(people_columns));
    for (size_t i = 0; i < count; i++)
        if (!table_omits_row(table))
            add_finding(findings, &findings->list.items[i], &sources, table);
    table_end_group(table);
    remark_on_free_branches(findings, shown, table);
    sources_free(&sources);
}

static const struct column program_columns[] = {
    SITE_COLUMNS,
    {"executed", 0, NULL},
    {"mispredicts", 0, NULL},
    {"cause", 0, NULL},
    {"related_line", 0, NULL},
    {"advice", 0, NULL},
    {"evidence", 0, NULL},
    {"taken", 0, NULL},
    {"kind", 0, NULL},
    {"time_share", 0, NULL},
    {"copies", 0, NULL},
    {"called_from", 0, NULL},
    PLACE_COLUMNS,
};

/* A site, and the source branch that it is a copy of. */
struct copy_row {
    uint32_t site;
    uint64_t mispredicts;
    const struct finding *finding;
};

static int by_own_cost(const void *left, const void *right)
{
    const struct copy_row *a = left, *b = right;
    if (a->mispredicts != b->mispredicts)
        return a->mispredicts > b->mispredicts ? -1 : 1;
    if (a->finding != b->finding)
        return a->finding < b->finding ? -1 : 1;
    return (a->site > b->site) - (a->site < b->site);
}

static void add_copy(const struct findings *findings, const struct copy_row *row,
                     struct table *table)
{
    struct locator *locator = findings->subject->locator;
    const struct finding *finding = row->finding;
    struct bough_counts counts = findings->simulation.counts[row->site];
    struct site_cells site = site_cells_of(locator, row->site);
    char *leader = describe_line(locator, finding->verdict.leaders.sites[0]);
    char *caller =
        describe_line(locator, callers_worst(findings->simulation.callers, row->site).call);
    char *why = describe_cause(findings, finding), *advice = advise(findings, finding);
    table_row(table,
              (struct cell[]){SITE_CELLS(site), cell_count(counts.executed),
                              cell_count(row->mispredicts),
                              cell_text(cause_name(finding->verdict.cause)), cell_text(leader),
                              cell_text(advice), cell_text(why), cell_count(counts.taken),
                              cell_text(site_kind_name(subject_site(findings->subject, row->site))),
                              cell_time_share(findings, row->mispredicts),
                              cell_count(finding->copies), cell_text(caller), PLACE_CELLS(site)});
    site_cells_free(&site);
    free(leader);
    free(caller);
    free(why);
    free(advice);
}

static void tabulate_for_programs(const struct findings *findings, struct table *table)
{
    const struct copy *copies = findings->judge.copies.sites;
    struct copy_row *rows = allocate(findings->simulation.site_count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        for (uint32_t id = copies[finding->site].original; id != NO_SITE; id = copies[id].next)
            if (subject_selects(findings->subject, id))
                rows[count++] =
                    (struct copy_row){id, findings->simulation.mispredicts[id], finding};
    }
    qsort(rows, count, sizeof *rows, by_own_cost);
    summarise_findings(findings, table);
    table_columns(table, program_columns, COUNT_OF(program_columns));
    for (size_t i = 0; i < count; i++)
        add_copy(findings, &rows[i], table);
    free(rows);
}

void tabulate_report(const struct findings *findings, bool brief, struct table *table)
{
    if (table->for_people)
        tabulate_for_people(findings, brief, table);
    else
        tabulate_for_programs(findings, table);
}
