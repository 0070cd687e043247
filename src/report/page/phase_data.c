#include "report/page/phase_data.h"

#include "analysis/memory/memory_phases.h"
#include "analysis/phases/phases.h"
#include "analysis/phases/program/program_views.h"
#include "trace/memory_reader.h"

enum { GRANULARITY = 1000, MEMORY_ROWS = 200 };

void phase_data_join(struct phase_data *data, struct pass *pass)
{
    sampler_init(&data->sampler, &default_granularities);
    phase_lengths_listen(&data->lengths, &data->sampler);
    pass_add(pass, sampler_consumer(&data->sampler));
    data->phases.subject = pass->subject;
    if (!activity_join(&data->phases.activity, pass, 0, GRANULARITY, &data->problem))
        activity_leave(&data->phases.activity, &data->problem);
    data->phases.activity.ranks_by_id = true;
}

void phase_data_free(struct phase_data *data)
{
    sampler_free(&data->sampler);
    phase_lengths_free(&data->lengths);
    program_phases_free(&data->phases);
}

/* Each interval's busiest functions, and the branches that it was seen to miss most. */
static json_t *tabulate_contents(const struct program_phases *phases, const uint32_t *numbers)
{
    const struct activity *activity = &phases->activity;
    struct table *table = collector_of("interval function instructions branch mispredicts");
    for (size_t i = 0; i < activity->intervals.list.count; i++) {
        const struct interval_activity *doings = &activity->by_interval.items[i];
        for (size_t k = 0; k < KEPT_FUNCTIONS && doings->known_functions[k].weight > 0; k++)
            table_row(table,
                      (struct cell[]){cell_count(i), cell_count(doings->known_functions[k].name),
                                      cell_count(doings->known_functions[k].weight), cell_none(),
                                      cell_none()});
        for (size_t k = 0; k < KEPT_FUNCTIONS && doings->missed_sites[k].weight > 0; k++)
            table_row(table, (struct cell[]){cell_count(i), cell_none(), cell_none(),
                                             cell_branch(numbers, doings->missed_sites[k].name),
                                             cell_count(doings->missed_sites[k].weight)});
    }
    return collector_close(table);
}

static json_t *describe_program(struct phase_data *data, const uint32_t *numbers)
{
    struct program_phases *phases = &data->phases;
    if (!activity_leave(&phases->activity, &data->problem))
        return json_printable(data->problem.message);
    cluster_program_phases(phases, 0);
    struct table *intervals = collector_open(), *clusters = collector_open();
    tabulate_program_phases(phases, intervals);
    tabulate_phase_clusters(phases, clusters);
    struct table *threads = collector_of("thread process");
    const struct bough_stream *stream;
    for (uint32_t i = 0; (stream = bough_reader_stream(phases->subject->reader, i)); i++)
        table_row(threads,
                  (struct cell[]){cell_count(stream->thread), cell_count(stream->process)});
    return json_pack("{s:o, s:o, s:o, s:o}", "intervals", collector_close(intervals), "phases",
                     collector_close(clusters), "contents", tabulate_contents(phases, numbers),
                     "threads", collector_close(threads));
}

static json_t *describe_memory(struct subject *subject)
{
    if (!has_memory_accesses(subject->reader))
        return json_null();
    struct bough_error error;
    struct table *table = collector_open();
    table->limit = MEMORY_ROWS;
    bool done = tabulate_memory_phases(subject, &(struct granularities){{GRANULARITY}, 1},
                                       MEMORY_BY_SITE, table, &error);
    json_t *rows = collector_close(table);
    if (done)
        return rows;
    json_decref(rows);
    return json_printable(error.message);
}

void add_phases(struct phase_data *data, const uint32_t *numbers, json_t *page)
{
    struct subject *subject = data->phases.subject;
    struct table *cdf = collector_open(), *summary = collector_open(), *lengths = collector_open();
    tabulate_phase_cdf(subject, &data->sampler, cdf);
    tabulate_phase_summary(subject, &data->sampler, summary);
    tabulate_phase_lengths(&data->lengths, subject, &data->sampler, lengths);
    json_object_set_new(page, "phase_counts", collector_close(cdf));
    json_object_set_new(page, "phase_summary", collector_close(summary));
    json_object_set_new(page, "phase_lengths", collector_close(lengths));
    json_object_set_new(page, "program", describe_program(data, numbers));
    json_object_set_new(page, "memory", describe_memory(subject));
}
