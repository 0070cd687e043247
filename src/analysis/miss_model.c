/* Puts any direction predictor of src/predict in the default model's place. */
#include "analysis/miss_model.h"

#include "predict/predictor.h"

#include <string.h>

struct chosen_model {
    struct miss_model base;
    struct design *design;
    struct predictor *predictor; /* Of the current stream. */
    ARRAY(uint32_t) misses;
    struct bough_error error;
};

static bool begin_chosen(struct miss_model *base, const struct bough_summary *trace,
                         const char *name, struct bough_error *error)
{
    return design_accepts(((struct chosen_model *)base)->design, trace, name, error);
}

static void run_chosen(struct miss_model *base, const struct bough_batch *batch, uint8_t *missed)
{
    struct chosen_model *model = (struct chosen_model *)base;
    if (batch->starts_stream && !base->failure) {
        if (model->predictor)
            predictor_free(model->predictor);
        model->predictor = predictor_create(model->design, &model->error);
        base->failure = model->predictor ? NULL : &model->error;
    }
    memset(missed, 0, batch->count);
    uint32_t *misses = array_extend(&model->misses, batch->count);
    size_t count = model->predictor ? predictor_run(model->predictor, batch, misses) : 0;
    for (size_t i = 0; i < count; i++)
        missed[misses[i]] = 1;
}

static void close_chosen(struct miss_model *base)
{
    struct chosen_model *model = (struct chosen_model *)base;
    if (model->predictor)
        predictor_free(model->predictor);
    design_free(model->design);
    free(model->misses.items);
    free(model);
}

struct miss_model *miss_model_open(const char *spec, struct bough_error *error)
{
    if (!spec || strcmp(spec, "default") == 0)
        return core_model_open();
    struct design *design = design_parse(spec, error);
    if (!design)
        return NULL;
    if (design_scope(design) != SCORES_DIRECTIONS || design_uses_hindsight(design)) {
        error_set(error, "%s: does not predict directions as a run goes; use it with 'bough sim'",
                  spec);
        design_free(design);
        return NULL;
    }
    struct chosen_model *model = allocate(1, sizeof *model);
    model->base = (struct miss_model){.name = design_name(design),
                                      .facts = design_facts(design),
                                      .begin_trace = begin_chosen,
                                      .run = run_chosen,
                                      .close = close_chosen};
    model->design = design;
    return &model->base;
}
