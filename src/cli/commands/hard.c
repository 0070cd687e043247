#include "cli/view.h"
#include "report/hard_branches.h"

static const struct arguments *asked;

static bool choose_best_predictors(struct subject *subject, struct bough_error *error)
{
    unsigned needed = BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    bool has_targets = (bough_reader_summary(subject->reader)->facts & needed) == needed;
    char *spec =
        format_string("core:cpu=%s,directions=[tage-sc-l:kb=192]%s",
                      asked->cpu ? asked->cpu : "default", has_targets ? ",indirect=[ittage]" : "");
    design_free(subject->core);
    subject->core = design_parse(spec, error);
    free(spec);
    return subject->core != NULL;
}

static bool tabulate(struct subject *subject, struct table *table, struct bough_error *error)
{
    if (!asked->predictor && !choose_best_predictors(subject, error))
        return false;
    struct findings findings;
    struct findings_options options = {.profile.exact = asked->exact};
    bool done = gather_findings(&findings, subject, &options, error);
    if (done)
        tabulate_hard_branches(&findings, table);
    findings_free(&findings);
    return done;
}

static int run(const struct arguments *arguments)
{
    asked = arguments;
    return view_trace(arguments, tabulate);
}

const struct command command_hard = {
    .name = "hard",
    .summary = "List the branches that the best predictors still miss",
    .operands = "[TRACE]",
    .help = "Runs the 192 KB TAGE-SC-L and ITTAGE, or the predictor that -p names. Lists each "
            "branch that is still missed once in 100 times or more often, and has a thousandth of "
            "all misses, with its cause.\v"
            "Examples:\n"
            "  bough hard\n"
            "  bough hard -p mine.c --exact --format csv run.sbbt.zst",
    .traits = VIEWS_TRACE | MODELS_CORE | SAMPLES_RUN,
    .run = run,
};
