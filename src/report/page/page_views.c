#include "report/page/page_views.h"

#include "analysis/memory/memory_phases.h"
#include "analysis/paths/path_views.h"
#include "analysis/paths/path_words.h"
#include "analysis/paths/walker.h"
#include "analysis/phases/program/program_views.h"
#include "report/page/svg.h"

enum { GRANULARITY = 1000, MEMORY_ROWS = 100 };
enum {
    BUSIEST_DRAWN = 6,
    MOST_DRAWN = 10,
    DRAWN_BLOCKS = 40,
    LISTED_PATHS = 8,
    LONGEST_PATH = 200
};

static json_t *unless_failed(bool done, json_t *view, const struct bough_error *error)
{
    if (done)
        return view;
    json_decref(view);
    return json_pack("{s:o}", "problem", json_printable(error->message));
}

json_t *describe_program_phases(struct program_phases *phases)
{
    struct bough_error error = {
        "the run is too long or has too many threads to cut into intervals"};
    if (!activity_leave(&phases->activity, &error))
        return unless_failed(false, NULL, &error);
    cluster_program_phases(phases, 0);
    struct table *intervals = collector_open(), *clusters = collector_open();
    tabulate_program_phases(phases, intervals);
    tabulate_phase_clusters(phases, clusters);
    return json_pack("{s:o, s:o}", "intervals", collector_close(intervals), "phases",
                     collector_close(clusters));
}

json_t *describe_memory_phases(struct subject *subject)
{
    struct bough_error error;
    struct table *table = collector_open();
    table->limit = MEMORY_ROWS;
    bool done = tabulate_memory_phases(subject, &(struct granularities){{GRANULARITY}, 1},
                                       MEMORY_BY_SITE, table, &error);
    return unless_failed(done, collector_close(table), &error);
}

static json_t *describe_function(const struct program *program, const struct function_flow *entry)
{
    const struct function *function = entry->function;
    json_t *paths = json_array();
    uint32_t *ranking = rank_paths(function);
    for (size_t rank = 0; rank < function->profile.paths.count; rank++) {
        uint32_t id = ranking[rank];
        if (rank >= LISTED_PATHS && id != entry->greedy)
            continue;
        struct trail path = path_trail(&function->profile, id);
        struct flow_bounds bounds = flow_bounds(&entry->flow, path);
        char *lines = path_description(program, function, path);
        json_array_append_new(
            paths, json_pack("{s:I, s:I, s:I, s:b, s:o}", "count",
                             (json_int_t)path_count(entry, id), "definite",
                             (json_int_t)bounds.definite, "potential", (json_int_t)bounds.potential,
                             "greedy", id == entry->greedy, "lines", json_printable(lines)));
        free(lines);
    }
    free(ranking);
    bool is_drawable = path_trail(&function->profile, entry->hottest).length <= LONGEST_PATH &&
                       path_trail(&function->profile, entry->greedy).length <= LONGEST_PATH;
    char *picture = is_drawable ? draw_svg(program, entry, DRAWN_BLOCKS) : NULL;
    struct site_cells site = function_cells(program, function);
    json_t *object =
        json_pack("{s:o, s:s, s:s?, s:o}", "name", json_printable(site.short_function), "verdict",
                  edge_verdict_name(entry->verdict), "picture", picture, "paths", paths);
    site_cells_free(&site);
    free(picture);
    return object;
}

/* The busiest functions, and the next few in which an edge profile misleads. */
json_t *describe_paths(struct subject *subject)
{
    struct bough_error error;
    struct program program;
    json_t *view = NULL;
    bool done =
        program_build(&program, subject, false, &error) &&
        profile_paths(&program, &(struct walk_options){.max_paths = DEFAULT_MAX_PATHS}, &error);
    if (done) {
        struct flows flows = judge_flows(&program);
        struct table *overview = collector_open();
        summarise_flows(&flows, overview);
        json_t *functions = json_array();
        for (size_t i = 0; i < flows.list.count && json_array_size(functions) < MOST_DRAWN; i++)
            if (i < BUSIEST_DRAWN || flows.list.items[i].verdict == EDGES_MISLEAD)
                json_array_append_new(functions, describe_function(&program, &flows.list.items[i]));
        view =
            json_pack("{s:o, s:o}", "overview", collector_close(overview), "functions", functions);
        flows_free(&flows);
    }
    program_free(&program);
    return unless_failed(done, view, &error);
}
