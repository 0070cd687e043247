#include "report/verdict.h"

#include "analysis/clock.h"
#include "analysis/profile/views.h"
#include "base/text.h"
#include "report/advice.h"
#include "symbols/names.h"

enum { NAMED_FUNCTIONS = 5, NAMED_LIBRARIES = 2, NAMED_CALLS = 3 };

/* Shares of the time: below the first, branches are not the problem. */
static const double minor_share = 0.1, notable_library = 0.08;

/* The selected function with the most of a metric, after `above` in that order; or NO_FUNCTION. */
static uint32_t next_costliest(struct findings *findings, enum metric metric, uint32_t above)
{
    const struct costs *costs = findings->profile.by_function.items;
    uint32_t best = NO_FUNCTION;
    for (uint32_t id = 0; id < findings->profile.by_function.count; id++) {
        double cost = costs[id].of[metric];
        bool is_after = above == NO_FUNCTION || cost < costs[above].of[metric] ||
                        (cost == costs[above].of[metric] && id > above);
        if (is_after && cost > (best == NO_FUNCTION ? 0 : costs[best].of[metric]) &&
            subject_selects(findings->subject, findings->subject->functions.list.items[id].site))
            best = id;
    }
    return best;
}

static void remark_on_totals(const struct findings *findings, struct table *table)
{
    const struct cost_profile *profile = &findings->profile;
    const struct costs *total = &profile->total;
    char error[32] = "";
    if (profile->windows)
        snprintf(error, sizeof error, " ±%.0f%%", ceil(100 * profile->cycles_error));
    table_remark(
        table, "%s instructions and %s mispredictions (%.2f per thousand): an estimated %.1f ms%s.",
        with_commas(cost_of(total, METRIC_INSTRUCTIONS)).text,
        with_commas(findings->mispredicts).text,
        1000 * (double)findings->mispredicts / total->of[METRIC_INSTRUCTIONS],
        total->of[METRIC_CYCLES] * cycle_nanoseconds(findings->subject) / 1e6, error);
}

static void remark_on_branches(struct findings *findings, struct table *table)
{
    const struct costs *total = &findings->profile.total;
    double share = total->of[METRIC_MISPREDICTION] / total->of[METRIC_CYCLES];
    char *parts = describe_cycle_parts(total, METRIC_MISPREDICTION);
    enum metric chief = chief_cycle_part(total);
    uint32_t function = next_costliest(findings, chief, NO_FUNCTION);
    if (share >= minor_share || function == NO_FUNCTION) {
        table_remark(table, "Mispredictions take %.0f%% of the time. The rest: %s.", 100 * share,
                     parts);
    } else {
        char *name = short_name(findings->subject->functions.list.items[function].name);
        table_remark(table,
                     "Branches are not the problem: mispredictions take %.*f%% of the time. It "
                     "goes to %s. Start with %s.",
                     share < 0.01, 100 * share, parts, name);
        free(name);
    }
    free(parts);
}

/* The allocator's functions count as one. */
static const char *family_of(const struct findings *findings, const struct caller_share *call)
{
    const char *name = findings->subject->functions.list.items[call->entry].name;
    return is_allocator(name) ? "" : name;
}

static void remark_on_family(struct findings *findings, const char *family, double share,
                             struct table *table)
{
    const struct callers *callers = &findings->evidence.callers;
    struct draft draft;
    FILE *text = draft_begin(&draft);
    for (size_t i = 0, named = 0; i < callers->library_calls.count && named < NAMED_CALLS; i++) {
        const struct caller_share *call = &callers->library_calls.items[i];
        if (strcmp(family_of(findings, call), family) != 0 ||
            (named > 0 && call->part < call->whole / 200))
            continue;
        char *place = describe_call(findings->subject->locator, call->call);
        char *callee = short_name(findings->subject->functions.list.items[call->entry].name);
        fprintf(text, "%s%.1f%% under %s%s%s", named++ ? ", " : "", 100 * call->part / call->whole,
                *family ? "" : callee, *family ? "" : " in ", place);
        free(place);
        free(callee);
    }
    char *calls = draft_finish(&draft),
         *name = *family ? short_name(family) : copy_string("The allocator");
    table_remark(table, "%s takes about %.0f%% of the time: %s.%s", name, 100 * share, calls,
                 *family ? "" : " Allocate less often: reuse memory, or take it from an arena.");
    free(calls);
    free(name);
}

