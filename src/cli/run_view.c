#include "cli/run_view.h"

#include "analysis/phases.h"
#include "cli/view.h"

bool print_run_view(const struct arguments *arguments, const char *trace_path,
                    const char *html_path, FILE *out, struct bough_error *error)
{
    if (html_path)
        return fail(error, "%s: this build writes no page", html_path);
    struct subject subject;
    if (!open_subject(&subject, arguments, trace_path, error))
        return false;
    struct table *table = render_open(out, &arguments->render);
    bool done = tabulate_phases(&subject, &(struct granularities){{1000}, 1}, PHASES_BY_BRANCH,
                                table, error);
    if (done)
        done = render_close(table, error);
    else
        render_abandon(table);
    subject_close(&subject);
    return done;
}
