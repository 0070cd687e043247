/* A whole core's predictors: directions, indirect targets and returns. Each part is built in
 * (core_tables.h) unless a key names another predictor for it. */
#include "predict/core_tables.h"
#include "predict/model.h"
#include "trace/catalog.h"

enum { CPU, BITS, TARGET_BITS, DEPTH, SCORES, FIRST_PART };
enum { DIRECTIONS, INDIRECT, RETURNS, PARTS };

static const enum scope part_scopes[PARTS] = {SCORES_DIRECTIONS, SCORES_INDIRECT, SCORES_RETURNS};

struct plan {
    struct predictor_geometry geometry;
    struct design *parts[PARTS]; /* NULL where it is built in. */
};

struct core {
    const struct design *design;
    struct core_tables *tables;
    struct predictor *parts[PARTS];
    bool is_plain; /* All is built in, and all is scored. */
    uint32_t part_misses[VIEW_SIZE];
};

static void release(void *shared)
{
    struct plan *plan = shared;
    for (int part = 0; part < PARTS; part++)
        design_free(plan->parts[part]);
    free(plan);
}

/* The part that a design can be, or PARTS. A target buffer can stand in for the indirect one. */
static int part_for(const struct design *design)
{
    int part = 0;
    while (part < PARTS && part_scopes[part] != design->scope)
        part++;
    return design->uses_hindsight ? PARTS : design->scope == SCORES_TAKEN ? INDIRECT : part;
}

static bool settle_part(struct design *design, int part, struct bough_error *error)
{
    struct plan *plan = design->shared;
    const char *spec = design->texts[FIRST_PART + part];
    if (spec && !(plan->parts[part] = design_parse(spec, error)))
        return false;
    const struct design *chosen = plan->parts[part];
    if (chosen && part_for(chosen) != part)
        return fail(error, "%s does not predict %s as a run goes; choose another", spec,
                    design->model->keys[FIRST_PART + part].name);
    if (design->scope == SCORES_ALL || design->scope == part_scopes[part])
        design->storage_bits +=
            chosen ? chosen->storage_bits : core_tables_bits(&plan->geometry, part_scopes[part]);
    design->required_facts |= chosen ? chosen->required_facts : 0;
    design->hides_storage |= chosen && chosen->hides_storage;
    return true;
}

static bool settle(struct design *design, struct bough_error *error)
{
    struct plan *plan = design->shared = allocate(1, sizeof *plan);
    struct predictor_geometry *geometry = &plan->geometry;
    *geometry = cpus[design->values[CPU]].predictor;
    int *sizes[] = {[BITS] = &geometry->direction_bits,
                    [TARGET_BITS] = &geometry->target_bits,
                    [DEPTH] = &geometry->return_stack};
    for (int key = BITS; key <= DEPTH; key++)
        *sizes[key] = design->values[key] =
            design->values[key] == DERIVED ? *sizes[key] : design->values[key];
    design->scope = design->values[SCORES] ? part_scopes[design->values[SCORES] - 1] : SCORES_ALL;
    design->facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_MARKS;
    if (design->scope == SCORES_INDIRECT || design->scope == SCORES_RETURNS)
        design->required_facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS;
    design->ignores_histories = design->reads_only_batch = true;
    bool ok = true;
    for (int part = 0; ok && part < PARTS; part++)
        ok = settle_part(design, part, error);
    return ok;
}

static void destroy(void *state)
{
    struct core *core = state;
    core_tables_free(core->tables);
    for (int part = 0; part < PARTS; part++)
        predictor_free(core->parts[part]);
    free(core);
}

static void *create(const struct design *design, struct bough_error *error)
{
    const struct plan *plan = design->shared;
    struct core *core = allocate(1, sizeof *core);
    core->design = design;
    core->tables = core_tables_create(&plan->geometry);
    core->is_plain = design->scope == SCORES_ALL;
    for (int part = 0; part < PARTS; part++) {
        core->is_plain &= !plan->parts[part];
        if (plan->parts[part] &&
            !(core->parts[part] = predictor_create(plan->parts[part], error))) {
            destroy(core);
            return NULL;
        }
    }
    return core;
}

