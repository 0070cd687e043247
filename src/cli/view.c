#include "cli/view.h"

#include "analysis/census.h"
#include "analysis/phases/program/windows.h"
#include "cli/messages.h"

bool open_subject(struct subject *subject, const struct arguments *arguments, const char *path,
                  struct bough_error *error)
{
    *subject = (struct subject){0};
    struct design *core = design_parse_core(arguments->predictor, arguments->cpu, error);
    struct bough_reader *reader = core ? open_trace(arguments, path, error) : NULL;
    if (!reader) {
        design_free(core);
        return false;
    }
    subject_init(subject, path, reader, &arguments->filter);
    subject->core = core;
    subject->progress = progress_show;
    if (choose_spans(subject, error) && check_cut(subject, error))
        return true;
    subject_close(subject);
    return false;
}

bool check_metric(const struct subject *subject, enum metric metric, struct bough_error *error)
{
    return metric < METRIC_L1D_MISSES || metric == METRIC_COUNT || subject_has_caches(subject) ||
           fail(error, "%s: has no %s; record it with --cache", subject->name, metric_name(metric));
}

void warn_if_nothing_selected(struct subject *subject)
{
    char *complaint = filter_complaint(&subject->filter, subject->locator);
    if (complaint)
        print_message("%s: %s", subject->name, complaint);
    free(complaint);
}

int view_trace(const struct arguments *arguments,
               bool (*tabulate)(struct subject *subject, struct table *table,
                                struct bough_error *error))
{
    struct bough_error error;
    struct subject subject;
    if (!open_subject(&subject, arguments, trace_operand(arguments), &error))
        return print_error(&error);
    struct table *table = render_open(stdout, &arguments->render);
    int status = finish_table(table, tabulate(&subject, table, &error), &error);
    if (status == EXIT_SUCCESS)
        warn_if_nothing_selected(&subject);
    subject_close(&subject);
    return status;
}
