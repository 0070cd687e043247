/* Loads plug-ins. Many keep their tables in globals, so each instance is a copy of its own. */
#include "base/say.h"
#include "plugins/crashes.h"
#include "predict/spec.h"

#include <bough/predictor.h>
#include <dlfcn.h>
#include <stdatomic.h>

#define MAX_STATE_SIZE (UINT64_C(4) << 30)

/* What a design's instances share. */
struct prototype {
    struct built_plugin built;
    struct design *base; /* The TAGE-SC-L whose predictions an entry for 2025 is given, or NULL. */
    atomic_bool has_warned;
};

struct instance {
    void *library, *state;
    const struct bough_plugin *plugin;
    const struct design *design;
    void (*take_base_predictions)(const bool *predictions); /* NULL if it wants none. */
    struct predictor *base;
};

static bool check_plugin(const struct bough_plugin *plugin, struct bough_error *error)
{
    if (!plugin)
        return fail(error, "defines no predictor; end the file with BOUGH_PREDICTOR(...)");
    if (plugin->version > BOUGH_PLUGIN_VERSION)
        return fail(error, "needs plug-in interface %u, and this bough has %d; build it again",
                    plugin->version, BOUGH_PLUGIN_VERSION);
    if (plugin->version == 0 || !plugin->run)
        return fail(error, "lacks a function; give BOUGH_PREDICTOR both .predict and .update");
    return plugin->state_size <= MAX_STATE_SIZE ||
           fail(error, "its state is over 4 GiB; make its tables smaller");
}

static bool load(const struct design *design, struct instance *instance, struct bough_error *error)
{
    const struct prototype *prototype = design->shared;
    instance->design = design;
    user_code_begin(design->name);
    instance->library = plugin_load_copy(&prototype->built.object, error);
    user_code_end();
    if (!instance->library)
        return false;
    const struct bough_plugin *(*describe)(void) = dlsym(instance->library, "bough_plugin");
    instance->plugin = describe ? describe() : NULL;
    instance->take_base_predictions = dlsym(instance->library, "bough_take_base_predictions");
    if (check_plugin(instance->plugin, error))
        return true;
    dlclose(instance->library);
    return false;
}

static void release(void *shared)
{
    struct prototype *prototype = shared;
    free(prototype->built.object.items);
    design_free(prototype->base);
    free(prototype);
}

static bool settle(struct design *design, struct bough_error *error)
{
    struct prototype *prototype = design->shared = allocate(1, sizeof *prototype);
    struct spec spec;
    struct instance trial;
    bool ok = spec_split(design->name, &spec, error) &&
              plugin_build(&spec, &prototype->built, error) && load(design, &trial, error);
    spec_free(&spec);
    if (!ok)
        return false;
    design->storage_bits = trial.plugin->storage_bits;
    design->hides_storage = trial.plugin->storage_bits == 0;
    design->facts = trial.plugin->facts & (BOUGH_UNCONDITIONALS | BOUGH_TARGETS);
    dlclose(trial.library);
    return !trial.take_base_predictions ||
           (prototype->base = design_parse("tage-sc-l:kb=64", error));
}

static void *create(const struct design *design, struct bough_error *error)
{
    struct instance *instance = allocate(1, sizeof *instance);
    if (!load(design, instance, error)) {
        free(instance);
        return NULL;
    }
    const struct prototype *prototype = design->shared;
    instance->base = prototype->base ? predictor_create(prototype->base, error) : NULL;
    /* Aligned for any vector type, since a plug-in is compiled for this processor. */
    enum { ALIGNMENT = 64 };
    size_t size = (instance->plugin->state_size / ALIGNMENT + 1) * ALIGNMENT;
    instance->state = aligned_alloc(ALIGNMENT, size);
    if (!instance->state)
        out_of_memory();
    memset(instance->state, 0, size);
    user_code_begin(design->name);
    if (instance->plugin->start)
        instance->plugin->start(instance->state);
    user_code_end();
    return instance;
}

static void destroy(void *state)
{
    struct instance *instance = state;
    user_code_begin(instance->design->name);
    if (instance->plugin->stop)
        instance->plugin->stop(instance->state);
    dlclose(instance->library);
    user_code_end();
    predictor_free(instance->base);
    free(instance->state);
    free(instance);
}

static void predict_by_base(struct predictor *base, const struct view *view, uint32_t *misses,
                            bool *predictions)
{
    size_t count = predictor_run_view(base, view, misses);
    for (size_t i = 0, missed = 0; i < view->count; i++) {
        bool is_missed = missed < count && misses[missed] == view->positions[i];
        predictions[i] = view_taken(view, i) != is_missed;
        missed += is_missed;
    }
}

static size_t run(void *state, const struct view *view, uint32_t *misses)
{
    struct instance *instance = state;
    struct prototype *prototype = instance->design->shared;
    if (prototype->built.reads_targets && !view->batch.targets && view->batch.count > 0 &&
        !atomic_exchange(&prototype->has_warned, true))
        say("warning: %s reads branch targets, which the trace lacks; it is given 0",
            instance->design->name);
    bool predictions[VIEW_SIZE];
    if (instance->base) {
        predict_by_base(instance->base, view, misses, predictions);
        instance->take_base_predictions(predictions);
    }
    user_code_begin(instance->design->name);
    size_t count = instance->plugin->run(instance->state, &view->batch, misses);
    user_code_end();
    return count;
}

const struct model plugin_model = {
    .name = "plug-in",
    .settle = settle,
    .release = release,
    .create = create,
    .destroy = destroy,
    .run = run,
};
