#include "symbols/names.h"

#include <ctype.h>
#include <libiberty/demangle.h>

/* Go spells a dot in the last part of a package's path as %2e. */
static void unescape_go(char *name)
{
    for (char *escape = name; (escape = strstr(escape, "%2e"));) {
        *escape++ = '.';
        memmove(escape, escape + 2, strlen(escape + 2) + 1);
    }
}

const char *demangle(struct interner *strings, const char *symbol)
{
    size_t length = strcspn(symbol, "@");
    const char *suffix = strcmp(symbol + length, "@plt") == 0 ? "@plt" : "";
    char *bare = copy_string(symbol);
    bare[length] = '\0';
    unescape_go(bare);
    char *readable = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    char *whole = format_string("%s%s", readable ? readable : bare, suffix);
    const char *name = intern_string(strings, whole);
    free(whole);
    free(readable);
    free(bare);
    return name;
}

/* Traces from older releases hold Rust's names with their "::h" and sixteen digits. */
static void drop_rust_hash(char *name)
{
    enum { DIGITS = 16, LENGTH = DIGITS + 3 };
    size_t length = strlen(name);
    char *hash = name + length - MIN(length, LENGTH);
    if (strncmp(hash, "::h", 3) == 0 && strspn(hash + 3, "0123456789abcdef") == DIGITS)
        *hash = '\0';
}

char *name_without_tags(const char *symbol)
{
    char *name = copy_string(symbol);
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    drop_rust_hash(name);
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
    static const char *const suffixes[] = {" [clone ", ".cold",      ".part.",      ".isra.",
                                           ".llvm.",   ".lto_priv",  ".constprop.", ".abi0",
                                           ".__uniq.", ".localalias"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix != name)
            *suffix = '\0';
    }
}

char *name_without_parameters(const char *symbol)
{
    char *name = name_without_tags(symbol);
    drop_compiler_suffix(name);
    char *close = strrchr(name, ')');
    /* Only qualifiers may follow the parameters; "(anonymous namespace)::x" has none. */
    bool ends_name = close && (close[1] == '\0' || (close[1] == ' ' && !strpbrk(close, ">]")));
    char *open = ends_name ? opening_parenthesis(name, close) : NULL;
    if (open && open != name)
        *open = '\0';
    return name;
}

static bool starts_operator(const char *name, const char *next)
{
    static const char word[] = "operator";
    if (strncmp(next, word, strlen(word)) != 0 || (next != name && !strchr(": ", next[-1])))
        return false;
    char after = next[strlen(word)];
    return !isalnum((unsigned char)after) && after != '_' && after != ':';
}

/* Template arguments stand in <>, or for Go in []. Rust also writes "<T as Trait>::f", which is
 * kept but for the arguments inside. */
char *short_name(const char *symbol)
{
    char *name = name_without_parameters(symbol);
    char *end = name;
    int arguments = 0, brackets = 0;
    bool is_qualified = *name == '<';
    for (const char *next = name, *last = ""; *next; last = next++) {
        if (arguments == 0 && starts_operator(name, next)) {
            memmove(end, next, strlen(next) + 1);
            return name;
        }
        arguments +=
            next != name && (*next == '<' || (*next == '[' && (arguments || !is_qualified)));
        brackets += (*next == '(' || *next == '{') - (*next == ')' || *next == '}');
        if (arguments > 0)
            arguments -= *next == ']' || (*next == '>' && *last != '-');
        else if (*next == ' ' && brackets == 0 && !is_qualified)
            end = name; /* All so far was the return type. */
        else if (*next != ':' || end - name < 2 || end[-1] != ':' || end[-2] != ':')
            *end++ = *next;
    }
    if (end - name > 2 && end[-1] == ':' && end[-2] == ':')
        end -= 2; /* It led to Rust's "::<T>". */
    *end = '\0';
    return name;
}

size_t length_before_cold(const char *symbol)
{
    static const char *const marks[] = {" [clone .cold", ".cold"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(symbol, marks[i]);
        const char *rest = mark ? mark + strlen(marks[i]) : NULL;
        if (mark && mark != symbol && rest[strspn(rest, ".0123456789]")] == '\0')
            return (size_t)(mark - symbol);
    }
    return strlen(symbol);
}
