#include "plugins/source_text.h"

#include "base/memory.h"

#include <ctype.h>
#include <regex.h>

static size_t literal_length(const char *start)
{
    size_t length = 1;
    for (; start[length] && start[length] != *start && start[length] != '\n'; length++)
        length += start[length] == '\\' && start[length + 1];
    return start[length] == *start ? length + 1 : 1;
}

static size_t comment_length(const char *start)
{
    if (start[0] != '/' || (start[1] != '/' && start[1] != '*'))
        return 0;
    if (start[1] == '/')
        return strcspn(start, "\r\n");
    const char *end = strstr(start + 2, "*/");
    return end ? (size_t)(end + 2 - start) : strlen(start);
}

char *without_comments(const char *text)
{
    char *copy = copy_string(text);
    for (char *next = copy; *next;) {
        size_t length = comment_length(next);
        memset(next, ' ', length);
        next += *next == '"' || *next == '\'' ? literal_length(next) : MAX(length, 1);
    }
    return copy;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

bool mentions(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = text; length && (found = strstr(found, word)); found++)
        if ((found == text || !is_word_byte(found[-1])) && !is_word_byte(found[length]))
            return true;
    return false;
}

char *next_match(const char **text, const char *pattern, int group)
{
    enum { MOST_GROUPS = 8 };
    regex_t compiled;
    regmatch_t places[MOST_GROUPS];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        out_of_memory();
    bool found = regexec(&compiled, *text, MOST_GROUPS, places, 0) == 0;
    regfree(&compiled);
    if (!found)
        return NULL;
    regmatch_t place = places[group];
    char *match = format_string("%.*s", place.rm_eo - place.rm_so, *text + MAX(place.rm_so, 0));
    *text += places[0].rm_eo;
    return match;
}

bool matches(const char *text, const char *pattern)
{
    char *match = next_match(&text, pattern, 0);
    bool found = match != NULL;
    free(match);
    return found;
}
