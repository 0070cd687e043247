/* Says which functions the costliest indirect call goes to. */
#include "report/asides/aside.h"

#include "base/text.h"
#include "symbols/names.h"
#include "symbols/site_cells.h"

enum { NAMED_TARGETS = 4, LEAST_SHARE_DIVISOR = 20 };

struct target {
    uint32_t call, function;
    uint64_t count;
};

struct targets {
    struct pass *pass;
    struct interner keys;
    ARRAY(struct target) list;
};

static bool take(void *state, const struct slice *slice)
{
    struct targets *targets = state;
    const struct bough_batch *batch = &slice->batch;
    const struct context_node *contexts = call_stack_tree(targets->pass->stack)->nodes.items;
    for (size_t i = 1; slice->timed && i < batch->count; i++) {
        uint32_t call = bough_event_site(batch->events[i - 1]);
        if (!slice->places[i].opens_frame || !(batch->sites[call].flags & BOUGH_INDIRECT))
            continue;
        uint32_t key[] = {call, contexts[slice->places[i].context].function};
        uint32_t id = intern(&targets->keys, key, sizeof key, NULL);
        struct target *target = &array_extend(&targets->list, id + 1)[id];
        *target = (struct target){key[0], key[1], target->count + (key[1] != NO_FUNCTION)};
    }
    return true;
}

static void join(void *state, struct pass *pass)
{
    ((struct targets *)state)->pass = pass;
    pass_add(pass, (struct consumer){NEEDS_STACK | NEEDS_CYCLES, take, .context = state});
}

static int by_count(const void *left, const void *right)
{
    const struct target *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->function > b->function) - (a->function < b->function);
}

static void remark_on_call(struct targets *targets, struct subject *subject, uint32_t call,
                           struct table *table)
{
    qsort(array_extend(&targets->list, 0), targets->list.count, sizeof(struct target), by_count);
    uint64_t all = 0, kinds = 0;
    for (size_t i = 0; i < targets->list.count; i++)
        all += targets->list.items[i].call == call ? targets->list.items[i].count : 0;
    struct draft draft;
    FILE *text = draft_begin(&draft);
    for (size_t i = 0; i < targets->list.count; i++) {
        const struct target *target = &targets->list.items[i];
        if (target->call != call || target->count == 0 || kinds++ >= NAMED_TARGETS)
            continue;
        char *name = short_name(subject->functions.list.items[target->function].name);
        fprintf(text, "%s%s %.0f%%", kinds > 1 ? ", " : "", name,
                100.0 * (double)target->count / (double)all);
        free(name);
    }
    char *list = draft_finish(&draft);
    struct site_cells site = site_cells_of(subject->locator, call);
    if (kinds > 1)
        table_remark(table, "The call at %s was seen to go to %s functions: %s%s.", site.where,
                     with_commas(kinds).text, list, kinds > NAMED_TARGETS ? " and others" : "");
    site_cells_free(&site);
    free(list);
}

static void remark(void *state, const struct findings *findings, struct table *table)
{
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (finding->mispredicts * LEAST_SHARE_DIVISOR <= findings->mispredicts)
            return;
        if (subject_site(findings->subject, finding->site)->kind == BOUGH_CALL) {
            remark_on_call(state, findings->subject, finding->site, table);
            return;
        }
    }
}

static void release(void *state)
{
    struct targets *targets = state;
    interner_free(&targets->keys);
    free(targets->list.items);
}

const struct aside aside_call_targets = {sizeof(struct targets), join, remark, release};
