/* Both ways of keeping a folded history, against its definition. */
#include "predict/folds.h"

#include <bough/predictor_parts.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { BITS = 10000 };

static uint32_t fold_by_definition(const bool *bits, unsigned count, unsigned length,
                                   unsigned width)
{
    uint32_t fold = 0;
    for (unsigned age = 0; age < length && age < count; age++)
        fold ^= (uint32_t)bits[count - 1 - age] << age % width;
    return fold;
}

static void folds_follow_their_definition(void **state)
{
    (void)state;
    static bool bits[BITS + MAX_FOLD_STEP];
    static struct lane_history lanes;
    static struct folds folds;
    static struct bough_long_history history;
    uint32_t singles[LANES] = {0};
    unsigned seed = 1;
    for (unsigned lane = 0; lane < LANES; lane++) {
        lanes.lengths[lane] = lane == LANES - 1 ? MAX_FOLDED_LENGTH : lane * lane;
        folds_set(&folds, lane, lanes.lengths[lane], MAX_FOLD_STEP + lane);
    }
    for (unsigned count = 0; count < BITS;) {
        unsigned steps = 1 + rand_r(&seed) % MAX_FOLD_STEP, entering = (unsigned)rand_r(&seed);
        lane_history_push(&lanes, LANES, entering, steps);
        folds_update(&folds, &lanes, steps);
        for (unsigned step = 0; step < steps; step++) {
            bits[count++] = entering >> step & 1;
            bough_long_history_push(&history, entering >> step & 1);
            for (unsigned lane = 0; lane < LANES; lane++)
                bough_fold_update(&singles[lane], &history, lanes.lengths[lane],
                                  MAX_FOLD_STEP + lane);
        }
        for (unsigned lane = 0; lane < LANES; lane++) {
            uint32_t expected =
                fold_by_definition(bits, count, lanes.lengths[lane], MAX_FOLD_STEP + lane);
            assert_int_equal(folds.values[lane], expected);
            assert_int_equal(singles[lane], expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(folds_follow_their_definition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
