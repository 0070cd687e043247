/* The types of this data are written down in page/types.d.ts. */
#include "report/page/report_page.h"

#include "analysis/phases/phases.h"
#include "base/text.h"
#include "report/advice.h"
#include "report/page/page_views.h"
#include "report/report.h"
#include "symbols/site_cells.h"

#include <math.h>
#include <string.h>

/* These keep a page small enough to mail. */
enum { CONTEXT_LINES = 8, LONGEST_LINE = 240, LONGEST_NAME = 300, SOURCE_BUDGET = 1500000 };

struct builder {
    struct findings *findings;
    struct sources sources;
    json_t *files; /* By path: {"problem": text, "lines": {number: text}}. */
    size_t source_bytes;
};

static json_t *json_clipped(const char *bytes, size_t width)
{
    size_t size = text_fit(bytes, width);
    char *clipped = format_string("%.*s%s", (int)size, bytes, bytes[size] ? "…" : "");
    for (char *tab = clipped; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    json_t *string = json_printable(clipped);
    free(clipped);
    return string;
}

static json_t *json_source_line(const char *line)
{
    size_t tabs = strspn(line, "\t");
    char *indented = format_string("%*s%s", (int)MIN(tabs, LONGEST_LINE) * 4, "", line + tabs);
    json_t *string = json_clipped(indented, LONGEST_LINE);
    free(indented);
    return string;
}

static void add_source(struct builder *builder, const struct site_cells *site, uint32_t id)
{
    const struct source_file *source = sources_get(&builder->sources, site->file, id);
    char *path = text_printable(site->file);
    if (!json_object_get(builder->files, path))
        json_object_set_new(builder->files, path,
                            json_pack("{s:s?, s:{}}", "problem", source->problem, "lines"));
    json_t *lines = json_object_get(json_object_get(builder->files, path), "lines");
    free(path);
    size_t last = MIN((size_t)site->line + CONTEXT_LINES, source->lines.count);
    for (size_t line = site->line > CONTEXT_LINES ? site->line - CONTEXT_LINES : 1;
         line <= last && builder->source_bytes < SOURCE_BUDGET; line++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", line);
        if (json_object_get(lines, number))
            continue;
        json_t *text = json_source_line(source->lines.items[line - 1]);
        builder->source_bytes += json_string_length(text) + sizeof number;
        json_object_set_new(lines, number, text);
    }
}

static void add_timeline(json_t *object, const struct timeline *timeline)
{
    json_t *taken = json_array(), *missed = json_array();
    for (size_t i = 0; i < timeline->points.count; i++) {
        json_array_append_new(taken, json_integer(lroundf(1000 * timeline->points.items[i].taken)));
        json_array_append_new(missed,
                              json_integer(lroundf(1000 * timeline->points.items[i].missed)));
    }
    json_object_set_new(object, "takenPerMille", taken);
    json_object_set_new(object, "missedPerMille", missed);
    json_object_set_new(object, "sparkline", json_string(timeline_sparkline(timeline).text));
}

/* Frees the text. */
static void add_words(json_t *object, const char *key, char *text)
{
    json_object_set_new(object, key, json_printable(text));
    free(text);
}

static json_t *describe_finding(struct builder *builder, const struct finding *finding)
{
    struct findings *findings = builder->findings;
    struct site_cells site = site_cells_of(findings->subject->locator, finding->site);
    json_t *object = json_pack(
        "{s:o, s:o, s:o, s:o, s:I, s:I, s:I, s:I, s:s}", "where", json_printable(site.where),
        "module", json_printable(site.module), "function",
        json_clipped(site.short_function, LONGEST_NAME), "file", json_printable(site.file), "line",
        (json_int_t)site.line, "executed", (json_int_t)finding->executed, "mispredicts",
        (json_int_t)finding->mispredicts, "timedExecutions", (json_int_t)finding->verdict.executed,
        "cause", cause_name(finding->verdict.cause));
    add_words(object, "evidence", describe_cause(findings, finding));
    add_words(object, "advice", advise(findings, finding));
    add_words(object, "context", describe_context(findings, &builder->sources, finding->site));
    add_timeline(object, &finding->verdict.timeline);
    if (site.line)
        add_source(builder, &site, finding->site);
    site_cells_free(&site);
    return object;
}

static bool join(void *context, struct pass *pass, struct bough_error *error)
{
    enum { GRANULARITY = 1000 };
    struct page_facts *facts = context;
    sampler_init(&facts->sampler, &default_granularities);
    phase_lengths_listen(&facts->lengths, &facts->sampler);
    pass_add(pass, sampler_consumer(&facts->sampler));
    facts->phases.subject = pass->subject;
    /* The page does without the program's phases if they cannot be had. */
    (void)error;
    if (!activity_join(&facts->phases.activity, pass, 0, GRANULARITY, &(struct bough_error){0}))
        activity_leave(&facts->phases.activity, &(struct bough_error){0});
    return true;
}

void page_facts_request(struct page_facts *facts, struct findings_options *options)
{
    options->wanted = options->wanted ? MAX(options->wanted, PAGE_FINDINGS) : 0;
    options->profile.join = join;
    options->profile.context = facts;
    options->profile.needs_every_event = true;
}

void page_facts_free(struct page_facts *facts)
{
    sampler_free(&facts->sampler);
    phase_lengths_free(&facts->lengths);
    program_phases_free(&facts->phases);
}

bool write_report_page(struct output *page, struct findings *findings, struct page_facts *facts,
                       struct bough_error *error)
{
    const struct sampler *sampler = &facts->sampler;
    struct table *overview = collector_open(), *cdf = collector_open();
    summarise_findings(findings, overview);
    table_summary(overview, "branches", cell_count(findings->list.count));
    remark_on_findings(findings, REPORT_TOP, overview);
    struct subject *subject = findings->subject;
    struct table *summary = collector_open(), *by_length = collector_open();
    tabulate_phase_cdf(subject, sampler, cdf);
    tabulate_phase_summary(subject, sampler, summary);
    tabulate_phase_lengths(&facts->lengths, subject, sampler, by_length);

    struct builder builder = {
        findings, {.subject = subject, .only_vouched = true}, json_object(), 0};
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(findings->list.count, PAGE_FINDINGS); i++)
        json_array_append_new(list, describe_finding(&builder, &findings->list.items[i]));
    sources_free(&builder.sources);
    json_t *data = json_pack("{s:o, s:o, s:o, s:o}", "overview", collector_close(overview), "cdf",
                             collector_close(cdf), "findings", list, "files", builder.files);
    json_object_set_new(data, "phaseSummary", collector_close(summary));
    json_object_set_new(data, "lengths", collector_close(by_length));
    json_object_set_new(data, "program", describe_program_phases(&facts->phases));
    json_object_set_new(data, "paths", describe_paths(subject));
    json_object_set_new(data, "memory", describe_memory_phases(subject));
    return page_write(page, PAGE_REPORT, data, error);
}
