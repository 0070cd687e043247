#include "analysis/filter.h"

#include "base/near_names.h"
#include "symbols/names.h"

bool globs_match_module(const struct globs *globs, struct locator *locator, uint32_t module)
{
    const char *name;
    for (size_t i = 0; (name = locator_module_name(locator, module, i)); i++)
        if (globs_match_name(globs, name))
            return true;
    return false;
}

bool globs_match_function(const struct globs *globs, struct locator *locator, uint32_t site)
{
    const char *symbol = locator_symbol(locator, site);
    if (globs_match_symbol(globs, symbol))
        return true;
    /* Code without a symbol answers to MODULE+0xSTART, but not to a glob such as 'lib*'. */
    for (size_t i = 0; !*symbol && i < globs->count; i++)
        if (strstr(globs->items[i], "+0x") &&
            name_matches(globs->items[i], locator_function(locator, site).name))
            return true;
    return false;
}

static const struct bough_site *sites_of(const struct locator *locator, uint32_t *count)
{
    return bough_reader_sites(locator_reader(locator), count);
}

bool filter_selects_site(const struct filter *filter, struct locator *locator, uint32_t site)
{
    uint32_t count, module = sites_of(locator, &count)[site].module;
    return (filter->modules.count == 0 || globs_match_module(&filter->modules, locator, module)) &&
           (filter->functions.count == 0 ||
            globs_match_function(&filter->functions, locator, site));
}

char *advise_on_module(struct locator *locator, const char *glob)
{
    struct globs one = {.items = &glob, .count = 1};
    uint32_t count;
    const struct bough_site *sites = sites_of(locator, &count);
    for (uint32_t site = 0; site < count; site++)
        if (globs_match_module(&one, locator, sites[site].module))
            return NULL;
    struct near_names near = {.wanted = base_name(glob)};
    const char *name;
    for (uint32_t module = 0; bough_reader_module(locator_reader(locator), module); module++)
        for (size_t i = 0; (name = locator_module_name(locator, module, i)); i++)
            if (!name_matches(glob, name))
                near_names_offer(&near, name);
    char *advice = near_names_finish(&near);
    return advice ? advice : copy_string("'bough info --modules' shows the names");
}

/* Looks only at what the trace stores, which is quick. */
static char *advise_on_inlined(const struct bough_reader *reader, uint32_t site_count,
                               const char *glob)
{
    for (uint32_t site = 0; site < site_count; site++) {
        const struct bough_position *position = bough_reader_position(reader, site);
        for (const struct bough_frame *frame = position->frame; frame && frame->inlined_at;
             frame = frame->inlined_at) {
            if (!symbol_matches(glob, frame->function))
                continue;
            char *host = short_name(position->symbol);
            char *advice = format_string("it was inlined into %s, so name that", host);
            free(host);
            return advice;
        }
    }
    return NULL;
}

char *advise_on_function(struct locator *locator, const char *glob)
{
    struct globs one = {.items = &glob, .count = 1};
    uint32_t count;
    sites_of(locator, &count);
    for (uint32_t site = 0; site < count; site++)
        if (globs_match_function(&one, locator, site))
            return NULL;
    char *advice = advise_on_inlined(locator_reader(locator), count, glob);
    if (advice)
        return advice;
    struct near_names near = {.wanted = glob};
    const char *last = NULL;
    for (uint32_t site = 0; site < count; site++) {
        const char *symbol = locator_symbol(locator, site);
        char *name = symbol != last ? short_name(symbol) : NULL;
        if (name)
            near_names_offer(&near, name);
        free(name);
        last = symbol;
    }
    advice = near_names_finish(&near);
    return advice ? advice : copy_string("'bough branches' shows the names");
}

static char *first_complaint(const char *option, const struct globs *globs, struct locator *locator,
                             char *(*advise)(struct locator *locator, const char *glob))
{
    char *complaint = NULL;
    for (size_t i = 0; !complaint && i < globs->count; i++) {
        char *advice = advise(locator, globs->items[i]);
        if (advice)
            complaint =
                format_string("no branch matches %s %s; %s", option, globs->items[i], advice);
        free(advice);
    }
    return complaint;
}

char *filter_complaint(const struct filter *filter, struct locator *locator)
{
    char *complaint = first_complaint("--module", &filter->modules, locator, advise_on_module);
    if (!complaint)
        complaint = first_complaint("--function", &filter->functions, locator, advise_on_function);
    if (complaint || !filter_picks_sites(filter))
        return complaint;
    uint32_t count;
    sites_of(locator, &count);
    for (uint32_t site = 0; site < count; site++)
        if (filter_selects_site(filter, locator, site))
            return NULL;
    return copy_string("no branch matches both --module and --function; drop one of them");
}
