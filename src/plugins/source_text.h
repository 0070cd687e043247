/* Looking for things in users' C and C++, without parsing it. */
#ifndef BOUGH_PLUGINS_SOURCE_TEXT_H
#define BOUGH_PLUGINS_SOURCE_TEXT_H

#include <stdbool.h>

/* A copy, to free, with comments blanked. */
char *without_comments(const char *text);
/* Whether the word stands alone somewhere. */
bool mentions(const char *text, const char *word);

/* Patterns are POSIX extended, and lines mean nothing to them. */
bool matches(const char *text, const char *pattern);
/* Returns a group of the next match, to free, and moves past that match; or NULL. */
char *next_match(const char **text, const char *pattern, int group);

#endif
