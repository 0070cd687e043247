#include "analysis/profile/views.h"

#include "analysis/clock.h"
#include "base/text.h"

void use_cost_columns(const struct cost_profile *profile, struct column *columns, size_t count,
                      struct table *table)
{
    for (size_t i = 0; i < count && !subject_has_caches(profile->subject); i++)
        if (strstr(columns[i].name, "l1d_misses") || strstr(columns[i].name, "ll_misses"))
            columns[i].flags |= COLUMN_ABSENT;
    table_columns(table, columns, count);
}

const char *cycle_part_name(enum metric part)
{
    static const char *const names[] = {[METRIC_WORK] = "work",
                                        [METRIC_DEPENDENCES] = "dependences",
                                        [METRIC_MISPREDICTION] = "mispredictions",
                                        [METRIC_FRONT_END] = "front end",
                                        [METRIC_MEMORY] = "memory"};
    return names[part];
}

char *describe_cycle_parts(const struct costs *costs, enum metric left_out)
{
    struct costs rest = *costs;
    rest.of[left_out] = 0;
    struct draft draft;
    FILE *text = draft_begin(&draft);
    for (int named = 0; named < CYCLE_PARTS; named++) {
        enum metric part = chief_cycle_part(&rest);
        if (named == 0 || rest.of[part] >= costs->of[METRIC_CYCLES] / 200)
            fprintf(text, "%s%s %.0f%%", named ? ", " : "", cycle_part_name(part),
                    100 * rest.of[part] / fmax(costs->of[METRIC_CYCLES], 1));
        rest.of[part] = -1;
    }
    return draft_finish(&draft);
}

static struct cell noted_count(const struct subject *subject, const char *key)
{
    const char *note = subject_note(subject, key);
    return note ? cell_count(strtoull(note, NULL, 10)) : cell_none();
}

void summarise_model(const struct cost_profile *profile, struct table *table)
{
    const struct subject *subject = profile->subject;
    const struct costs *total = &profile->total;
    bool has_time = subject_instructions(subject) > 0;
    table_summary(table, "sampled", cell_flag(profile->windows > 0));
    table_summary(table, "windows", cell_count(profile->windows));
    table_summary(table, "sampling_error", cell_share(profile->misses_error, 1));
    table_summary(
        table, "mispredicts_error",
        cell_count((uint64_t)ceil(profile->misses_error * total->of[METRIC_MISPREDICTS])));
    table_summary(table, "cpu", cell_text(design_cpu(subject->core)->name));
    table_summary(table, "timed", cell_flag(profile->is_timed));
    for (int metric = METRIC_CYCLES; metric < FIRST_CYCLE_PART + CYCLE_PARTS; metric++)
        table_summary(table, metric_name(metric),
                      has_time ? cell_cost(total, metric) : cell_none());
    table_summary(table, "cycles_error",
                  cell_count((uint64_t)ceil(profile->cycles_error * total->of[METRIC_CYCLES])));
    table_summary(table, "cycle_ns", cell_number(cycle_nanoseconds(subject)));
    for (int metric = METRIC_L1D_MISSES; metric <= METRIC_LL_MISSES && subject_has_caches(subject);
         metric++)
        table_summary(table, metric_name(metric), cell_cost(total, metric));
    table_summary(table, "system_calls", noted_count(subject, "system_calls"));
    table_summary(table, "page_faults", noted_count(subject, "page_faults"));
}

static void remark_on_omissions(const struct cost_profile *profile, struct table *table)
{
    const struct subject *subject = profile->subject;
    struct cell calls = noted_count(subject, "system_calls"),
                faults = noted_count(subject, "page_faults");
    char *kernel =
        calls.type == CELL_NONE
            ? copy_string("")
            : format_string(" (%s system calls and %s page faults were recorded)",
                            with_commas(calls.count).text, with_commas(faults.count).text);
    table_remark(table, "Times are a model's, of the %s core. They leave out the kernel%s%s.",
                 design_cpu(subject->core)->name, kernel,
                 subject_has_caches(subject) ? ""
                                             : ", and cache misses unless you record with --cache");
    free(kernel);
}

void remark_on_model(const struct cost_profile *profile, struct table *table)
{
    if (profile->is_timed)
        remark_on_omissions(profile, table);
    else if (subject_instructions(profile->subject))
        table_remark(table, "The trace does not hold the code that ran, so times are at a flat "
                            "price for each instruction and miss.");
    if (profile->windows && profile->simulated_share == 1)
        table_remark(table,
                     "Sampled: cycles (±%.0f%%), and the callers and causes of misses, are from "
                     "windows of the run; --exact simulates it all.",
                     ceil(100 * profile->cycles_error));
    else if (profile->windows)
        table_remark(table,
                     "Sampled: misses (±%.0f%%) and cycles (±%.0f%%) are from %zu windows, %.1f%% "
                     "of the run; --exact simulates it all.",
                     ceil(100 * profile->misses_error), ceil(100 * profile->cycles_error),
                     profile->windows, 100 * profile->simulated_share);
}

void summarise_profile(const struct cost_profile *profile, struct table *table)
{
    const struct costs *total = &profile->total;
    if (table->for_people) {
        char *parts = describe_cycle_parts(total, METRIC_INSTRUCTIONS);
        table_remark(table, "%s instructions, %s mispredictions and an estimated %s cycles: %s.",
                     with_commas(cost_of(total, METRIC_INSTRUCTIONS)).text,
                     with_commas(cost_of(total, METRIC_MISPREDICTS)).text,
                     with_commas(cost_of(total, METRIC_CYCLES)).text, parts);
        free(parts);
        return;
    }
    table_summary(table, "instructions", cell_cost(total, METRIC_INSTRUCTIONS));
    table_summary(table, "mispredicts", cell_cost(total, METRIC_MISPREDICTS));
    summarise_model(profile, table);
}
