#include "cli/report_view.h"

#include "cli/output_stream.h"
#include "report/page/report_page.h"
#include "report/report.h"

static uint64_t top_of(const struct arguments *arguments)
{
    return arguments->top_given ? arguments->render.top : REPORT_TOP;
}

static bool print_table(const struct findings *findings, const struct arguments *arguments,
                        FILE *out, struct bough_error *error)
{
    struct render_options render = arguments->render;
    render.top = top_of(arguments);
    struct table *table = render_open(out, &render);
    tabulate_report(findings, !arguments->top_given, table);
    return render_close(table, error);
}

/* `page` is NULL if none is wanted. */
static bool analyse(struct subject *subject, struct miss_model *model,
                    const struct arguments *arguments, const struct report_request *request,
                    struct output *page, FILE *out, struct bough_error *error)
{
    struct sampler sampler;
    sampler_init(&sampler, &default_granularities);
    struct phase_lengths lengths = {0};
    phase_lengths_listen(&lengths, &sampler);
    struct findings_options options = {
        request->exact, request->miss_nanoseconds,
        arguments->render.format == FORMAT_TEXT ? top_of(arguments) : 0, page ? &sampler : NULL};
    if (page && options.wanted)
        options.wanted = MAX(options.wanted, PAGE_FINDINGS);
    struct findings findings;
    bool done = gather_findings(&findings, subject, model, &options, error) &&
                (!page || write_report_page(page, &findings, &sampler, &lengths, error)) &&
                (!out || print_table(&findings, arguments, out, error));
    if (done)
        warn_if_nothing_selected(subject);
    findings_free(&findings);
    sampler_free(&sampler);
    phase_lengths_free(&lengths);
    return done;
}

bool print_report(const struct arguments *arguments, const struct report_request *request,
                  FILE *out, struct bough_error *error)
{
    struct miss_model *model = miss_model_open(request->predictor, error);
    if (!model)
        return false;
    struct subject subject;
    struct output page = {.fd = -1};
    bool done =
        open_subject(&subject, arguments, request->trace_path, error) &&
        (!request->html_path || page_open(&page, request->html_path, error)) &&
        analyse(&subject, model, arguments, request, request->html_path ? &page : NULL, out, error);
    output_close(&page);
    subject_close(&subject);
    model->close(model);
    return done;
}
