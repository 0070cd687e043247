/* From a SPEC to its designs. */
#include "plugins/build.h"
#include "predict/spec.h"

/* One SPEC, with the values of each setting written out. */
struct grid {
    struct spec spec;
    const struct model *model;
    const char *preset_settings;
    value_list *values; /* By setting. */
    size_t points;
};

static bool find_model(struct grid *grid, struct bough_error *error)
{
    const char *name = grid->spec.name;
    for (size_t i = 0; models[i]; i++)
        if (strcasecmp(name, models[i]->name) == 0)
            grid->model = models[i];
    for (const struct preset *preset = presets; preset->name; preset++) {
        if (strcasecmp(name, preset->name) == 0) {
            grid->model = preset->model;
            grid->preset_settings = preset->settings;
        }
    }
    if (!grid->model && names_plugin(name))
        grid->model = &plugin_model;
    return grid->model || fail(error, "unknown predictor; 'bough predictors' lists them");
}

static bool takes_text(const struct model *model, const char *name)
{
    for (const struct key *key = model->keys; key->name; key++)
        if (strcasecmp(key->name, name) == 0)
            return key->is_text;
    return false;
}

static bool expand_grid(struct grid *grid, size_t room, struct bough_error *error)
{
    grid->values = allocate(grid->spec.settings.count, sizeof *grid->values);
    grid->points = 1;
    for (size_t i = 0; i < grid->spec.settings.count && grid->points <= room; i++) {
        const struct setting *setting = &grid->spec.settings.items[i];
        if (takes_text(grid->model, setting->key))
            *array_push(&grid->values[i]) = copy_string(setting->value);
        else if (!spec_expand(setting->value, &grid->values[i], error))
            return false;
        grid->points *= grid->values[i].count;
    }
    if (grid->points <= room)
        return true;
    return room == 1 ? fail(error, "is a sweep, where one predictor is wanted; give single values")
                     : fail(error, "makes more than %d predictors; narrow it", MAX_DESIGNS);
}

static void free_grid(struct grid *grid)
{
    for (size_t i = 0; grid->values && i < grid->spec.settings.count; i++) {
        for (size_t k = 0; k < grid->values[i].count; k++)
            free(grid->values[i].items[k]);
        free(grid->values[i].items);
    }
    free(grid->values);
    spec_free(&grid->spec);
}

static bool fill_design(const struct grid *grid, size_t point, struct design *design,
                        struct bough_error *error)
{
    design->name = copy_string(grid->spec.name);
    size_t stride = grid->points;
    for (size_t i = 0; i < grid->spec.settings.count; i++) {
        const value_list *values = &grid->values[i];
        stride /= values->count;
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the points are the counts' product. */
        char *value = values->items[point / stride % values->count];
        struct setting setting = {grid->spec.settings.items[i].key, value};
        char *name =
            format_string("%s%c%s=%s", design->name, i ? ',' : ':', setting.key, setting.value);
        free(design->name);
        design->name = name;
        /* A plug-in's keys are its own: it finds them in the name. */
        if (grid->model != &plugin_model && !design_set(design, &setting, error))
            return false;
    }
    return grid->model->settle(design, error);
}

static bool parse(const char *text, size_t room, design_list *designs, struct bough_error *error)
{
    struct grid grid = {0};
    struct bough_error cause;
    bool ok = spec_split(text, &grid.spec, &cause) && find_model(&grid, &cause) &&
              expand_grid(&grid, room, &cause);
    for (size_t point = 0; ok && point < grid.points; point++) {
        struct design *design = design_with_defaults(grid.model, grid.preset_settings);
        *array_push(designs) = design;
        ok = fill_design(&grid, point, design, &cause);
    }
    free_grid(&grid);
    return ok || fail(error, "%.200s: %s", text, cause.message);
}

bool designs_parse(const char *spec, design_list *designs, struct bough_error *error)
{
    return parse(spec, MAX_DESIGNS - designs->count, designs, error);
}

struct design *design_parse(const char *spec, struct bough_error *error)
{
    design_list designs = {0};
    struct design *design = NULL;
    if (parse(spec, 1, &designs, error) && designs.count == 1)
        design = designs.items[--designs.count];
    designs_free(&designs);
    return design;
}

void design_free(struct design *design)
{
    if (!design)
        return;
    if (design->shared)
        design->model->release(design->shared);
    for (size_t i = 0; i < MAX_KEYS; i++)
        free(design->texts[i]);
    free(design->name);
    free(design);
}

void designs_free(design_list *designs)
{
    for (size_t i = 0; i < designs->count; i++)
        design_free(designs->items[i]);
    free(designs->items);
    *designs = (design_list){0};
}
