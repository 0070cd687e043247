#include "predict/spec.h"

#include <ctype.h>
#include <errno.h>

enum { MAX_SPEC_LENGTH = 4096, MAX_NESTING = 4 };

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Ends the first setting at its comma and moves *rest past it, or to NULL after the last. */
static bool cut_setting(char **rest, struct bough_error *error)
{
    int depth = 0;
    char *next = *rest;
    for (; *next && (depth > 0 || *next != ','); next++) {
        depth += (*next == '[') - (*next == ']');
        if (depth > MAX_NESTING)
            return fail(error, "brackets nest more than %d deep; use fewer", MAX_NESTING);
        if (depth < 0)
            break;
    }
    if (depth != 0)
        return fail(error, "its brackets do not match");
    *rest = *next ? next + 1 : NULL;
    *next = '\0';
    return true;
}

bool spec_split(const char *text, struct spec *spec, struct bough_error *error)
{
    *spec = (struct spec){.text = copy_string(text)};
    if (strlen(text) > MAX_SPEC_LENGTH)
        return fail(error, "longer than %d bytes; give several -p options", MAX_SPEC_LENGTH);
    char *rest = strchr(spec->text, ':');
    if (rest)
        *rest++ = '\0';
    spec->name = trimmed(spec->text);
    while (rest && *rest) {
        char *key = rest;
        if (!cut_setting(&rest, error))
            return false;
        char *value = strchr(key, '=');
        if (!value)
            return fail(error, "'%s' is not KEY=VALUE; part the values of a list with /", key);
        *value++ = '\0';
        key = trimmed(key);
        for (size_t i = 0; i < spec->settings.count; i++)
            if (strcasecmp(spec->settings.items[i].key, key) == 0)
                return fail(error, "%s is given twice; for a sweep, write %s=A/B", key, key);
        *array_push(&spec->settings) = (struct setting){key, trimmed(value)};
    }
    return true;
}

void spec_free(struct spec *spec)
{
    free(spec->text);
    free(spec->settings.items);
}

static bool parse_whole(const char *text, long *number)
{
    char *end;
    errno = 0;
    *number = strtol(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool expand_item(char *item, value_list *values, struct bough_error *error)
{
    char *dots = strstr(item, "..");
    if (!dots) {
        *array_push(values) = copy_string(item);
        return true;
    }
    *dots = '\0';
    long first, last;
    if (!parse_whole(item, &first) || !parse_whole(dots + 2, &last) || first > last)
        return fail(error, "'%s..%s' is not a rising range such as 10..20", item, dots + 2);
    if (last - first >= MAX_DESIGNS - (long)values->count)
        return fail(error, "%ld..%ld makes more than %d predictors; narrow it", first, last,
                    MAX_DESIGNS);
    for (long step = 0; step <= last - first; step++)
        *array_push(values) = format_string("%ld", first + step);
    return true;
}

bool spec_expand(const char *value, value_list *values, struct bough_error *error)
{
    char *copy = copy_string(value), *rest = copy;
    bool ok = true;
    while (ok && rest)
        ok = expand_item(trimmed(strsep(&rest, "/")), values, error);
    free(copy);
    return ok;
}

char *key_spelling(const struct key *key, int value)
{
    if (!key->words)
        return format_string("%d", value);
    const char *word = key->words;
    for (; value > 0; value--)
        word += strcspn(word, "|") + 1;
    return format_string("%.*s", (int)strcspn(word, "|"), word);
}

static bool parse_word(const struct key *key, const char *text, int *value,
                       struct bough_error *error)
{
    *value = 0;
    for (const char *word = key->words;; ++*value) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncasecmp(word, text, length) == 0)
            return true;
        if (!word[length])
            return fail(error, "%s takes one of %s, not '%s'", key->name, key->words, text);
        word += length + 1;
    }
}

static bool fail_on_unknown_key(const struct model *model, const char *name,
                                struct bough_error *error)
{
    char *known = copy_string(model->keys[0].name ? model->keys[0].name : "no keys");
    for (const struct key *key = model->keys; key->name && key[1].name; key++) {
        char *longer = format_string("%s, %s", known, key[1].name);
        free(known);
        known = longer;
    }
    error_set(error, "unknown key '%s'; it takes %s", name, known);
    free(known);
    return false;
}

bool design_set(struct design *design, const struct setting *setting, struct bough_error *error)
{
    const struct key *key = design->model->keys;
    while (key->name && strcasecmp(key->name, setting->key) != 0)
        key++;
    if (!key->name)
        return fail_on_unknown_key(design->model, setting->key, error);
    size_t index = (size_t)(key - design->model->keys), length = strlen(setting->value);
    if (key->is_text) {
        size_t bracket = setting->value[0] == '[' && setting->value[length - 1] == ']';
        free(design->texts[index]);
        design->texts[index] =
            format_string("%.*s", (int)(length - 2 * bracket), setting->value + bracket);
        return true;
    }
    if (key->words)
        return parse_word(key, setting->value, &design->values[index], error);
    long number;
    if (!parse_whole(setting->value, &number) || number < key->least || number > key->most)
        return fail(error, "%s (%s) takes a whole number from %d to %d, not '%s'", key->name,
                    key->help, key->least, key->most, setting->value);
    design->values[index] = (int)number;
    return true;
}

struct design *design_with_defaults(const struct model *model, const char *settings)
{
    struct design *design = allocate(1, sizeof *design);
    design->model = model;
    design->scope = model->scope;
    for (size_t i = 0; model->keys[i].name; i++)
        design->values[i] = model->keys[i].fallback;
    char *text = format_string(":%s", settings ? settings : "");
    struct spec spec;
    struct bough_error error;
    bool ok = spec_split(text, &spec, &error);
    for (size_t i = 0; ok && i < spec.settings.count; i++)
        ok = design_set(design, &spec.settings.items[i], &error);
    if (!ok)
        abort(); /* The table of presets is wrong. */
    spec_free(&spec);
    free(text);
    return design;
}
