/* Predictors against plain restatements of their definitions, on seeded streams cut into batches of
 * random sizes. */
#include "predict/predictor.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { SITES = 200, EVENTS = 30000, TABLE_BITS = 12 };

struct model {
    bool outcomes[EVENTS]; /* Those in the history, the oldest first. */
    int count;
    int tables[16][1 << TABLE_BITS];
    int threshold_change, tally;
    uint32_t registers[16];
};

/* Predicts and learns a branch of any kind. */
typedef bool oracle(struct model *model, uint64_t pc, bool conditional, bool taken);

static uint64_t history(const struct model *model, int length, int width)
{
    uint64_t value = 0;
    for (int age = 0; age < length && age < model->count; age++)
        value ^= (uint64_t)model->outcomes[model->count - 1 - age] << age % width;
    return value;
}

static void step(int *value, bool up, int least, int most)
{
    if (up ? *value < most : *value > least)
        *value += up ? 1 : -1;
}

/* A 2-bit counter that starts weakly taken, stored less 2. */
static bool use_counter(struct model *model, uint64_t index, bool trains, bool taken)
{
    bool guess = model->tables[0][index] >= 0;
    if (trains)
        step(&model->tables[0][index], taken, -2, 1);
    return guess;
}

static bool high_gshare(struct model *model, uint64_t pc, bool conditional, bool taken)
{
    bool guess =
        use_counter(model, (pc / 2 ^ history(model, 4, 64) * 64) % 1024, conditional, taken);
    if (conditional)
        model->outcomes[model->count++] = taken;
    return guess;
}

static bool folded_gshare(struct model *model, uint64_t pc, bool conditional, bool taken)
{
    uint64_t index = 0;
    for (uint64_t rest = pc ^ history(model, 25, 64) << (7 - 25 % 7); rest; rest /= 128)
        index ^= rest % 128;
    model->outcomes[model->count++] = taken;
    return use_counter(model, index, conditional, taken);
}

static bool per_set_two_level(struct model *model, uint64_t pc, bool conditional, bool taken)
{
    uint32_t *outcomes = &model->registers[pc / 64 % 16];
    bool guess = use_counter(model, pc / 8 % 8 * 32 + *outcomes % 32, conditional, taken);
    *outcomes = 2 * *outcomes + taken;
    return guess;
}

static bool long_perceptron(struct model *model, uint64_t pc, bool conditional, bool taken)
{
    enum { LENGTH = 59, THRESHOLD = 127 };
    if (!conditional)
        return true;
    int *weights = model->tables[pc % 13], sum = 0;
    bool inputs[LENGTH + 1];
    for (int i = 0; i <= LENGTH; i++) {
        inputs[i] = i == 0 || (i <= model->count && model->outcomes[model->count - i]);
        sum += inputs[i] ? weights[i] : -weights[i];
    }
    for (int i = 0; i <= LENGTH && ((sum >= 0) != taken || abs(sum) <= THRESHOLD); i++)
        step(&weights[i], inputs[i] == taken, -128, 127);
    model->outcomes[model->count++] = taken;
    return sum >= 0;
}

static bool hashed_perceptron(struct model *model, uint64_t pc, bool conditional, bool taken)
{
    static const int lengths[16] = {0, 3, 4, 6, 8, 10, 14, 19, 26, 36, 49, 67, 91, 125, 170, 232};
    (void)conditional;
    int *weights[16], sum = 0;
    for (int i = 0; i < 16; i++) {
        weights[i] = &model->tables[i][pc % 4096 ^ history(model, lengths[i], TABLE_BITS)];
        sum += *weights[i];
    }
    if ((sum >= 1) != taken || abs(sum) < 10 + model->threshold_change) {
        for (int i = 0; i < 16; i++)
            step(weights[i], taken, -128, 127);
        model->tally += (sum >= 1) != taken ? 1 : -1;
    }
    if (abs(model->tally) == 18) {
        model->threshold_change += model->tally > 0 ? 1 : -1;
        model->tally = 0;
    }
    model->outcomes[model->count++] = taken;
    return sum >= 1;
}

static void make_stream(struct bough_site *sites, uint32_t *events, unsigned *seed)
{
    for (int i = 0; i < SITES; i++)
        sites[i] = (struct bough_site){.pc = (uint64_t)rand_r(seed) << 33 | (unsigned)rand_r(seed),
                                       .flags = i % 4 ? BOUGH_CONDITIONAL : 0};
    for (int i = 0; i < EVENTS; i++) {
        uint32_t site = (uint32_t)(i % 7 ? i % 20 : rand_r(seed) % SITES);
        events[i] = bough_event(site, !sites[site].flags || rand_r(seed) % 9 < (int)(site % 10));
    }
}

static void compare(const char *spec, oracle *expected)
{
    static struct bough_site sites[SITES];
    static uint32_t events[EVENTS], misses[EVENTS];
    static struct model model;
    unsigned seed = 3;
    make_stream(sites, events, &seed);
    memset(&model, 0, sizeof model);
    struct bough_error error;
    struct design *design = design_parse(spec, &error);
    assert_non_null(design);
    struct predictor *predictor = predictor_create(design, &error);
    for (size_t first = 0; first < EVENTS;) {
        size_t wanted = (size_t)rand_r(&seed) % 9000;
        struct bough_batch batch = {.count = MIN(wanted, EVENTS - first),
                                    .events = events + first,
                                    .sites = sites,
                                    .site_count = SITES};
        size_t count = predictor_run(predictor, &batch, misses), found = 0;
        for (size_t i = 0; i < batch.count; i++) {
            const struct bough_site *site = &sites[bough_event_site(batch.events[i])];
            bool taken = bough_event_taken(batch.events[i]);
            if (expected(&model, site->pc, site->flags, taken) != taken && site->flags)
                assert_int_equal(misses[found++], i);
        }
        assert_int_equal(count, found);
        first += batch.count;
    }
    predictor_free(predictor);
    design_free(design);
}

static void table_predictors_follow_their_definitions(void **state)
{
    (void)state;
    compare("gshare:bits=10,history=4,shift=1,mix=high", high_gshare);
    compare("mbplib-gshare:bits=7", folded_gshare);
    compare("mbplib-two-level:bits=8,history=5,registers=4,register-shift=6,table-shift=3",
            per_set_two_level);
}

static void perceptrons_follow_their_definitions(void **state)
{
    (void)state;
    compare("perceptron:rows=13,history=59", long_perceptron);
    compare("champsim-hashed-perceptron", hashed_perceptron);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(table_predictors_follow_their_definitions),
                                       cmocka_unit_test(perceptrons_follow_their_definitions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