static void begin(void *state, const struct stream_start *start)
{
    struct core *core = state;
    core_tables_begin(core->tables, start);
    for (int part = 0; part < PARTS; part++)
        if (core->parts[part])
            predictor_begin(core->parts[part], start);
}

static int part_at(const struct bough_batch *batch, size_t position)
{
    const struct bough_site *site = site_at(batch, position);
    return site_is_conditional(site)      ? DIRECTIONS
           : site->kind == BOUGH_RETURN   ? RETURNS
           : site->flags & BOUGH_INDIRECT ? INDIRECT
                                          : PARTS;
}

static size_t run(void *state, const struct view *view, uint32_t *misses)
{
    struct core *core = state;
    const struct bough_batch *batch = &view->batch;
    size_t count = core_tables_run(core->tables, batch, misses);
    if (core->is_plain)
        return count;
    bool missed[VIEW_SIZE] = {0};
    for (int part = 0; part < PARTS; part++) {
        if (core->design->scope != SCORES_ALL && core->design->scope != part_scopes[part])
            continue;
        struct predictor *chosen = core->parts[part];
        const uint32_t *list = chosen ? core->part_misses : misses;
        size_t length = chosen ? predictor_run(chosen, batch, core->part_misses) : count;
        for (size_t i = 0; i < length; i++)
            missed[list[i]] |= part_at(batch, list[i]) == part;
    }
    count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        misses[count] = i;
        count += missed[i];
    }
    return count;
}

#define PART_KEY(key, text)                                                                        \
    {                                                                                              \
        .name = (key), .is_text = true, .help = "[SPEC] " text                                     \
    }

const struct model core_model = {
    .name = "core",
    .summary = "the report's: directions, indirect targets and returns, as in a current processor",
    .keys = {WORD_KEY("cpu", CPU_NAMES, "the core whose sizes the next three keys start from"),
             NUMBER_KEY("bits", DERIVED, 1, 24, "log2 of the entries in each direction table"),
             NUMBER_KEY("target-bits", DERIVED, 1, 24, "the same for indirect targets"),
             NUMBER_KEY("depth", DERIVED, 1, 1 << 20, "entries in the return stack"),
             WORD_KEY("scores", "all|directions|indirect|returns", "the misses that count"),
             PART_KEY("directions", "in place of the direction tables"),
             PART_KEY("indirect", "in place of the target tables"),
             PART_KEY("returns", "in place of the return stack")},
    .settle = settle,
    .release = release,
    .create = create,
    .destroy = destroy,
    .begin = begin,
    .run = run,
};

static struct design *renamed(struct design *design, const char *name)
{
    if (design) {
        free(design->name);
        design->name = copy_string(name);
    }
    return design;
}

struct design *design_parse_core(const char *spec, const char *cpu, struct bough_error *error)
{
    bool is_default = !spec || strcmp(spec, "default") == 0;
    struct design *chosen = design_parse(is_default ? "core" : spec, error);
    if (!chosen || (!is_default && chosen->scope == SCORES_ALL))
        return chosen;
    int part = part_for(chosen);
    char *name = copy_string(is_default ? cpu ? cpu : "default" : chosen->name);
    char *whole = format_string("core:cpu=%s,%s=[%s]", cpu ? cpu : "default",
                                core_model.keys[FIRST_PART + MIN(part, RETURNS)].name, name);
    design_free(chosen);
    struct design *design = NULL;
    if (is_default)
        *strchr(whole, ',') = '\0';
    if (is_default || part < PARTS)
        design = renamed(design_parse(whole, error), name);
    else
        error_set(error, "%s: does not predict as a run goes; use it with 'bough sim'", spec);
    free(whole);
    free(name);
    return design;
}

const struct cpu *design_cpu(const struct design *core)
{
    return &cpus[core->values[CPU]];
}
