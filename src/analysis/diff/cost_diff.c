#include "analysis/diff/cost_diff.h"

#include "analysis/profile/lines.h"

struct comparison {
    place_list places;
    struct interner keys;
};

/* A program may be renamed between builds, so only a library's name tells places apart. Takes over
 * `detail`. */
static struct compared_place *place_for(struct comparison *comparison, struct subject *subject,
                                        int side, uint32_t site, char *detail)
{
    const char *module = locator_address(subject->locator, site).module;
    const char *name =
        subject->functions.list.items[function_of_site(&subject->functions, site)].name;
    bool is_library = site_is_in_library(subject, site);
    size_t prefix = strlen(module);
    bool is_unnamed = strncmp(name, module, prefix) == 0 && name[prefix] == '+';
    char *key = format_string("%s/%s/%s", is_library ? module : "",
                              name + (is_unnamed ? prefix : 0), detail);
    uint32_t id = intern(&comparison->keys, key, strlen(key), NULL);
    free(key);
    free(detail);
    struct compared_place *place = &array_extend(&comparison->places, id + 1)[id];
    place->module = module;
    place->function = name;
    place->is_in[side] = true;
    return place;
}

static int by_change(const void *left, const void *right, void *metric)
{
    const struct compared_place *a = left, *b = right;
    double x = fabs(change_in(a, *(enum metric *)metric)),
           y = fabs(change_in(b, *(enum metric *)metric));
    if (x != y)
        return x > y ? -1 : 1;
    int order = strcmp(a->function, b->function);
    return order ? order : (a->lines[NEW] > b->lines[NEW]) - (a->lines[NEW] < b->lines[NEW]);
}

static place_list conclude(struct comparison *comparison, enum metric metric)
{
    interner_free(&comparison->keys);
    qsort_r(array_extend(&comparison->places, 0), comparison->places.count,
            sizeof(struct compared_place), by_change, &metric);
    return comparison->places;
}

place_list compare_functions(const struct cost_profile *const profiles[static SIDES],
                             enum metric metric)
{
    struct comparison comparison = {0};
    for (int side = OLD; side < SIDES; side++) {
        struct subject *subject = profiles[side]->subject;
        for (uint32_t id = 0; id < profiles[side]->by_function.count; id++) {
            const struct costs *costs = &profiles[side]->by_function.items[id];
            uint32_t site = subject->functions.list.items[id].site;
            if (costs->of[METRIC_CYCLES] + costs->of[METRIC_INSTRUCTIONS] > 0 &&
                subject_selects(subject, site))
                costs_add(
                    &place_for(&comparison, subject, side, site, copy_string(""))->costs[side],
                    costs);
        }
        for (uint32_t id = 0; id < profiles[side]->site_count; id++) {
            const struct bough_site *site = subject_site(subject, id);
            if (site->kind == BOUGH_JUMP && site->flags & BOUGH_INDIRECT &&
                subject->census.counts[id].executed && subject_selects(subject, id))
                place_for(&comparison, subject, side, id, copy_string(""))->indirect_jumps[side]++;
        }
    }
    return conclude(&comparison, metric);
}

/* Lines are counted from the first that a function has in their file, so that edits elsewhere do
 * not move them. */
static void add_lines(struct comparison *comparison, const struct cost_profile *profile, int side)
{
    struct subject *subject = profile->subject;
    line_list lines = profile_lines(profile, true);
    struct interner groups = {0};
    ARRAY(uint32_t) firsts = {0};
    for (size_t step = 0; step < 2 * lines.count; step++) {
        const struct profiled_line *line =
            &lines.items[step < lines.count ? step : step - lines.count];
        uint64_t key[] = {function_of_site(&subject->functions, line->site),
                          hash_bytes(line->file, strlen(line->file))};
        uint32_t group = intern(&groups, key, sizeof key, NULL),
                 *first = &array_extend(&firsts, group + 1)[group];
        *first = line->line && (!*first || line->line < *first) ? line->line : *first;
        if (step < lines.count)
            continue;
        struct compared_place *place =
            place_for(comparison, subject, side, line->site,
                      format_string("%s/%u", base_name(line->file),
                                    line->line ? line->line - *first + 1 : 0));
        place->file = line->file;
        place->lines[side] = line->line;
        costs_add(&place->costs[side], &line->costs);
    }
    interner_free(&groups);
    free(firsts.items);
    free(lines.items);
}

place_list compare_lines(const struct cost_profile *const profiles[static SIDES],
                         enum metric metric)
{
    struct comparison comparison = {0};
    for (int side = OLD; side < SIDES; side++)
        add_lines(&comparison, profiles[side], side);
    return conclude(&comparison, metric);
}
