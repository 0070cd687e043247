#include "base/pipeline.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { SLOTS = 8, ITEMS = 5000 };

struct squares {
    uint64_t slots[SLOTS];
    uint64_t made, taken, refused;
    bool is_right;
};

static bool make(void *context, size_t slot)
{
    struct squares *squares = context;
    squares->slots[slot] = squares->made;
    return squares->made++ < ITEMS;
}

static bool square(void *context, size_t slot)
{
    struct squares *squares = context;
    uint64_t number = squares->slots[slot];
    squares->slots[slot] = number * number;
    return number != squares->refused;
}

static bool take(void *context, size_t slot)
{
    struct squares *squares = context;
    squares->is_right &= squares->slots[slot] == squares->taken * squares->taken;
    squares->taken++;
    return true;
}

static void items_come_out_in_order_until_one_is_refused(void **state)
{
    (void)state;
    static const struct pipeline_stage stages[] = {{make, false}, {square, true}, {take, false}};
    static const uint64_t refusals[] = {0, 777, ITEMS};
    for (unsigned helpers = 0; helpers < 4; helpers++) {
        for (size_t i = 0; i < 3; i++) {
            struct squares squares = {.refused = refusals[i], .is_right = true};
            pipeline_run(stages, 3, SLOTS, helpers, &squares);
            assert_true(squares.is_right);
            assert_int_equal(squares.taken, refusals[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_come_out_in_order_until_one_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
