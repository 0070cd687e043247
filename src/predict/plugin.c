/* Loads plug-ins. Many keep their tables in globals, so each instance is a copy of its own. */
#include "predict/spec.h"

#include <bough/predictor.h>
#include <dlfcn.h>

#define MAX_STATE_SIZE (UINT64_C(4) << 30)

struct instance {
    void *library, *state;
    const struct bough_plugin *plugin;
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

static bool load(const file_image *object, struct instance *instance, struct bough_error *error)
{
    instance->library = plugin_load_copy(object, error);
    if (!instance->library)
        return false;
    const struct bough_plugin *(*describe)(void) = dlsym(instance->library, "bough_plugin");
    instance->plugin = describe ? describe() : NULL;
    if (check_plugin(instance->plugin, error))
        return true;
    dlclose(instance->library);
    return false;
}

static void release(void *shared)
{
    free(((file_image *)shared)->items);
    free(shared);
}

static bool settle(struct design *design, struct bough_error *error)
{
    design->shared = allocate(1, sizeof(file_image));
    struct spec spec;
    struct instance trial;
    bool ok = spec_split(design->name, &spec, error) &&
              plugin_build(&spec, design->shared, error) && load(design->shared, &trial, error);
    spec_free(&spec);
    if (!ok)
        return false;
    design->storage_bits = trial.plugin->storage_bits;
    design->hides_storage = trial.plugin->storage_bits == 0;
    design->facts = trial.plugin->facts & (BOUGH_UNCONDITIONALS | BOUGH_TARGETS);
    dlclose(trial.library);
    return true;
}

static void *create(const struct design *design, struct bough_error *error)
{
    struct instance *instance = allocate(1, sizeof *instance);
    if (!load(design->shared, instance, error)) {
        free(instance);
        return NULL;
    }
    /* Aligned for any vector type, since a plug-in is compiled for this processor. */
    enum { ALIGNMENT = 64 };
    size_t size = (instance->plugin->state_size / ALIGNMENT + 1) * ALIGNMENT;
    instance->state = aligned_alloc(ALIGNMENT, size);
    if (!instance->state)
        out_of_memory();
    memset(instance->state, 0, size);
    if (instance->plugin->start)
        instance->plugin->start(instance->state);
    return instance;
}

static void destroy(void *state)
{
    struct instance *instance = state;
    if (instance->plugin->stop)
        instance->plugin->stop(instance->state);
    dlclose(instance->library);
    free(instance->state);
    free(instance);
}

static size_t run(void *state, const struct view *view, uint32_t *misses)
{
    struct instance *instance = state;
    return instance->plugin->run(instance->state, &view->batch, misses);
}

const struct model plugin_model = {
    .name = "plug-in",
    .settle = settle,
    .release = release,
    .create = create,
    .destroy = destroy,
    .run = run,
};
