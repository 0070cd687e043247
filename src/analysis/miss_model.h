/* What the report asks of a predictor, and the one that it uses by default. */
#ifndef BOUGH_ANALYSIS_MISS_MODEL_H
#define BOUGH_ANALYSIS_MISS_MODEL_H

#include <bough/reader.h>

/* An implementation begins with this. */
struct miss_model {
    const char *name;
    bool predicts_targets; /* Of indirect jumps, calls and returns. */
    unsigned facts;        /* enum bough_fact: what it asks of a pass. */
    /* Fails if the model cannot work on this trace. */
    bool (*begin_trace)(struct miss_model *model, const struct bough_summary *trace,
                        const char *name, struct bough_error *error);
    /* Sets a 0 or 1 in `missed` for each event. Starts afresh with each stream. */
    void (*run)(struct miss_model *model, const struct bough_batch *batch, uint8_t *missed);
    void (*close)(struct miss_model *model);
    const struct bough_error *failure; /* Set if `run` could not do its work. */
    bool is_default;
};

/* A predictor like a current processor's. */
struct miss_model *core_model_open(void);
/* The predictor that a SPEC names, or for NULL the default. */
struct miss_model *miss_model_open(const char *spec, struct bough_error *error);

#endif
