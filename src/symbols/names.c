#include "symbols/names.h"

#include "symbols/symbolizer.h"

#include <fnmatch.h>
#include <string.h>

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

const char *demangle(struct interner *strings, const char *symbol)
{
    size_t length = strcspn(symbol, "@");
    const char *suffix = strcmp(symbol + length, "@plt") == 0 ? "@plt" : "";
    char *bare = copy_string(symbol);
    bare[length] = '\0';
    /* Without the test, a C function named `i` would come back as the type `int`. */
    char *readable = strncmp(bare, "_Z", 2) == 0 ? __cxa_demangle(bare, NULL, NULL, NULL) : NULL;
    char *whole = format_string("%s%s", readable ? readable : bare, suffix);
    const char *name = intern_string(strings, whole);
    free(whole);
    free(readable);
    free(bare);
    return name;
}

/* The parenthesis that opens the one at `close`, or NULL. */
static char *opening_parenthesis(char *name, const char *close)
{
    int depth = 0;
    for (size_t i = (size_t)(close - name) + 1; i-- > 0;) {
        depth += (name[i] == ')') - (name[i] == '(');
        if (depth == 0)
            return name + i;
    }
    return NULL;
}

static void drop_compiler_suffix(char *name)
{
    /* Not every dot: Go's names are full of them. */
    static const char *const suffixes[] = {" [clone ", ".cold",     ".part.",     ".isra.",
                                           ".llvm.",   ".lto_priv", ".constprop."};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix != name)
            *suffix = '\0';
    }
}

char *name_without_parameters(const char *symbol)
{
    char *name = copy_string(symbol);
    drop_compiler_suffix(name);
    char *close = strrchr(name, ')');
    /* Only qualifiers may follow the parameters; "(anonymous namespace)::x" has none. */
    bool ends_name = close && (close[1] == '\0' || close[1] == ' ');
    char *open = ends_name ? opening_parenthesis(name, close) : NULL;
    if (open && open != name)
        *open = '\0';
    return name;
}

char *short_name(const char *symbol)
{
    char *name = name_without_parameters(symbol);
    char *end = name;
    int angles = 0, brackets = 0;
    for (const char *next = name; *next; next++) {
        if (angles == 0 && strncmp(next, "operator", strlen("operator")) == 0) {
            memmove(end, next, strlen(next) + 1);
            return name;
        }
        angles += *next == '<' && next != name;
        brackets += (*next == '(' || *next == '{') - (*next == ')' || *next == '}');
        if (angles > 0)
            angles -= *next == '>';
        else if (*next == ' ' && brackets == 0 && *name != '<')
            end = name; /* All so far was the return type. */
        else
            *end++ = *next;
    }
    *end = '\0';
    return name;
}

static bool name_matches(const char *glob, const char *name)
{
    /* A name pasted from a listing may hold brackets and stars of its own. */
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

bool symbol_matches(const char *glob, const char *symbol)
{
    if (name_matches(glob, symbol))
        return true;
    char *medium = name_without_parameters(symbol), *brief = short_name(symbol);
    bool matches = name_matches(glob, medium) || name_matches(glob, brief);
    free(medium);
    free(brief);
    return matches;
}
