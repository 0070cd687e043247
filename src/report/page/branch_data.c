#include "report/page/branch_data.h"

#include "analysis/branches.h"
#include "analysis/causes/approaches.h"
#include "report/advice.h"
#include "report/report.h"

uint32_t *number_branches(const struct findings *findings)
{
    size_t count = findings->profile.site_count;
    uint32_t *numbers = memset(allocate(count, sizeof *numbers), 0xff, count * sizeof *numbers);
    const struct copy *copies = findings->judge.copies.sites;
    for (uint32_t i = 0; i < findings->list.count; i++)
        for (uint32_t site = copies[findings->list.items[i].site].original; site != NO_SITE;
             site = copies[site].next)
            numbers[site] = i;
    return numbers;
}

static void add_branch(const struct findings *findings, const struct finding *finding,
                       struct profile_data *data, struct table *table)
{
    struct subject *subject = findings->subject;
    const struct bough_frame *frame = locator_position(subject->locator, finding->site).frame;
    table_row(table,
              (struct cell[]){
                  cell_count(function_of_site(&subject->functions, finding->site)),
                  cell_address(locator_address(subject->locator, finding->site).address),
                  cell_file(data, frame ? frame->file : NULL),
                  cell_nonzero(frame ? frame->line : 0), cell_count(finding->executed),
                  cell_count(finding->mispredicts), cell_count((uint64_t)ceil(finding->error)),
                  cell_count((uint64_t)llround(finding->cycles))});
    if (frame && finding->judged)
        include_source(data, frame->file, frame->line, finding->site);
}

static struct cell cell_function_of(const struct findings *findings, uint32_t site)
{
    return site == NO_SITE ? cell_none()
                           : cell_count(function_of_site(&findings->subject->functions, site));
}

/* A letter for each point, from "0" for none of its executions to "z" for all. */
static void spell_timeline(const struct timeline *timeline, char *taken, char *missed)
{
    for (size_t i = 0; i < MIN(timeline->points.count, TIMELINE_POINTS); i++) {
        taken[i] = (char)('0' + lroundf(('z' - '0') * timeline->points.items[i].taken));
        missed[i] = (char)('0' + lroundf(('z' - '0') * timeline->points.items[i].missed));
    }
}

static void add_verdict(struct findings *findings, const uint32_t *numbers, uint32_t number,
                        struct profile_data *data, struct table *table)
{
    const struct finding *finding = &findings->list.items[number];
    const struct verdict *verdict = finding->verdict;
    char *evidence = describe_cause(findings, finding), *advice = advise(findings, finding),
         *context = describe_context(findings, &data->sources, finding->site);
    char taken[TIMELINE_POINTS + 1] = "", missed[TIMELINE_POINTS + 1] = "";
    spell_timeline(&verdict->timeline, taken, missed);
    table_row(table,
              (struct cell[]){
                  cell_count(number), cell_text(cause_name(verdict->cause)), cell_text(evidence),
                  cell_text(advice), cell_flag(needs_remedy(findings, finding)), cell_text(context),
                  cell_count(finding->copies), cell_branch(numbers, verdict->leaders.sites[0]),
                  cell_branch(numbers, verdict->leaders.sites[1]),
                  cell_function_of(findings,
                                   callers_worst(&findings->evidence.callers, finding->site).call),
                  cell_function_of(findings, verdict->callers.calls[0]),
                  cell_function_of(findings, verdict->callers.calls[1]),
                  cell_count(verdict->executed), cell_text(taken), cell_text(missed)});
    free(evidence);
    free(advice);
    free(context);
}

static struct cell cell_rounded_share(uint32_t part, uint32_t whole)
{
    return cell_share(round(1000.0 * part / whole), 1000);
}

static void add_approaches(const struct findings *findings, const uint32_t *numbers,
                           uint32_t number, struct table *table)
{
    _Static_assert(APPROACH_LENGTH == 3, "a pair of columns for each");
    struct history history = history_of(&findings->judge, findings->list.items[number].site);
    struct approaches found = find_approaches(&history);
    for (const struct approach *way = found.commonest;
         way < found.commonest + KEPT_APPROACHES && way->count > 0; way++) {
#define STEP_CELLS(i)                                                                              \
    cell_branch(numbers, bough_event_site(way->events[i])),                                        \
        cell_flag(bough_event_taken(way->events[i]))
        table_row(table,
                  (struct cell[]){cell_count(number), cell_rounded_share(way->count, found.count),
                                  cell_rounded_share(way->taken, way->count),
                                  cell_rounded_share(way->missed, way->count), STEP_CELLS(0),
                                  STEP_CELLS(1), STEP_CELLS(2)});
    }
}

void add_branches(struct findings *findings, const uint32_t *numbers, struct profile_data *data,
                  json_t *page)
{
    struct table *branches =
        collector_of("function address file line executed mispredicts error cycles");
    struct table *verdicts =
        collector_of("branch cause evidence advice is_urgent context copies leader second_leader "
                     "caller deciding_caller other_caller executed taken missed");
    struct table *approaches = collector_of("branch share taken missed first first_taken second "
                                            "second_taken third third_taken");
    for (uint32_t i = 0; i < findings->list.count; i++) {
        add_branch(findings, &findings->list.items[i], data, branches);
        if (!findings->list.items[i].judged)
            continue;
        add_verdict(findings, numbers, i, data, verdicts);
        add_approaches(findings, numbers, i, approaches);
    }
    json_object_set_new(page, "branches", collector_close(branches));
    json_object_set_new(page, "verdicts", collector_close(verdicts));
    json_object_set_new(page, "approaches", collector_close(approaches));
}
