#include "cli/report_view.h"

#include "cli/output_stream.h"
#include "report/page/report_page.h"
#include "report/report.h"

static uint64_t top_of(const struct arguments *arguments)
{
    return arguments->top_given ? arguments->render.top : REPORT_TOP;
}

static bool print_table(struct findings *findings, const struct arguments *arguments, FILE *out,
                        struct bough_error *error)
{
    struct render_options render = arguments->render;
    render.top = top_of(arguments);
    struct table *table = render_open(out, &render);
    tabulate_report(findings, !arguments->top_given, table);
    return render_close(table, error);
}

/* `page` is NULL if none is wanted. */
static bool analyse(struct subject *subject, const struct arguments *arguments, struct output *page,
                    FILE *out, struct bough_error *error)
{
    enum table_format format = arguments->render.format;
    struct findings_options options = {
        format == FORMAT_CSV || format == FORMAT_JSON ? 0 : top_of(arguments),
        {.exact = arguments->exact}};
    struct page_facts facts = {0};
    if (page)
        page_facts_request(&facts, &options);
    struct findings findings;
    bool done = gather_findings(&findings, subject, &options, error) &&
                (!page || write_report_page(page, &findings, &facts, error)) &&
                (!out || print_table(&findings, arguments, out, error));
    if (done)
        warn_if_nothing_selected(subject);
    page_facts_free(&facts);
    findings_free(&findings);
    return done;
}

bool print_report(const struct arguments *arguments, const struct report_request *request,
                  FILE *out, struct bough_error *error)
{
    struct subject subject;
    struct output page = {.fd = -1};
    bool done = open_subject(&subject, arguments, request->trace_path, error);
    subject.miss_nanoseconds = request->miss_nanoseconds;
    done = done && (!request->html_path || page_open(&page, request->html_path, error)) &&
           analyse(&subject, arguments, request->html_path ? &page : NULL, out, error);
    output_close(&page);
    subject_close(&subject);
    return done;
}
