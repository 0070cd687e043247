#include "report/page/report_page.h"

#include "report/page/path_data.h"
#include "report/report.h"
#include "report/verdict.h"

/* The costliest findings, which get a cause. */
enum { JUDGED_FINDINGS = 300 };

void request_for_page(const struct subject *subject, struct findings_options *options)
{
    unsigned facts = bough_reader_summary(subject->reader)->facts;
    options->wanted = options->wanted ? MAX(options->wanted, JUDGED_FINDINGS) : 0;
    options->profile.needs_every_event = true;
    if (facts & BOUGH_UNCONDITIONALS)
        options->profile.parts = PROFILE_CONTEXTS | (facts & BOUGH_TARGETS ? PROFILE_CODE : 0);
}

bool write_report_page(struct output *page, struct findings *findings, struct phase_data *phases,
                       struct bough_error *error)
{
    struct table *verdict = collector_open(), *notes = collector_open();
    summarise_findings(findings, verdict);
    remark_on_time(findings, verdict);
    remark_on_findings(findings, REPORT_TOP, notes);
    json_t *json = json_pack("{s:o, s:o, s:o}", "verdict", collector_close(verdict), "notes",
                             collector_close(notes), "filter", describe_filter(findings->subject));
    struct profile_data data = profile_data_begin(&findings->profile);
    uint32_t *numbers = number_branches(findings);
    add_branches(findings, numbers, &data, json);
    add_phases(phases, numbers, json);
    json_object_set_new(json, "paths", describe_paths(findings->subject));
    profile_data_finish(&data, true, json);
    free(numbers);
    return page_write(page, "report", json, error);
}