/* A library's time is spread over its inner functions, so it is summed by the way in. */
static void remark_on_libraries(struct findings *findings, struct table *table)
{
    const struct callers *callers = &findings->evidence.callers;
    struct interner families = {0};
    ARRAY(double) shares = {0};
    for (size_t i = 0; i < callers->library_calls.count; i++) {
        const struct caller_share *call = &callers->library_calls.items[i];
        const char *family = family_of(findings, call);
        uint32_t id = intern(&families, family, strlen(family), NULL);
        array_extend(&shares, id + 1)[id] += call->part / call->whole;
    }
    for (int named = 0; named < NAMED_LIBRARIES && shares.count > 0; named++) {
        uint32_t best = 0;
        for (uint32_t id = 1; id < shares.count; id++)
            best = shares.items[id] > shares.items[best] ? id : best;
        if (shares.items[best] >= notable_library)
            remark_on_family(findings, interner_key(&families, best), shares.items[best], table);
        shares.items[best] = 0;
    }
    interner_free(&families);
    free(shares.items);
}

void remark_on_time(struct findings *findings, struct table *table)
{
    if (!findings->profile.total.of[METRIC_INSTRUCTIONS]) {
        table_remark(
            table, "%s mispredictions in %s conditional branches.%s",
            with_commas(findings->mispredicts).text, with_commas(findings->conditionals).text,
            subject_instructions(findings->subject)
                ? ""
                : " The trace does not count instructions, so their share of the time is unknown.");
        return;
    }
    remark_on_totals(findings, table);
    remark_on_branches(findings, table);
    if (!filter_picks_sites(&findings->subject->filter))
        remark_on_libraries(findings, table);
}

void tabulate_verdict(struct findings *findings, struct table *table)
{
    static const struct column columns[] = {
        {"time", 0, NULL},   {"instructions", 0, NULL},          {"misses", 0, NULL},
        {"mostly", 0, NULL}, {"function", COLUMN_ELASTIC, NULL}, {"module", COLUMN_ELASTIC, NULL}};
    struct subject *subject = findings->subject;
    if (subject_note(subject, "command"))
        table_remark(table, "%s", subject_note(subject, "command"));
    remark_on_time(findings, table);
    if (!subject->census.instructions)
        return;
    uint64_t limit = table->limit;
    table->limit = 0;
    table_columns(table, columns, COUNT_OF(columns));
    uint32_t id = NO_FUNCTION;
    for (int named = 0; named < NAMED_FUNCTIONS &&
                        (id = next_costliest(findings, METRIC_CYCLES, id)) != NO_FUNCTION;
         named++) {
        const struct costs *costs = &findings->profile.by_function.items[id];
        if (costs->of[METRIC_CYCLES] < findings->profile.total.of[METRIC_CYCLES] / 200)
            break;
        char *name = short_name(subject->functions.list.items[id].name);
        table_row(table,
                  (struct cell[]){
                      cell_share(costs->of[METRIC_CYCLES], findings->profile.run_cycles),
                      cell_cost(costs, METRIC_INSTRUCTIONS), cell_cost(costs, METRIC_MISPREDICTS),
                      cell_text(cycle_part_name(chief_cycle_part(costs))), cell_text(name),
                      cell_text(function_module(&subject->functions, id))});
        free(name);
    }
    table_end_group(table);
    table->limit = limit;
}
