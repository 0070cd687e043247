#include "record/unmatched.h"

#include "base/near_names.h"
#include "symbols/names.h"

/* These two offer every name, unless one matches. */
typedef bool name_search(const struct recorder *recorder, struct near_names *near);

static bool find_module(const struct recorder *recorder, struct near_names *near)
{
    const struct catalog *catalog = &recorder->encoder.catalog;
    const char *name;
    for (uint32_t module = 0; module < catalog->modules.count; module++) {
        for (size_t i = 0; (name = catalog_module_name(catalog, module, i)); i++) {
            if (name_matches(near->wanted, name))
                return true;
            near_names_offer(near, name);
        }
    }
    return false;
}

static bool find_function(const struct recorder *recorder, struct near_names *near)
{
    const char *last = NULL;
    for (uint32_t i = 0; i < interner_count(&recorder->shapes); i++) {
        const struct block_shape *shape = interner_key(&recorder->shapes, i);
        const struct module *module = &recorder->modules.list.items[shape->module];
        const char *symbol = module->symbolizer ? symbolizer_symbol(module->symbolizer,
                                                                    shape->pc - module->base, NULL)
                                                : "";
        if (symbol == last)
            continue;
        if (symbol_matches(near->wanted, symbol))
            return true;
        char *name = short_name(last = symbol);
        near_names_offer(near, name);
        free(name);
    }
    return false;
}

/* `is_known` if another warning says that nothing matched, so that only advice is news. */
static void check_globs(struct recorder *recorder, const char *option, struct globs globs,
                        name_search *find, bool is_known)
{
    for (size_t i = 0; i < globs.count; i++) {
        struct near_names near = {.wanted = globs.items[i]};
        bool found = find(recorder, &near);
        char *advice = near_names_finish(&near);
        if (!found && (advice || !is_known))
            recorder_warn(recorder, "warning",
                          format_string("%s %s matches nothing that ran; %s", option, near.wanted,
                                        advice ? advice : "check the name"));
        free(advice);
    }
}

void warn_of_unmatched_globs(struct recorder *recorder)
{
    struct selection selection = recorder->options->selection;
    bool is_empty = !recorder->selected_any;
    check_globs(recorder, "--module", selection.modules, find_module, is_empty);
    check_globs(recorder, "--function", selection.functions, find_function, is_empty);
    struct globs start = {.items = &selection.start_at, .count = selection.start_at != NULL};
    check_globs(recorder, "--start-at", start, find_function, true);
}
