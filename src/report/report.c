#include "report/report.h"

#include "analysis/branches.h"
#include "analysis/clock.h"
#include "analysis/profile/views.h"
#include "base/text.h"
#include "report/advice.h"
#include "report/verdict.h"
#include "symbols/names.h"
#include "symbols/site_cells.h"
#include "symbols/source_files.h"

#include <math.h>
#include <string.h>

static struct cell cell_time_share(const struct findings *findings, double cycles)
{
    double share = time_share(findings, cycles);
    return isnan(share) ? cell_none() : cell_share(share, 1);
}

static size_t count_memorised(const struct findings *findings, const struct finding **hottest)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (finding->verdict->memorised &&
            (count++ == 0 || finding->executed > (*hottest)->executed))
            *hottest = finding;
    }
    return count;
}

void summarise_findings(const struct findings *findings, struct table *table)
{
    const struct cost_profile *profile = &findings->profile;
    const struct finding *hottest = NULL;
    double mispredicts = (double)findings->mispredicts,
           lost = profile->total.of[METRIC_MISPREDICTION];
    table_summary(table, "command", cell_text(subject_note(findings->subject, "command")));
    table_summary(table, "model", cell_text(design_name(findings->subject->core)));
    table_summary(table, "instructions",
                  cell_nonzero(cost_of(&profile->total, METRIC_INSTRUCTIONS)));
    table_summary(table, "conditional_branches", cell_count(findings->conditionals));
    table_summary(table, "mispredicts", cell_count(findings->mispredicts));
    table_summary(table, "mpki",
                  cell_number(1000 * mispredicts / profile->total.of[METRIC_INSTRUCTIONS]));
    table_summary(table, "time_share", cell_time_share(findings, lost));
    table_summary(table, "miss_ns", cell_number(miss_nanoseconds(findings->subject)));
    table_summary(table, "memorised_branches", cell_count(count_memorised(findings, &hottest)));
    summarise_model(profile, table);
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
            locator_has_unread_lines(subject->locator,
                                     subject_site(subject, finding->site)->module) ||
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
    remark_on_model(&findings->profile, table);
    if (!bough_reader_summary(findings->subject->reader)->complete)
        table_remark(table, "The trace is incomplete; 'bough info' says why.");
    const struct finding *hottest = NULL;
    if (count_memorised(findings, &hottest) && hottest) {
        char *line = describe_line(findings->subject->locator, hottest->site);
        table_remark(table,
                     "Warning: the input repeats. The branch at %s goes through the same %s "
                     "outcomes again and again, and the predictor has memorised them. On fresh "
                     "input it would be slower.",
                     base_name(line), with_commas(hottest->verdict->pattern.period).text);
        free(line);
    }
    remark_on_symbols(findings, shown, table);
}

static char *describe_caller(const struct findings *findings, struct sources *sources,
                             struct caller_share caller)
{
    struct locator *locator = findings->subject->locator;
    const struct bough_frame *frame = own_frame(locator_position(locator, caller.call).frame);
    double share = 100 * caller.part / caller.whole;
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
    struct caller_share caller = callers_worst(&findings->evidence.callers, site);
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
    {"error", 0, ""},
    {"time", 0, NULL},
    {"missed", 0, NULL},
    {"cause", 0, NULL},
    {"bias over time", 0, NULL},
    {"where", 0, NULL},
    {"function", COLUMN_ELASTIC, NULL},
    {"source", COLUMN_BELOW, NULL},
    {"context", COLUMN_BELOW, NULL},
    {"advice", COLUMN_BELOW, NULL},
};

/* Up to its first aside. */
static size_t gist_length(const char *remedy)
{
    size_t length = 0;
    while (remedy[length] && !(strchr(":,", remedy[length]) && remedy[length + 1] == ' ') &&
           strncmp(remedy + length, " (", 2) != 0)
        length++;
    return length;
}

/* A remedy is spelled out once. */
static char *advise_briefly(struct findings *findings, const struct finding *finding,
                            struct interner *remedies)
{
    if (!needs_remedy(findings, finding))
        return advise(findings, finding);
    char *remedy = describe_remedy(findings, finding),
         *saving = describe_saving(findings, finding, remedy);
    bool is_new;
    intern(remedies, remedy, strlen(remedy), &is_new);
    char *text =
        is_new ? format_string("%s; %s", remedy, saving)
               : format_string("%.*s, as above; %s", (int)gist_length(remedy), remedy, saving);
    free(remedy);
    free(saving);
    return text;
}

static void add_finding(struct findings *findings, const struct finding *finding,
                        struct sources *sources, struct interner *remedies, struct table *table)
{
    struct site_cells site = site_cells_of(findings->subject->locator, finding->site);
    char *source =
        site.line ? sources_quote(sources, site.file, site.line, finding->site) : copy_string("");
    char *context = describe_context(findings, sources, finding->site);
    /* Where the user's own line follows, nobody misses a library's. */
    if (*context && site.line && is_library_source(site.file) &&
        sources_get(sources, site.file, finding->site)->problem)
        *source = '\0';
    char *why = describe_cause(findings, finding),
         *advice = advise_briefly(findings, finding, remedies);
    char *words = format_string("→ %s %s", why, advice);
    struct sparkline sparkline = timeline_sparkline(&finding->verdict->timeline);
    char *function = short_name(locator_function(findings->subject->locator, finding->site).name);
    char error[32];
    snprintf(error, sizeof error, "±%.0f%%",
             ceil(100 * finding->error / (double)MAX(finding->mispredicts, 1)));
    table_row(table, (struct cell[]){
                         cell_count(finding->mispredicts),
                         cell_text(findings->profile.windows ? error : NULL),
                         cell_time_share(findings, finding->is_needless_select ? finding->saving
                                                                               : finding->cycles),
                         cell_share(finding->mispredicts, finding->executed),
                         cell_text(cause_name(finding->verdict->cause)), cell_text(sparkline.text),
                         cell_text(site.where), cell_text(function), cell_text(source),
                         cell_text(context), cell_text(words)});
    site_cells_free(&site);
    free(source);
    free(context);
    free(why);
    free(advice);
    free(words);
    free(function);
}

