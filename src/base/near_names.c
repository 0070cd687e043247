#include "base/near_names.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdbool.h>

enum { LONGEST_WANTED = 200, SHORTEST_PART = 3 };

/* The fewest edits that make `wanted` a part of `name`, whatever the case. Swapping two neighbours
 * is one edit. */
static size_t edits_to_occur(const char *wanted, size_t length, const char *name)
{
    size_t columns[3][LONGEST_WANTED + 1], least = length;
    for (size_t i = 0; i <= length; i++)
        columns[0][i] = columns[1][i] = columns[2][i] = i;
    for (size_t k = 0; name[k]; k++) {
        size_t *now = columns[k % 3];
        const size_t *last = columns[(k + 2) % 3], *before = columns[(k + 1) % 3];
        for (size_t i = 1; i <= length; i++) {
            bool differs = tolower((unsigned char)wanted[i - 1]) != tolower((unsigned char)name[k]);
            now[i] = MIN(last[i - 1] + differs, MIN(last[i], now[i - 1]) + 1);
            if (i > 1 && k > 0 && wanted[i - 1] == name[k - 1] && wanted[i - 2] == name[k])
                now[i] = MIN(now[i], before[i - 2] + 1);
        }
        least = MIN(least, now[length]);
    }
    return least;
}

void near_names_offer(struct near_names *near, const char *name)
{
    const char *wanted = near->wanted + strspn(near->wanted, "*");
    size_t length = MIN(strcspn(wanted, "*("), LONGEST_WANTED), size = strlen(name);
    size_t edits = edits_to_occur(wanted, length, name);
    if (size >= SHORTEST_PART && strncasecmp(wanted, name, size) == 0)
        edits = MIN(edits, length / 4);
    if (size == 0 || edits > length / 4)
        return;
    /* Among equally good ones, the least extra text wins. */
    struct near_name entry = {.distance = (edits << 16) + MAX(size, length) - MIN(size, length)};
    for (size_t i = 0; i < MOST_NEAR_NAMES; i++)
        if (near->best[i].name && strcmp(near->best[i].name, name) == 0)
            return;
    entry.name = copy_string(name);
    for (size_t i = 0; i < MOST_NEAR_NAMES && entry.name; i++) {
        struct near_name held = near->best[i];
        if (!held.name || entry.distance < held.distance) {
            near->best[i] = entry;
            entry = held;
        }
    }
    free(entry.name);
}

char *near_names_finish(struct near_names *near)
{
    if (!near->best[0].name)
        return NULL;
    struct draft text;
    FILE *out = draft_begin(&text);
    for (size_t i = 0; i < MOST_NEAR_NAMES && near->best[i].name; i++) {
        bool is_last = i + 1 == MOST_NEAR_NAMES || !near->best[i + 1].name;
        const char *before = is_last ? " or " : ", ";
        fprintf(out, "%s%s", i == 0 ? "did you mean " : before, near->best[i].name);
        free(near->best[i].name);
    }
    fputc('?', out);
    return draft_finish(&text);
}
