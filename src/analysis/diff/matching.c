/* Branches of one build match by address. The rest are grouped by function, put in source order,
 * and aligned as a text diff aligns lines: by what an edit elsewhere leaves alone. */
#include "analysis/diff/matching.h"

#include "symbols/names.h"

#include <string.h>

/* Past this many pairs in a function, its branches stay unmatched. */
enum { LARGEST_ALIGNMENT = 1 << 26 };

struct item {
    struct compared_branch *branch;
    uint32_t index, group;
    uint64_t shape;        /* Its kind and the inlined functions around it. */
    uint64_t detail;       /* Its columns; without lines, the distance that it jumps. */
    uint64_t outer, inner; /* Its outermost and innermost lines; without lines, its address. */
};

struct items {
    ARRAY(struct item) list;
};

static void pair_up(struct match_side *before, uint32_t a, struct match_side *after, uint32_t b)
{
    before->branches.items[a].partner = b;
    after->branches.items[b].partner = a;
}

static bool address_key(const struct match_side *side, uint32_t index, uint64_t key[3])
{
    uint32_t id = side->branches.items[index].site;
    const struct bough_site *site = subject_site(side->subject, id);
    const struct bough_module *module = bough_reader_module(side->subject->reader, site->module);
    key[0] = module ? hash_bytes(module->build_id, strlen(module->build_id)) : 0;
    key[1] = locator_address(side->subject->locator, id).address;
    key[2] = site->version;
    return !module || *module->build_id;
}

static void match_by_address(struct match_side *before, struct match_side *after)
{
    struct interner keys = {0};
    ARRAY(uint32_t) owners = {0};
    uint64_t key[3];
    for (uint32_t i = 0; i < before->branches.count; i++) {
        if (address_key(before, i, key)) {
            uint32_t id = intern(&keys, key, sizeof key, NULL);
            array_extend(&owners, id + 1)[id] = i;
        }
    }
    for (uint32_t i = 0; owners.items && i < after->branches.count; i++) {
        uint32_t id =
            address_key(after, i, key) ? interner_find(&keys, key, sizeof key) : INTERNER_ABSENT;
        if (id != INTERNER_ABSENT && before->branches.items[owners.items[id]].partner == UNMATCHED)
            pair_up(before, owners.items[id], after, i);
    }
    interner_free(&keys);
    free(owners.items);
}

static uint64_t combine(uint64_t hash, uint64_t value)
{
    return hash_bytes((uint64_t[]){hash, value}, 2 * sizeof hash);
}

/* gcc names a static function without its parameters, and clang with them. */
static uint64_t hash_function_name(const char *function)
{
    char *name = short_name(function);
    uint64_t hash = hash_bytes(name, strlen(name));
    free(name);
    return hash;
}

/* `by_name` keeps apart namesakes in different files and programs. Without it, a renamed file or
 * executable still matches. */
static struct item describe(struct match_side *side, uint32_t index, bool by_name,
                            struct interner *groups)
{
    struct compared_branch *branch = &side->branches.items[index];
    const struct bough_site *site = subject_site(side->subject, branch->site);
    struct site_address place = locator_address(side->subject->locator, branch->site);
    struct bough_position position = locator_position(side->subject->locator, branch->site);
    struct item item = {branch,
                        index,
                        .shape = (uint64_t)site->kind << 8 | site->flags,
                        .detail = site->target ? site->target - site->pc : 0,
                        .outer = place.address,
                        .inner = place.address};
    const char *file = "";
    if (position.frame) {
        item.detail = 0;
        item.inner = position.frame->line;
    }
    for (const struct bough_frame *frame = position.frame; frame; frame = frame->inlined_at) {
        if (frame->inlined_at)
            item.shape = combine(item.shape, hash_function_name(frame->function));
        item.detail = combine(item.detail, frame->column);
        item.outer = frame->line;
        file = base_name(frame->file);
    }
    bool keeps_module = by_name || site_is_in_library(side->subject, branch->site);
    const char *version = strstr(place.module, ".so.");
    int module_length = (int)(version ? (size_t)(version - place.module) : strlen(place.module));
    char *function = name_without_parameters(position.symbol);
    char *key = format_string("%.*s/%s/%s", keeps_module ? module_length : 0, place.module,
                              by_name ? file : "", function);
    item.group = intern(groups, key, strlen(key), NULL);
    free(key);
    free(function);
    return item;
}

static int in_source_order(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    const uint64_t x[] = {a->group, a->outer, a->inner, a->shape, a->detail, a->index};
    const uint64_t y[] = {b->group, b->outer, b->inner, b->shape, b->detail, b->index};
    for (size_t i = 0; i < COUNT_OF(x); i++)
        if (x[i] != y[i])
            return x[i] < y[i] ? -1 : 1;
    return 0;
}