/* Other tools rank these high, so their absence from the list needs a word. */
static void remark_on_free_branches(const struct findings *findings, size_t shown,
                                    struct table *table)
{
    enum { MOST_NAMED = 6 };
    char *list = NULL;
    for (size_t i = shown, named = 0; i < findings->list.count && named < MOST_NAMED; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (!is_hot_and_learnt(findings, finding) || !predicts_well(findings, finding) ||
            finding->verdict->cause == CAUSE_UNSAMPLED)
            continue;
        char *line = describe_line(findings->subject->locator, finding->site);
        char *leader =
            describe_line(findings->subject->locator, finding->verdict->leaders.sites[0]);
        char *longer = format_string("%s%s%s (%s%s%s)", list ? list : "", list ? ", " : "",
                                     base_name(line), cause_name(finding->verdict->cause),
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

static void tabulate_for_people(struct findings *findings, const aside_states *asides, bool brief,
                                struct table *table)
{
    size_t count = findings->list.count, shown = table->limit ? MIN(table->limit, count) : count;
    while (brief && shown > 1 && is_negligible(findings, &findings->list.items[shown - 1]))
        table->limit = --shown;
    struct sources sources = {.subject = findings->subject};
    struct interner remedies = {0};
    tabulate_verdict(findings, table);
    table_columns(table, people_columns, COUNT_OF(people_columns));
    for (size_t i = 0; i < count; i++)
        if (!table_omits_row(table))
            add_finding(findings, &findings->list.items[i], &sources, &remedies, table);
    table_end_group(table);
    asides_remark(asides, findings, table);
    remark_on_free_branches(findings, shown, table);
    remark_on_findings(findings, shown, table);
    interner_free(&remedies);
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
    {"mispredicts_error", 0, NULL},
    {"saving_cycles", 0, NULL},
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

static char *describe_own_line(struct locator *locator, uint32_t site)
{
    const struct bough_frame *frame =
        site == NO_SITE ? NULL : own_frame(locator_position(locator, site).frame);
    return frame && frame->line ? format_string("%s:%u", frame->file, frame->line)
                                : describe_line(locator, site);
}

static void add_copy(struct findings *findings, const struct copy_row *row, struct table *table)
{
    struct locator *locator = findings->subject->locator;
    const struct finding *finding = row->finding;
    struct bough_counts counts = findings->judge.counts[row->site];
    double cycles =
        row->mispredicts ? site_costs(&findings->profile, row->site).of[METRIC_MISPREDICTION] : 0;
    double saving =
        finding->saving * (finding->is_needless_select
                               ? (double)counts.executed / (double)finding->executed
                               : (double)row->mispredicts / (double)MAX(finding->mispredicts, 1));
    struct site_cells site = site_cells_of(locator, row->site);
    const struct verdict *verdict = finding->verdict;
    char *leader =
        describe_line(locator, verdict->cause == CAUSE_CORRELATED ? verdict->leaders.sites[0]
                                                                  : verdict->callers.calls[0]);
    char *caller =
        describe_own_line(locator, callers_worst(&findings->evidence.callers, row->site).call);
    char *why = describe_cause(findings, finding), *advice = advise(findings, finding);
    table_row(table,
              (struct cell[]){SITE_CELLS(site), cell_count(counts.executed),
                              cell_count(row->mispredicts),
                              cell_text(cause_name(finding->verdict->cause)), cell_text(leader),
                              cell_text(advice), cell_text(why), cell_count(counts.taken),
                              cell_text(site_kind_name(subject_site(findings->subject, row->site))),
                              cell_time_share(findings, cycles), cell_count(finding->copies),
                              cell_text(caller), PLACE_CELLS(site),
                              cell_count((uint64_t)ceil(findings->profile.misses[row->site].error)),
                              cell_count((uint64_t)llround(saving))});
    site_cells_free(&site);
    free(leader);
    free(caller);
    free(why);
    free(advice);
}

static void tabulate_for_programs(struct findings *findings, struct table *table)
{
    const struct copy *copies = findings->judge.copies.sites;
    struct copy_row *rows = allocate(findings->profile.site_count, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        for (uint32_t id = copies[finding->site].original; id != NO_SITE; id = copies[id].next)
            if (subject_selects(findings->subject, id))
                rows[count++] = (struct copy_row){id, site_misses(&findings->profile, id), finding};
    }
    qsort(rows, count, sizeof *rows, by_own_cost);
    summarise_findings(findings, table);
    table_columns(table, program_columns, COUNT_OF(program_columns));
    for (size_t i = 0; i < count; i++)
        add_copy(findings, &rows[i], table);
    free(rows);
}

void tabulate_report(struct findings *findings, const aside_states *asides, bool brief,
                     struct table *table)
{
    if (table->for_people)
        tabulate_for_people(findings, asides, brief, table);
    else
        tabulate_for_programs(findings, table);
}
