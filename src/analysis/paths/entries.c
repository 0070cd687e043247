#include "analysis/paths/entries.h"

enum { LONGEST_STUB_PREFIX = 4 /* endbr64 */ };

/* A symbol with its cold parts; or, without symbols, the code from one known entry to the next. */
struct region {
    uint32_t first; /* Fragment, outside cold parts. */
    bool named, is_stub, returns;
    ARRAY(uint32_t) open_calls; /* Fragments whose call did not always return. */
};

struct survey {
    struct fragments *fragments;
    ARRAY(struct region) regions;
    uint32_t *region_of, *landings;
};

static void mark_entry(struct fragments *fragments, uint32_t id)
{
    fragments->list.items[id].entry = id;
}

static const char *symbol_of(const struct fragments *fragments, uint32_t id)
{
    return locator_symbol(fragments->subject->locator, fragments->list.items[id].site);
}

static bool names_stub(const char *symbol)
{
    return strstr(symbol, "@plt") != NULL;
}

static bool is_stub(const struct fragments *fragments, uint32_t id)
{
    const struct fragment *fragment = &fragments->list.items[id];
    const struct bough_site *site = fragment_site(fragments, id);
    if (!(site->flags & BOUGH_INDIRECT) || site->pc - fragment->start > LONGEST_STUB_PREFIX)
        return false;
    const char *symbol = symbol_of(fragments, id);
    return *symbol ? names_stub(symbol) : fragment->entry == id;
}

static void mark_called(struct fragments *fragments)
{
    const struct arcs *arcs = fragments->arcs;
    for (int through_stubs = 0; through_stubs < 2; through_stubs++) {
        for (uint32_t id = 0; id < arcs->list.count; id++) {
            const struct arc *arc = &arcs->list.items[id];
            enum bough_kind kind = arc_kind(fragments->subject, arc);
            if (fragments->of_arc[id] != NO_FRAGMENT &&
                (through_stubs
                     ? kind == BOUGH_JUMP && is_stub(fragments, arc_origin(fragments, arc))
                     : kind == BOUGH_CALL || kind == BOUGH_SIGNAL))
                mark_entry(fragments, fragments->of_arc[id]);
        }
    }
}

/* The length of the name of the function that a symbol is a part of. */
static size_t hot_name_length(const char *symbol)
{
    const char *suffix = strstr(symbol, " [clone .cold");
    suffix = suffix ? suffix : strstr(symbol, ".cold");
    return suffix ? (size_t)(suffix - symbol) : strlen(symbol);
}

static void find_regions(struct survey *survey)
{
    const struct fragments *fragments = survey->fragments;
    struct interner names = {0};
    const char *last_symbol = NULL;
    uint32_t last_module = 0, region = 0;
    for (uint32_t id = 0; id < fragments->list.count; id++) {
        const char *symbol = symbol_of(fragments, id);
        uint32_t module = fragment_site(fragments, id)->module;
        if (!last_symbol || module != last_module || strcmp(symbol, last_symbol) != 0 ||
            (!*symbol && fragments->list.items[id].entry == id)) {
            size_t length = hot_name_length(symbol);
            char *key = *symbol ? format_string("%u %.*s", module, (int)length, symbol)
                                : format_string("#%u", id);
            bool is_new;
            region = intern(&names, key, strlen(key), &is_new);
            free(key);
            if (is_new)
                *array_push(&survey->regions) = (struct region){
                    .first = NO_FRAGMENT, .named = *symbol, .is_stub = names_stub(symbol)};
            if (!symbol[length] && survey->regions.items[region].first == NO_FRAGMENT)
                survey->regions.items[region].first = id;
        }
        survey->region_of[id] = region;
        survey->regions.items[region].returns |= fragment_site(fragments, id)->kind == BOUGH_RETURN;
        last_symbol = symbol;
        last_module = module;
    }
    interner_free(&names);
}

static struct region *region_of(const struct survey *survey, uint32_t fragment)
{
    return &survey->regions.items[survey->region_of[fragment]];
}

