#include "cli/report_view.h"

#include "cli/output_stream.h"
#include "report/page/report_page.h"
#include "report/report.h"

static uint64_t top_of(const struct arguments *arguments)
{
    return arguments->top_given ? arguments->render.top : REPORT_TOP;
}

/* What shares the pass with the findings. */
struct riders {
    bool has_page, has_prose;
    struct phase_data phases;
    aside_states asides;
};

static bool join(void *context, struct pass *pass, struct bough_error *error)
{
    struct riders *riders = context;
    (void)error;
    if (riders->has_page)
        phase_data_join(&riders->phases, pass);
    if (riders->has_prose)
        asides_join(&riders->asides, pass);
    return true;
}

static bool print_table(struct findings *findings, const struct riders *riders,
                        const struct arguments *arguments, FILE *out, struct bough_error *error)
{
    struct render_options render = arguments->render;
    render.top = top_of(arguments);
    struct table *table = render_open(out, &render);
    tabulate_report(findings, &riders->asides, !arguments->top_given, table);
    return render_close(table, error);
}

/* `page` is NULL if none is wanted. */
static bool analyse(struct subject *subject, const struct arguments *arguments, struct output *page,
                    FILE *out, struct bough_error *error)
{
    enum table_format format = arguments->render.format;
    struct riders riders = {.has_page = page,
                            .has_prose = format != FORMAT_CSV && format != FORMAT_JSON};
    struct findings_options options = {
        .wanted = riders.has_prose ? top_of(arguments) : 0,
        .profile = {.exact = arguments->exact, .join = join, .context = &riders}};
    if (page)
        request_for_page(subject, &options);
    struct findings findings;
    bool done = gather_findings(&findings, subject, &options, error) &&
                (!page || write_report_page(page, &findings, &riders.phases, error)) &&
                (!out || print_table(&findings, &riders, arguments, out, error));
    if (done)
        warn_if_nothing_selected(subject);
    phase_data_free(&riders.phases);
    asides_free(&riders.asides);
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
