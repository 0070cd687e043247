#include "predict/listing.h"

#include "predict/spec.h"

/* The keys and their values, parted by blanks so that the line can wrap. */
static char *spell_defaults(const struct design *design)
{
    char *text = copy_string("");
    for (size_t i = 0; design->model->keys[i].name; i++) {
        const struct key *key = &design->model->keys[i];
        char *value = key->is_text ? copy_string("[...]") : key_spelling(key, design->values[i]);
        char *longer = format_string("%s%s%s=%s", text, i ? " " : "", key->name, value);
        free(value);
        free(text);
        text = longer;
    }
    return text;
}

static bool add_predictor(const char *name, const char *summary, struct table *table,
                          struct bough_error *error)
{
    struct design *design = design_parse(name, error);
    if (!design)
        return false;
    char *keys = spell_defaults(design);
    table_row(table, (struct cell[]){cell_text(name), cell_text(design->model->name),
                                     cell_count(design->storage_bits), cell_text(summary),
                                     cell_text(keys)});
    free(keys);
    design_free(design);
    return true;
}

static bool tabulate_keys(const char *name, struct table *table, struct bough_error *error)
{
    static const struct column columns[] = {
        {"key", 0, NULL}, {"default", 0, NULL}, {"values", 0, NULL}, {"meaning", 0, NULL}};
    struct design *design = design_parse(name, error);
    if (!design)
        return false;
    if (design_states_storage(design))
        table_summary(table, "storage_bits", cell_count(design->storage_bits));
    table_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; design->model->keys[i].name; i++) {
        const struct key *key = &design->model->keys[i];
        char *value = key_spelling(key, design->values[i]);
        char *range = format_string("%d..%d", key->least, key->most);
        table_row(table, (struct cell[]){cell_text(key->name),
                                         cell_text(key->is_text ? design->texts[i] : value),
                                         cell_text(key->is_text ? "text"
                                                   : key->words ? key->words
                                                                : range),
                                         cell_text(key->help)});
        free(value);
        free(range);
    }
    design_free(design);
    return true;
}

bool tabulate_predictors(const char *name, struct table *table, struct bough_error *error)
{
    static const struct column columns[] = {{"predictor", 0, NULL},
                                            {"family", COLUMN_FOR_PROGRAMS, NULL},
                                            {"storage_bits", 0, "bits"},
                                            {"summary", COLUMN_ELASTIC, NULL},
                                            {"keys", COLUMN_BELOW, NULL}};
    if (name)
        return tabulate_keys(name, table, error);
    table_columns(table, columns, COUNT_OF(columns));
    bool ok = true;
    for (size_t i = 0; ok && models[i]; i++)
        ok = add_predictor(models[i]->name, models[i]->summary, table, error);
    for (const struct preset *preset = presets; ok && preset->name; preset++)
        ok = add_predictor(preset->name, preset->summary, table, error);
    return ok;
}
