#include "analysis/diff/diff.h"

#include "analysis/causes/copies.h"
#include "base/text.h"
#include "trace/steps.h"

#include <stdio.h>
#include <string.h>

static void add_source_branch(struct diff_side *side, const struct copies *copies,
                              uint32_t original)
{
    const struct bough_counts *counts = side->match.subject->census.counts;
    struct compared_branch branch = {.site = NO_SITE, .partner = UNMATCHED};
    for (uint32_t site = original; site != NO_SITE; site = copies->sites[site].next) {
        if (!subject_selects(side->match.subject, site))
            continue;
        branch.executed += counts[site].executed;
        branch.mispredicts += site_misses(&side->profile, site);
        if (branch.site == NO_SITE || counts[site].executed > counts[branch.site].executed)
            branch.site = site;
        const struct phase_totals *phases = sampler_totals(&side->sampler, site, 0);
        side->eligible += phases != NULL;
        side->phased += phases && phases->changes > 0;
    }
    side->mispredicts += branch.mispredicts;
    if (branch.site != NO_SITE)
        *array_push(&side->match.branches) = branch;
}

static uint32_t *count_targets(const struct subject *subject)
{
    uint32_t *targets = allocate(subject_site_count(subject), sizeof *targets);
    struct interner pairs = {0};
    size_t count;
    const struct step *steps = reader_steps(subject->reader, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t pair[] = {bough_event_site(steps[i].event), steps[i].target};
        bool is_new = false;
        if (subject_site(subject, (uint32_t)pair[0])->flags & BOUGH_INDIRECT)
            intern(&pairs, pair, sizeof pair, &is_new);
        targets[pair[0]] += is_new;
    }
    interner_free(&pairs);
    return targets;
}

static bool join(void *sampler, struct pass *pass, struct bough_error *error)
{
    (void)error;
    pass_add(pass, sampler_consumer(sampler));
    return true;
}

static bool measure(struct diff_side *side, struct subject *subject, uint32_t granularity,
                    unsigned parts, struct bough_error *error)
{
    side->match.subject = subject;
    sampler_init(&side->sampler, &(struct granularities){{granularity}, 1});
    struct profile_request request = {parts, .exact = true, .join = join,
                                      .context = &side->sampler};
    if (!profile_costs(&side->profile, subject, &request, error))
        return false;
    side->targets = count_targets(subject);
    struct copies copies = find_copies(subject, subject->census.counts);
    for (uint32_t site = 0; site < side->profile.site_count; site++)
        if (copies.sites[site].original == site && profile_scores(&side->profile, site))
            add_source_branch(side, &copies, site);
    free(copies.sites);
    return true;
}

static uint64_t executions(const struct diff_row *row)
{
    return (row->before ? row->before->executed : 0) + (row->after ? row->after->executed : 0);
}

static int by_change(const void *left, const void *right, void *context)
{
    const struct diff *diff = context;
    const struct diff_row *a = left, *b = right;
    if (llabs(a->change) != llabs(b->change))
        return llabs(a->change) > llabs(b->change) ? -1 : 1;
    if (executions(a) != executions(b))
        return executions(a) > executions(b) ? -1 : 1;
    if (a->after && b->after)
        return subject_compare_sites(diff->after.match.subject, a->after->site, b->after->site);
    if (a->after || b->after)
        return a->after ? -1 : 1;
    return subject_compare_sites(diff->before.match.subject, a->before->site, b->before->site);
}

static void add_row(struct diff *diff, const struct compared_branch *before,
                    const struct compared_branch *after)
{
    int64_t change =
        (int64_t)((after ? after->mispredicts : 0) - (before ? before->mispredicts : 0));
    *array_push(&diff->rows) = (struct diff_row){before, after, change};
}

bool compare_runs(struct diff *diff, struct subject *before, struct subject *after,
                  uint32_t granularity, unsigned parts, struct bough_error *error)
{
    *diff = (struct diff){0};
    if (!measure(&diff->before, before, granularity, parts, error) ||
        !measure(&diff->after, after, granularity, parts, error))
        return false;
    struct match_side *earlier = &diff->before.match, *later = &diff->after.match;
    match_branches(earlier, later);
    for (size_t i = 0; i < earlier->branches.count; i++) {
        uint32_t partner = earlier->branches.items[i].partner;
        add_row(diff, &earlier->branches.items[i],
                partner == UNMATCHED ? NULL : &later->branches.items[partner]);
    }
    for (size_t i = 0; i < later->branches.count; i++)
        if (later->branches.items[i].partner == UNMATCHED)
            add_row(diff, NULL, &later->branches.items[i]);
    if (diff->rows.items)
        qsort_r(diff->rows.items, diff->rows.count, sizeof(struct diff_row), by_change, diff);
    return true;
}

static void free_side(struct diff_side *side)
{
    free(side->match.branches.items);
    cost_profile_free(&side->profile);
    free(side->targets);
    sampler_free(&side->sampler);
}

void diff_free(struct diff *diff)
{
    free_side(&diff->before);
    free_side(&diff->after);
    free(diff->rows.items);
}

uint64_t side_total(const struct diff_side *side, enum metric metric)
{
    return metric == METRIC_MISPREDICTS ? side->mispredicts : cost_of(&side->profile.total, metric);
}

bool diff_exceeds(const struct diff *diff, enum metric metric, double percent)
{
    double before = (double)side_total(&diff->before, metric);
    return 100 * ((double)side_total(&diff->after, metric) - before) > percent * before;
}

place_list diff_places(const struct diff *diff, bool by_line, enum metric metric)
{
    const struct cost_profile *profiles[SIDES] = {&diff->before.profile, &diff->after.profile};
    return (by_line ? compare_lines : compare_functions)(profiles, metric);
}

/* Writes the words of `list` that `other` lacks. */
static void write_missing(FILE *out, char sign, const char *list, const char *other)
{
    char *padded = format_string(" %s ", other);
    for (size_t length; *list; list += length + strspn(list + length, " ")) {
        length = strcspn(list, " ");
        char *word = format_string(" %.*s ", (int)length, list);
        if (!strstr(padded, word))
            fprintf(out, "%s%c%.*s", ftell(out) ? " " : "", sign, (int)length, list);
        free(word);
    }
    free(padded);
}

char *features_that_differ(const struct subject *before, const struct subject *after)
{
    const char *a = subject_note(before, "cpu_features"), *b = subject_note(after, "cpu_features");
    if (!a || !b || strcmp(a, b) == 0)
        return NULL;
    struct draft draft;
    write_missing(draft_begin(&draft), '+', b, a);
    write_missing(draft.stream, '-', a, b);
    return draft_finish(&draft);
}

bool cpus_differ(const struct subject *before, const struct subject *after)
{
    const char *a = subject_note(before, "cpu"), *b = subject_note(after, "cpu");
    return a && b && strcmp(a, b) != 0;
}

static const char *c_library_build(const struct subject *subject)
{
    const struct bough_module *module;
    for (uint32_t i = 0; (module = bough_reader_module(subject->reader, i)); i++) {
        const char *name = base_name(module->path);
        if (strncmp(name, "libc.so", 7) == 0 || strncmp(name, "libc-2.", 7) == 0 ||
            strncmp(name, "ld-musl", 7) == 0)
            return module->build_id;
    }
    return NULL;
}

bool c_libraries_differ(const struct subject *before, const struct subject *after)
{
    const char *a = c_library_build(before), *b = c_library_build(after);
    return a && b && strcmp(a, b) != 0;
}
