#include "cli/flow_view.h"

#include "analysis/paths/walker.h"
#include "base/text.h"
#include "cli/messages.h"

static size_t max_paths = DEFAULT_MAX_PATHS;

void take_max_paths(const char *value)
{
    max_paths = parse_count("--max-paths", value, 1, UINT32_MAX / EDGES_PER_PATH);
}

bool open_profiled(struct profiled_trace *trace, const struct arguments *arguments,
                   const char *path, struct policies *policies, struct bough_error *error)
{
    *trace = (struct profiled_trace){0};
    struct program *program = &trace->program;
    if (!open_subject(&trace->subject, arguments, path, error) ||
        !program_build(program, &trace->subject, false, error) ||
        !(policies ? profile_with_policies(program, policies, max_paths, error)
                   : profile_paths(program, &(struct walk_options){.max_paths = max_paths}, error)))
        return false;
    trace->flows = judge_flows(program);
    if (trace->flows.unlisted > 0)
        print_message(
            "%s: %s runs of paths are left out, since the list is full; raise --max-paths", path,
            with_commas(trace->flows.unlisted).text);
    return true;
}

void close_profiled(struct profiled_trace *trace)
{
    flows_free(&trace->flows);
    program_free(&trace->program);
    subject_close(&trace->subject);
}
