#include "report/page/path_data.h"

#include "analysis/paths/path_views.h"
#include "analysis/paths/path_words.h"
#include "analysis/paths/walker.h"
#include "report/page/collector.h"
#include "report/page/svg.h"

enum {
    LONGEST_WHOLE_RUN = 4000000, /* In conditional branches. */
    STRETCHES = 24,
    MOST_LISTED = 200,
    MOST_DRAWN = 8,
    DRAWN_BLOCKS = 40,
    LISTED_PATHS = 6,
    LONGEST_PATH = 200,
    LONGEST_DESCRIPTION = 400,
};

static json_t *tabulate_paths(const struct program *program, const struct function_flow *entry)
{
    const struct function *function = entry->function;
    struct table *table = collector_of("count share greedy lines");
    uint32_t *ranking = rank_paths(function);
    for (size_t rank = 0; rank < function->profile.paths.count; rank++) {
        uint32_t id = ranking[rank];
        if (rank >= LISTED_PATHS && id != entry->greedy)
            continue;
        char *lines = path_description(program, function, path_trail(&function->profile, id)),
             *clipped = clip_text(lines, LONGEST_DESCRIPTION);
        table_row(table, (struct cell[]){cell_count(path_count(entry, id)),
                                         cell_share(path_count(entry, id), entry->flow.total),
                                         cell_flag(id == entry->greedy), cell_text(clipped)});
        free(lines);
        free(clipped);
    }
    free(ranking);
    return collector_close(table);
}

static bool is_drawable(const struct function_flow *entry)
{
    const struct path_profile *profile = &entry->function->profile;
    return entry->function->cfg.blocks.count > 1 &&
           path_trail(profile, entry->hottest).length <= LONGEST_PATH &&
           path_trail(profile, entry->greedy).length <= LONGEST_PATH;
}

static json_t *describe_functions(const struct flows *flows)
{
    const struct program *program = flows->program;
    size_t count = MIN(flows->list.count, MOST_LISTED), drawn = 0;
    const struct function_flow *drawable[MOST_DRAWN];
    for (size_t i = 0; i < count && drawn < MOST_DRAWN; i++)
        if (is_drawable(&flows->list.items[i]))
            drawable[drawn++] = &flows->list.items[i];
    char *pictures[MOST_DRAWN] = {0};
    draw_svgs(program, drawable, drawn, DRAWN_BLOCKS, pictures);
    json_t *functions = json_array();
    for (size_t i = 0, next = 0; i < count; i++) {
        const struct function_flow *entry = &flows->list.items[i];
        bool was_drawn = next < drawn && drawable[next] == entry;
        char *picture = was_drawn ? pictures[next++] : NULL;
        uint32_t id =
            function_of_site(&program->subject->functions, function_site(program, entry->function));
        json_array_append_new(functions,
                              json_pack("{s:I, s:s, s:b, s:s?, s:o}", "function", (json_int_t)id,
                                        "verdict", edge_verdict_name(entry->verdict),
                                        "lacks_graphviz", was_drawn && !picture, "picture", picture,
                                        "paths", tabulate_paths(program, entry)));
        free(picture);
    }
    return functions;
}

static json_t *profile_and_describe(struct subject *subject, double share)
{
    struct bough_error error;
    struct program program;
    json_t *view;
    if (program_build(&program, subject, false, &error) &&
        profile_paths(&program, &(struct walk_options){.max_paths = DEFAULT_MAX_PATHS}, &error)) {
        struct flows flows = judge_flows(&program);
        view = json_pack("{s:f, s:o}", "share", share, "functions", describe_functions(&flows));
        flows_free(&flows);
    } else {
        view = json_printable(error.message);
    }
    program_free(&program);
    return view;
}

/* Evenly spread chunks of the selected streams. Returns the conditional branches in them. */
static uint64_t choose_stretches(const struct subject *subject, span_list *spans)
{
    chunk_list chunks = list_chunks(subject);
    uint64_t conditionals = 0;
    for (size_t i = 0, count = MIN(chunks.count, STRETCHES); i < count; i++) {
        const struct bough_chunk *chunk = bough_reader_chunk(
            subject->reader, chunks.items[(2 * i + 1) * chunks.count / (2 * count)]);
        *array_push(spans) = (struct stream_span){chunk->thread, chunk->instructions_before,
                                                  chunk->instructions_before + chunk->instructions};
        conditionals += chunk->conditionals;
    }
    span_list_merge(spans);
    free(chunks.items);
    return conditionals;
}

json_t *describe_paths(struct subject *subject)
{
    if (bough_reader_summary(subject->reader)->conditionals <= LONGEST_WHOLE_RUN)
        return profile_and_describe(subject, 1);
    span_list spans = {0};
    double share =
        (double)choose_stretches(subject, &spans) / (double)subject_conditionals(subject);
    json_t *view;
    if (subject_is_cut(subject) || spans.count == 0 || !subject_instructions(subject)) {
        view = json_string("The run is too long for its paths to be here; use 'bough paths'.");
    } else {
        subject->has_spans = true;
        subject->spans = spans;
        view = profile_and_describe(subject, share);
        subject->has_spans = false;
        subject->spans = (span_list){0};
    }
    free(spans.items);
    return view;
}
