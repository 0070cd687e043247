/* Any two direction predictors and a table of choosers (McFarling 1993). Both always train, so each
 * runs over the whole view alone, and the choosers visit only the branches that one of them missed.
 */
#include "predict/model.h"

enum { BITS, SHIFT, INIT, FIRST, SECOND, WIDTH };

struct hybrid {
    const int *values;
    struct predictor *parts[2];
    uint32_t misses[2][VIEW_SIZE + 1];
    uint8_t choosers[];
};

static void release(void *shared)
{
    struct design **parts = shared;
    design_free(parts[0]);
    design_free(parts[1]);
    free(shared);
}

static bool settle(struct design *design, struct bough_error *error)
{
    struct design **parts = design->shared = allocate(2, sizeof(struct design *));
    design->storage_bits = 2 * table_size(design->values[BITS]);
    for (int i = 0; i < 2; i++) {
        char *usual =
            format_string("%s:bits=%d,shift=%d,width=%d", i ? "gshare" : "bimodal",
                          design->values[BITS], design->values[SHIFT], design->values[WIDTH]);
        parts[i] = design_parse(design->texts[FIRST + i] ? design->texts[FIRST + i] : usual, error);
        free(usual);
        if (!parts[i])
            return false;
        if (design_scope(parts[i]) != SCORES_DIRECTIONS || parts[i]->uses_hindsight)
            return fail(error, "%s does not predict each branch's direction; choose another part",
                        parts[i]->name);
        design->storage_bits += parts[i]->storage_bits;
        design->facts |= parts[i]->facts & ~BOUGH_MARKS;
        design->required_facts |= parts[i]->required_facts;
        design->hides_storage |= parts[i]->hides_storage;
    }
    return true;
}

static void destroy(void *state)
{
    struct hybrid *hybrid = state;
    predictor_free(hybrid->parts[0]);
    predictor_free(hybrid->parts[1]);
    free(hybrid);
}

static void *create(const struct design *design, struct bough_error *error)
{
    struct design *const *parts = design->shared;
    size_t size = table_size(design->values[BITS]);
    struct hybrid *hybrid = allocate(1, sizeof *hybrid + size);
    hybrid->values = design->values;
    memset(hybrid->choosers, design->values[INIT], size);
    for (int i = 0; i < 2; i++) {
        hybrid->parts[i] = predictor_create(parts[i], error);
        if (!hybrid->parts[i]) {
            destroy(hybrid);
            return NULL;
        }
    }
    return hybrid;
}

static void begin(void *state, const struct stream_start *start)
{
    struct hybrid *hybrid = state;
    predictor_begin(hybrid->parts[0], start);
    predictor_begin(hybrid->parts[1], start);
}

static size_t run(void *state, const struct view *view, uint32_t *misses)
{
    struct hybrid *hybrid = state;
    for (int i = 0; i < 2; i++)
        hybrid->misses[i][predictor_run_view(hybrid->parts[i], view, hybrid->misses[i])] =
            UINT32_MAX;
    const uint32_t *first = hybrid->misses[0], *second = hybrid->misses[1];
    uint64_t mask = low_mask(hybrid->values[BITS]);
    size_t count = 0;
    for (uint32_t position; (position = MIN(*first, *second)) != UINT32_MAX;) {
        bool first_missed = *first == position, second_missed = *second == position;
        uint64_t pc = site_at(&view->batch, position)->pc;
        uint8_t *chooser = &hybrid->choosers[pc >> hybrid->values[SHIFT] & mask];
        misses[count] = position;
        count += says_taken(*chooser) ? second_missed : first_missed;
        if (first_missed != second_missed)
            train(chooser, first_missed);
        first += first_missed;
        second += second_missed;
    }
    return count;
}

const struct model hybrid_model = {
    .name = "hybrid",
    .summary = "any two predictors, and a chooser for each address",
    .keys = {NUMBER_KEY("bits", 12, 0, MAX_TABLE_BITS, "log2 of the choosers"),
             SHIFT_KEY,
             NUMBER_KEY("init", 2, 0, 3, "first value of a chooser; 2 and 3 choose the second"),
             {.name = "first",
              .is_text = true,
              .help = "[SPEC]; by default, bimodal with these bits and shift"},
             {.name = "second",
              .is_text = true,
              .help = "[SPEC]; by default, gshare with these bits and shift"},
             NUMBER_KEY("width", 2, 1, 8, "bits of a counter in those two default parts")},
    .settle = settle,
    .release = release,
    .create = create,
    .destroy = destroy,
    .begin = begin,
    .run = run,
};
