#include "report/page/diff_page.h"

#include "analysis/diff/views.h"
#include "analysis/profile/views.h"
#include "base/text.h"
#include "report/page/profile_data.h"
#include "symbols/names.h"

enum { MOST_LINES = 3000, LONGEST_NAME = 300 };

static json_t *describe_side(const struct diff_side *side)
{
    const struct subject *subject = side->profile.subject;
    struct table *totals = collector_open();
    table_summary(totals, "trace", cell_text(subject->name));
    table_summary(totals, "command", cell_text(subject_note(subject, "command")));
    for (int metric = 0; metric <= METRIC_CYCLES; metric++)
        table_summary(totals, metric_name(metric), cell_count(side_total(side, metric)));
    remark_on_model(&side->profile, totals);
    json_t *json = json_pack("{s:o, s:o}", "totals", collector_close(totals), "filter",
                             describe_filter(subject));
    struct profile_data data = profile_data_begin(&side->profile);
    profile_data_finish(&data, false, json);
    return json;
}

static json_t *tabulate_places(const struct diff *diff, bool by_line)
{
    struct table *table =
        collector_of("name module file old_line new_line why old_instructions new_instructions "
                     "old_mispredicts new_mispredicts old_cycles new_cycles");
    place_list places = diff_places(diff, by_line, METRIC_CYCLES);
    for (size_t i = 0; i < places.count && (!by_line || i < MOST_LINES); i++) {
        const struct compared_place *place = &places.items[i];
        char *whole = short_name(place->function), *name = clip_text(whole, LONGEST_NAME),
             *why = describe_change(place);
#define BOTH_CELLS(metric)                                                                         \
    cell_cost(&place->costs[OLD], metric), cell_cost(&place->costs[NEW], metric)
        table_row(table,
                  (struct cell[]){cell_text(name), cell_text(place->module), cell_text(place->file),
                                  cell_nonzero(place->lines[OLD]), cell_nonzero(place->lines[NEW]),
                                  cell_text(why), BOTH_CELLS(METRIC_INSTRUCTIONS),
                                  BOTH_CELLS(METRIC_MISPREDICTS), BOTH_CELLS(METRIC_CYCLES)});
        free(whole);
        free(name);
        free(why);
    }
    free(places.items);
    return collector_close(table);
}

bool write_diff_page(struct output *page, const struct diff *diff, struct bough_error *error)
{
    char *why = describe_change(
        &(struct compared_place){.costs = {diff->before.profile.total, diff->after.profile.total}});
    json_t *json =
        json_pack("{s:o, s:o, s:o, s:o, s:o}", "old", describe_side(&diff->before), "new",
                  describe_side(&diff->after), "why", json_printable(why), "functions",
                  tabulate_places(diff, false), "lines", tabulate_places(diff, true));
    free(why);
    return page_write(page, "diff", json, error);
}