static void find_open_calls(struct survey *survey)
{
    const struct fragments *fragments = survey->fragments;
    int64_t *open = allocate(fragments->list.count, sizeof *open);
    for (uint32_t id = 0; id < fragments->arcs->list.count; id++) {
        const struct arc *arc = &fragments->arcs->list.items[id];
        enum bough_kind kind = arc_kind(fragments->subject, arc);
        if (kind == BOUGH_CALL)
            open[arc_origin(fragments, arc)] += (int64_t)arc->count;
        if (kind != BOUGH_RETURN || fragments->of_arc[id] == NO_FRAGMENT)
            continue;
        uint32_t call = next_call_before(fragments, fragments->of_arc[id], NO_FRAGMENT);
        if (call != NO_FRAGMENT)
            open[call] -= (int64_t)arc->count;
    }
    for (uint32_t id = 0; id < fragments->list.count; id++)
        if (open[id] > 0)
            *array_push(&region_of(survey, id)->open_calls) = id;
    free(open);
}

/* Unwinding is an indirect jump from elsewhere into the middle of code that has a call open.
 * Without symbols a jump table's cold case looks the same, but the unwinder itself never returns.
 */
static bool unwinds(const struct survey *survey, uint32_t from, uint32_t to)
{
    const struct fragments *fragments = survey->fragments;
    const struct region *source = region_of(survey, from), *target = region_of(survey, to);
    if (!(fragment_site(fragments, from)->flags & BOUGH_INDIRECT) ||
        fragments->list.items[to].entry == to || target->open_calls.count == 0)
        return false;
    return target->named ? to != target->first : !source->returns;
}

static void add_landing(struct survey *survey, uint32_t id)
{
    struct fragment *fragment = &survey->fragments->list.items[id];
    if (fragment->is_resumed)
        return;
    fragment->is_resumed = true;
    const struct region *region = region_of(survey, id);
    size_t nearest = 0;
    while (nearest + 1 < region->open_calls.count && region->open_calls.items[nearest + 1] < id)
        nearest++;
    /* Any fragment of the function would do, so join the end of the call's chain. */
    uint32_t host = region->open_calls.items[nearest];
    while (host != id && survey->landings[host] != NO_FRAGMENT)
        host = survey->landings[host];
    uint32_t own = id;
    while (own != host && survey->landings[own] != NO_FRAGMENT)
        own = survey->landings[own];
    if (own != host)
        survey->landings[host] = id;
}

static void judge_jump(struct survey *survey, uint32_t arc)
{
    struct fragments *fragments = survey->fragments;
    uint32_t from = arc_origin(fragments, &fragments->arcs->list.items[arc]);
    uint32_t to = fragments->of_arc[arc];
    const struct region *source = region_of(survey, from), *target = region_of(survey, to);
    if (source == target)
        return;
    if (unwinds(survey, from, to)) {
        fragments->unwinds[arc] = true;
        add_landing(survey, to);
    } else if ((source->named && target->named) || target->is_stub ||
               fragment_site(fragments, from)->module != fragment_site(fragments, to)->module) {
        mark_entry(fragments, to);
    }
}

uint32_t *find_entries(struct fragments *fragments)
{
    size_t count = fragments->list.count;
    struct survey survey = {fragments, .region_of = allocate(count, sizeof(uint32_t)),
                            .landings = allocate(count, sizeof(uint32_t))};
    memset(survey.landings, 0xff, count * sizeof(uint32_t));
    array_extend(&survey.regions, 0);
    mark_called(fragments);
    find_regions(&survey);
    find_open_calls(&survey);
    for (uint32_t id = 0; id < fragments->arcs->list.count; id++)
        if (fragments->of_arc[id] != NO_FRAGMENT &&
            arc_kind(fragments->subject, &fragments->arcs->list.items[id]) == BOUGH_JUMP)
            judge_jump(&survey, id);
    for (size_t i = 0; i < survey.regions.count; i++)
        free(survey.regions.items[i].open_calls.items);
    free(survey.regions.items);
    free(survey.region_of);
    return survey.landings;
}