static struct items list_unmatched(struct match_side *side, bool by_name, struct interner *groups)
{
    struct items items = {0};
    for (uint32_t i = 0; i < side->branches.count; i++)
        if (side->branches.items[i].partner == UNMATCHED)
            *array_push(&items.list) = describe(side, i, by_name, groups);
    if (items.list.items)
        qsort(items.list.items, items.list.count, sizeof(struct item), in_source_order);
    return items;
}

/* One function's branches on each side. */
struct alignment {
    const struct item *before, *after;
    size_t before_count, after_count;
    uint64_t shift; /* By which most of its lines moved. */
};

static uint64_t usual_shift(const struct alignment *alignment)
{
    struct interner shifts = {0};
    ARRAY(uint32_t) votes = {0};
    uint64_t winner = 0, most = 0;
    for (size_t i = 0; i < alignment->before_count; i++) {
        for (size_t k = 0; k < alignment->after_count; k++) {
            const struct item *a = &alignment->before[i], *b = &alignment->after[k];
            if (a->shape != b->shape || a->detail != b->detail)
                continue;
            uint64_t shift = b->outer - a->outer;
            uint32_t id = intern(&shifts, &shift, sizeof shift, NULL);
            if (++array_extend(&votes, id + 1)[id] > most) {
                most = votes.items[id];
                winner = shift;
            }
        }
    }
    interner_free(&shifts);
    free(votes.items);
    return winner;
}

/* 0 if the two cannot be one branch. */
static uint32_t likeness(const struct alignment *alignment, const struct item *a,
                         const struct item *b)
{
    if (a->shape != b->shape)
        return 0;
    return 4 * (a->detail == b->detail) + 2 * (b->outer - a->outer == alignment->shift) +
           (a->branch->executed == b->branch->executed);
}

static void align(struct alignment *alignment)
{
    enum { SKIP_BEFORE, SKIP_AFTER, PAIR };
    size_t rows = alignment->before_count, width = alignment->after_count;
    if (rows * width == 0 || rows * width > LARGEST_ALIGNMENT)
        return;
    alignment->shift = usual_shift(alignment);
    uint8_t *moves = allocate(rows * width, 1);
    uint32_t *scores = allocate(width + 1, sizeof *scores);
    for (size_t i = 0; i < rows; i++) {
        uint32_t diagonal = 0;
        for (size_t k = 0; k < width; k++) {
            uint32_t gain = likeness(alignment, &alignment->before[i], &alignment->after[k]);
            uint32_t above = scores[k + 1], skipping = MAX(above, scores[k]);
            bool pairs = diagonal + gain > skipping;
            moves[i * width + k] = pairs ? PAIR : above == skipping ? SKIP_BEFORE : SKIP_AFTER;
            scores[k + 1] = pairs ? diagonal + gain : skipping;
            diagonal = above;
        }
    }
    for (size_t i = rows, k = width; i > 0 && k > 0;) {
        uint8_t move = moves[(i - 1) * width + k - 1];
        i -= move != SKIP_AFTER;
        k -= move != SKIP_BEFORE;
        if (move == PAIR) {
            alignment->before[i].branch->partner = alignment->after[k].index;
            alignment->after[k].branch->partner = alignment->before[i].index;
        }
    }
    free(moves);
    free(scores);
}

/* Steps past the items of one group, and returns how many there are. */
static size_t take_group(const struct items *items, size_t *next, uint32_t group)
{
    size_t first = *next;
    while (*next < items->list.count && items->list.items[*next].group == group)
        ++*next;
    return *next - first;
}

static void match_by_source(struct match_side *before, struct match_side *after, bool by_name)
{
    struct interner groups = {0};
    struct items earlier = list_unmatched(before, by_name, &groups);
    struct items later = list_unmatched(after, by_name, &groups);
    size_t i = 0, k = 0;
    for (uint32_t group = 0; i < earlier.list.count && k < later.list.count; group++) {
        struct alignment alignment = {.before = &earlier.list.items[i],
                                      .after = &later.list.items[k]};
        alignment.before_count = take_group(&earlier, &i, group);
        alignment.after_count = take_group(&later, &k, group);
        align(&alignment);
    }
    free(earlier.list.items);
    free(later.list.items);
    interner_free(&groups);
}

void match_branches(struct match_side *before, struct match_side *after)
{
    match_by_address(before, after);
    match_by_source(before, after, true);
    match_by_source(before, after, false);
}
