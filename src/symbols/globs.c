#include "symbols/globs.h"

#include "symbols/names.h"

#include <fnmatch.h>

void globs_add(struct globs *globs, const char *glob)
{
    *array_push(globs) = glob;
}

bool name_matches(const char *glob, const char *name)
{
    /* A name pasted from a listing may hold brackets and stars of its own. */
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

bool symbol_matches(const char *glob, const char *symbol)
{
    static char *(*const forms[])(const char *) = {name_without_tags, name_without_parameters,
                                                   short_name};
    bool matches = name_matches(glob, symbol);
    /* A name may be typed with its tags and no parameters. */
    char *untagged = strstr(glob, "[abi:") ? name_without_tags(glob) : NULL;
    for (size_t i = 0; !matches && i < COUNT_OF(forms); i++) {
        char *name = forms[i](symbol);
        matches = name_matches(untagged ? untagged : glob, name);
        free(name);
    }
    free(untagged);
    return matches;
}

static bool any_matches(const struct globs *globs, const char *name,
                        bool (*matches)(const char *glob, const char *name))
{
    for (size_t i = 0; i < globs->count; i++)
        if (matches(globs->items[i], name))
            return true;
    return false;
}

bool globs_match_name(const struct globs *globs, const char *name)
{
    return any_matches(globs, name, name_matches);
}

bool globs_match_symbol(const struct globs *globs, const char *symbol)
{
    return any_matches(globs, symbol, symbol_matches);
}
