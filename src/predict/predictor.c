#include "predict/model.h"
#include "trace/catalog.h"

struct predictor {
    const struct design *design;
    const struct model *model;
    void *state;
    struct view *view; /* Only once it has run alone. */
};

const char *design_name(const struct design *design)
{
    return design->name;
}

uint64_t design_storage_bits(const struct design *design)
{
    return design->storage_bits;
}

bool design_states_storage(const struct design *design)
{
    return !design->hides_storage;
}

enum scope design_scope(const struct design *design)
{
    return design->scope;
}

unsigned design_facts(const struct design *design)
{
    return design->facts | design->required_facts;
}

bool design_uses_hindsight(const struct design *design)
{
    return design->uses_hindsight;
}

bool design_accepts(const struct design *design, const struct bough_summary *trace,
                    const char *trace_name, struct bough_error *error)
{
    unsigned missing = design->required_facts & ~trace->facts;
    return !missing ||
           fail(error, "%s: holds no %s, which %s needs; use another trace or predictor",
                trace_name, missing & BOUGH_TARGETS ? "branch targets" : "unconditional branches",
                design->name);
}

bool scope_includes(enum scope scope, const struct bough_site *site, bool taken)
{
    switch (scope) {
    case SCORES_DIRECTIONS:
        return site->flags & BOUGH_CONDITIONAL;
    case SCORES_TAKEN:
        return taken && site->kind != BOUGH_RETURN;
    case SCORES_RETURNS:
        return taken && site->kind == BOUGH_RETURN;
    case SCORES_INDIRECT:
        return taken && site->kind != BOUGH_RETURN && site->flags & BOUGH_INDIRECT;
    case SCORES_ALL:
        return site->flags & (BOUGH_CONDITIONAL | BOUGH_INDIRECT) && !site_is_mark(site);
    }
    return false;
}

struct predictor *predictor_create(const struct design *design, struct bough_error *error)
{
    void *state = design->model->create(design, error);
    if (!state)
        return NULL;
    struct predictor *predictor = allocate(1, sizeof *predictor);
    *predictor = (struct predictor){.design = design, .model = design->model, .state = state};
    return predictor;
}

void predictor_free(struct predictor *predictor)
{
    if (!predictor)
        return;
    (predictor->model->destroy ? predictor->model->destroy : free)(predictor->state);
    free(predictor->view);
    free(predictor);
}

size_t predictor_run_view(struct predictor *predictor, const struct view *view, uint32_t *misses)
{
    return predictor->model->run(predictor->state, view, misses);
}

struct tally predictor_run_alone(struct predictor *predictor, const struct bough_batch *batch)
{
    return predictor->model->run_alone(predictor->state, batch);
}

void predictor_begin(struct predictor *predictor, const struct stream_start *start)
{
    if (predictor->model->begin)
        predictor->model->begin(predictor->state, start);
}

size_t events_before_mark(const struct bough_batch *batch, size_t first, size_t most)
{
    size_t count = 0;
    while (count < most && !site_is_mark(site_at(batch, first + count)))
        count++;
    return count;
}

size_t predictor_run(struct predictor *predictor, const struct bough_batch *batch, uint32_t *misses)
{
    const struct design *design = predictor->design;
    if (!predictor->view)
        predictor->view = allocate(1, sizeof *predictor->view);
    size_t total = 0;
    for (size_t first = 0; first < batch->count;) {
        size_t count = MIN(batch->count - first, VIEW_SIZE);
        if (!(design->facts & BOUGH_MARKS))
            count = events_before_mark(batch, first, count);
        view_load(predictor->view, batch, first, count,
                  design->reads_only_batch ? VIEW_ONLY_BATCH : VIEW_ANY_USE);
        size_t end = total + predictor_run_view(predictor, predictor->view, misses + total);
        for (; total < end; total++)
            misses[total] += (uint32_t)first;
        first += MAX(count, 1);
    }
    return total;
}
