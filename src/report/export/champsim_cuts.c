#include "report/export/champsim_cuts.h"

#include "analysis/simulate/typical_points.h"
#include "base/text.h"
#include "formats/champsim_records.h"

#include <string.h>

/* After 10 million, TAGE-SC-L still missed 7% more on a compiler than in the whole run. */
enum { USUAL_WARMUP = 30000000 };

/* A short interval has too few misses to stand for its phase, and saves little beside its warm-up.
 * So it has a million instructions, if the run still has a hundred such. */
static uint64_t interval_for_cuts(const struct subject *subject)
{
    enum { ENOUGH_INSTRUCTIONS = 1000000, FEWEST_INTERVALS = 100 };
    if (!bough_reader_summary(subject->reader)->totals_known)
        return 0;
    uint64_t total = subject_instructions(subject);
    return MAX(usual_interval(total),
               total / FEWEST_INTERVALS >= ENOUGH_INSTRUCTIONS ? ENOUGH_INSTRUCTIONS : 0);
}

bool plan_cuts(struct cuts *cuts, struct subject *subject, const char *path,
               struct bough_error *error)
{
    if (!(bough_reader_summary(subject->reader)->facts & BOUGH_INSTRUCTIONS))
        return fail(error, "%s: does not say which instruction each branch is; drop --simpoints",
                    subject->name);
    if (!cuts->options.interval)
        cuts->options.interval = interval_for_cuts(subject);
    struct intervals intervals;
    struct clustering clustering;
    bool done = choose_typical_points(&intervals, &clustering, subject, &cuts->options, error);
    uint64_t warmup = cuts->has_warmup ? cuts->warmup : MAX(intervals.length, USUAL_WARMUP);
    const char *name = base_name(path);
    int stem = (int)(name - path + strcspn(name, "."));
    cuts->index_path = format_string("%.*s.csv", stem, path);
    for (size_t i = 0; done && i < intervals.list.count; i++) {
        const struct interval *interval = &intervals.list.items[i];
        const struct cluster *cluster = &clustering.clusters.items[clustering.labels[i]];
        if (cluster->representative != i)
            continue;
        char *file = format_string("%.*s-%zu%s", stem, path, cuts->list.count + 1, path + stem);
        *array_push(&cuts->list) = (struct cut){file,
                                                interval->thread,
                                                interval->start - MIN(warmup, interval->start),
                                                interval->start,
                                                interval->start + interval->length,
                                                .weight = cluster_weight(cluster, &intervals)};
    }
    clustering_free(&clustering);
    free(intervals.list.items);
    return done;
}

static bool write_stretch(void *context, const struct champsim_stretch *stretch,
                          struct bough_error *error)
{
    struct cuts *cuts = context;
    for (size_t i = 0; i < cuts->list.count; i++) {
        struct cut *cut = &cuts->list.items[i];
        uint64_t from = MAX(cut->warm_from, stretch->start);
        uint64_t to = MIN(cut->end, stretch->start + stretch->count);
        if (cut->thread != stretch->thread || from >= to)
            continue;
        if (!cut->sink && !(cut->sink = sink_open(cut->path, error)))
            return false;
        if (!sink_write(cut->sink, stretch->records + (from - stretch->start),
                        (to - from) * sizeof *stretch->records, error))
            return false;
        if (to == cut->end)
            sink_finish(cut->sink);
    }
    return true;
}

bool write_cuts(struct cuts *cuts, struct conversion *conversion, struct bough_error *error)
{
    bool done = make_champsim_records(conversion, write_stretch, cuts, error);
    for (size_t i = 0; i < cuts->list.count; i++)
        if (cuts->list.items[i].sink)
            done = sink_close(cuts->list.items[i].sink, done, error);
    return done;
}

void tabulate_cuts(const struct cuts *cuts, struct table *table)
{
    static const struct column columns[] = {{"file", 0, NULL},
                                            {"thread", 0, NULL},
                                            {"start", 0, NULL},
                                            {"warmup_instructions", 0, "warm-up"},
                                            {"simulation_instructions", 0, "instructions"},
                                            {"weight", 0, NULL}};
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < cuts->list.count; i++) {
        const struct cut *cut = &cuts->list.items[i];
        table_row(table,
                  (struct cell[]){cell_text(cut->path), cell_count(cut->thread),
                                  cell_count(cut->start), cell_count(cut->start - cut->warm_from),
                                  cell_count(cut->end - cut->start), cell_share(cut->weight, 1)});
    }
}

void cuts_free(struct cuts *cuts)
{
    for (size_t i = 0; i < cuts->list.count; i++)
        free(cuts->list.items[i].path);
    free(cuts->list.items);
    free(cuts->index_path);
}
