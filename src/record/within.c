#include "record/within.h"

#include "base/near_names.h"
#include "symbols/names.h"

/* The name of the function that begins at an address, or "". A part such as f.cold is none. */
static const char *function_at(struct symbolizer *symbolizer, uint64_t address)
{
    uint64_t start = 0;
    const char *symbol = symbolizer_symbol(symbolizer, address, &start);
    return start == address && !strstr(symbol, ".cold") ? symbol : "";
}

static int ascending(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static struct entry_list find_entries(struct recorder *recorder, struct symbolizer *symbolizer)
{
    ARRAY(uint64_t) found = {0};
    uint64_t address;
    for (size_t i = 0; symbolizer_symbol_start(symbolizer, i, &address); i++) {
        const char *name = function_at(symbolizer, address);
        if (*name && globs_match_symbol(&recorder->options->selection.within, name))
            *array_push(&found) = address;
    }
    struct entry_list list = {.first = recorder->entry_count,
                              .count = MIN(found.count, MAX_ENTRIES - recorder->entry_count)};
    if (list.count < found.count) {
        recorder->encoder.catalog.summary.complete = false;
        recorder_warn(recorder, "warning",
                      format_string("--within matches over %d functions, and the rest are left out",
                                    MAX_ENTRIES));
    }
    if (list.count > 0) {
        qsort(found.items, found.count, sizeof *found.items, ascending);
        memcpy(recorder->host.channel->entries + list.first, found.items,
               list.count * sizeof *found.items);
    }
    recorder->entry_count += list.count;
    free(found.items);
    return list;
}

struct entry_list entries_of_module(struct recorder *recorder, uint32_t index)
{
    struct module *module = &recorder->modules.list.items[index];
    if (!module->has_entries && module->symbolizer)
        module->entries = find_entries(recorder, module->symbolizer);
    module->has_entries = true;
    return module->entries;
}

static bool was_entered(const struct recorder *recorder, const char *glob)
{
    for (uint32_t i = 0; i < interner_count(&recorder->shapes); i++) {
        const struct block_shape *shape = interner_key(&recorder->shapes, i);
        const struct module *module = &recorder->modules.list.items[shape->module];
        if (module->entries.count > 0 &&
            symbol_matches(glob,
                           symbolizer_symbol(module->symbolizer, shape->pc - module->base, NULL)))
            return true;
    }
    return false;
}

struct search {
    struct near_names near;
    struct symbolizer *symbolizer;
    bool has_symbol;
    char *inliner; /* A function that it was inlined into. */
};

static bool is_unanswered(void *context, uint64_t start, uint64_t end)
{
    (void)start, (void)end;
    return !((const struct search *)context)->inliner;
}

static void look_for_inlined_call(void *context, uint64_t start, uint64_t end)
{
    (void)end;
    struct search *search = context;
    const struct bough_position *position = symbolizer_position(search->symbolizer, start);
    for (const struct bough_frame *frame = position->frame;
         frame && frame->inlined_at && !search->inliner; frame = frame->inlined_at)
        if (symbol_matches(search->near.wanted, frame->function))
            search->inliner = short_name(position->symbol);
}

static void search_module(struct search *search)
{
    uint64_t address;
    for (size_t i = 0; symbolizer_symbol_start(search->symbolizer, i, &address); i++) {
        const char *symbol = function_at(search->symbolizer, address);
        search->has_symbol |= *symbol && symbol_matches(search->near.wanted, symbol);
        char *name = short_name(symbol);
        near_names_offer(&search->near, name);
        free(name);
    }
    symbolizer_visit_rows(search->symbolizer, &(struct row_visitor){.wants = is_unanswered,
                                                                    .visit = look_for_inlined_call,
                                                                    .context = search});
}

static char *why_unentered(const struct recorder *recorder, const char *glob)
{
    struct search search = {.near.wanted = glob};
    for (size_t i = 0; i < recorder->modules.list.count; i++)
        if ((search.symbolizer = recorder->modules.list.items[i].symbolizer))
            search_module(&search);
    char *advice = near_names_finish(&search.near), *text;
    const struct selection *selection = &recorder->options->selection;
    if (search.inliner)
        text = format_string(
            "--within %s: it was inlined%s, as into %s; name that, or mark it noinline", glob,
            search.has_symbol ? " and never called" : " everywhere", search.inliner);
    else if (search.has_symbol)
        text = format_string("--within %s: it never ran%s", glob,
                             selection->paused || selection->markers ||
                                     recorder->control.switches > SWITCHED_ON
                                 ? " while recording was on"
                                 : "");
    else
        text = format_string(
            "--within %s: no function has that name; %s", glob,
            advice ? advice
                   : "it needs a symbol, and a build with -g would show if it was inlined");
    free(advice);
    free(search.inliner);
    return text;
}

void warn_of_unentered_functions(struct recorder *recorder)
{
    const struct globs *globs = &recorder->options->selection.within;
    for (size_t i = 0; i < globs->count; i++)
        if (!was_entered(recorder, globs->items[i]))
            recorder_warn(recorder, "warning", why_unentered(recorder, globs->items[i]));
}
