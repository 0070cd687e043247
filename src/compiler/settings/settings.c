#include "compiler/settings/settings.h"

#include "compiler/settings/options.h"
#include "runtime/protocol.h"

#include <math.h>

/* Cuts `separator` and a number from the end of `text`, if they are there. */
static bool cut_number(char *text, char separator, uint32_t *number)
{
    char *start = strrchr(text, separator);
    size_t length = start ? strlen(start + 1) : 0;
    if (length == 0 || length > 9 || strspn(start + 1, "0123456789") != length)
        return false;
    *number = (uint32_t)strtoul(start + 1, NULL, 10);
    *start = '\0';
    return true;
}

static bool take_branch(struct settings *settings, const char *value, struct bough_error *error)
{
    struct branch_choice *choice = array_push(&settings->branches);
    *choice = (struct branch_choice){copy_string(value), .number = UNIT_NONE};
    if (cut_number(choice->file, '=', &choice->number) && choice->number >= FIRST_AUTOMATIC_NUMBER)
        return fail(error, "--branch=%s: give a number below %d; the others are automatic", value,
                    FIRST_AUTOMATIC_NUMBER);
    if (!cut_number(choice->file, ':', &choice->column) || !*choice->file)
        return fail(error, "--branch takes FILE:LINE[:COLUMN][=NUMBER], not '%s'", value);
    if (!cut_number(choice->file, ':', &choice->line)) {
        choice->line = choice->column;
        choice->column = 0;
    }
    return true;
}

static bool take_growth(struct settings *settings, const char *value, struct bough_error *error)
{
    if (strcmp(value, "unlimited") == 0) {
        settings->growth = INFINITY;
        return true;
    }
    char *end;
    settings->growth = strtod(value, &end) / 100;
    return (end != value && (!*end || strcmp(end, "%") == 0) && settings->growth >= 0) ||
           fail(error, "--growth takes a percentage or 'unlimited', not '%s'", value);
}

static bool take_option(struct settings *settings, enum compiler_option key, const char *value,
                        struct bough_error *error)
{
    const struct {
        enum compiler_option key;
        bool *flag;
    } switches[] = {
        {OPTION_INSTRUMENT, &settings->instruments},
        {OPTION_LABEL, &settings->labels},
        {OPTION_SELECTS, &settings->selects},
        {OPTION_ALL_FUNCTIONS, &settings->all_functions},
        {OPTION_MEMORY, &settings->memory},
        {OPTION_IMMEDIATE, &settings->immediate},
        {OPTION_NO_CORRELATION, &settings->no_correlation},
        {OPTION_NO_INLINING, &settings->no_inlining},
        {OPTION_NO_SUPERBLOCKS, &settings->no_superblocks},
        {OPTION_NO_UNROLLING, &settings->no_unrolling},
        {OPTION_NO_LINKING, &settings->no_linking},
        {OPTION_NO_UNPREDICTABLE, &settings->no_unpredictable},
        {OPTION_NO_PREDICTABLE, &settings->no_predictable},
        {OPTION_NO_BOTH_FORMS, &settings->no_both_forms},
        {OPTION_NO_WEIGHTS, &settings->no_weights},
        {OPTION_FORCE, &settings->force},
        {OPTION_REMARKS, &settings->remarks},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        *switches[i].flag |= switches[i].key == key;
    if (key == OPTION_OPTIMIZE)
        settings->profile = value;
    else if (key == OPTION_ONLY_FUNCTION)
        *array_push(&settings->functions) = value;
    else if (key == OPTION_ONLY_FILE)
        *array_push(&settings->files) = value;
    else if (key == OPTION_ONLY_BRANCH)
        return take_branch(settings, value, error);
    else if (key == OPTION_GROWTH)
        return take_growth(settings, value, error);
    return true;
}

static const struct argp_option *option_named(const char *word)
{
    size_t length = strcspn(word, "=");
    for (size_t i = 0; strncmp(word, "--", 2) == 0 && i < COUNT_OF(compiler_options); i++) {
        const char *name = compiler_options[i].name;
        if (name && strlen(name) == length - 2 && strncmp(word + 2, name, length - 2) == 0)
            return &compiler_options[i];
    }
    return NULL;
}

/* Whether clang passes the next word on to some other program. */
static bool shields_next(const char *word)
{
    return strncmp(word, "-X", 2) == 0 || strcmp(word, "-mllvm") == 0 || strcmp(word, "-o") == 0;
}

static bool check_purpose(const struct settings *settings, unsigned groups,
                          struct bough_error *error)
{
    if (!settings->labels && !settings->instruments && !settings->profile)
        return fail(error, "say what to do, with --instrument, --label or --optimize=PROFILE");
    if (groups & 1 && !settings->labels && !settings->instruments)
        return fail(error, "options that choose what to report need --instrument or --label");
    return !(groups & 2) || settings->profile ||
           fail(error, "options that tune the optimizer need --optimize=PROFILE");
}

bool settings_parse(struct settings *settings, char **words, struct bough_error *error)
{
    *settings = (struct settings){.growth = -1};
    unsigned groups = 0;
    for (bool only_files = false; *words; words++) {
        only_files |= strcmp(*words, "--") == 0;
        const struct argp_option *option = only_files ? NULL : option_named(*words);
        if (!option) {
            *array_push(&settings->rest) = *words;
            if (shields_next(*words) && words[1])
                *array_push(&settings->rest) = *++words;
            continue;
        }
        const char *equals = strchr(*words, '=');
        if (equals && !option->arg)
            return fail(error, "--%s takes no value", option->name);
        const char *value = equals ? equals + 1 : option->arg ? *++words : "";
        if (option->arg && (!value || !*value))
            return fail(error, "--%s needs a value: %s", option->name, option->arg);
        if (!take_option(settings, (enum compiler_option)option->key, value, error))
            return false;
        if (option->key >= OPTION_ONLY_FUNCTION)
            groups |= option->key >= OPTION_NO_CORRELATION ? 2 : 1;
    }
    return check_purpose(settings, groups, error);
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < settings->branches.count; i++)
        free(settings->branches.items[i].file);
    free(settings->branches.items);
    free(settings->functions.items);
    free(settings->files.items);
    free(settings->rest.items);
}
