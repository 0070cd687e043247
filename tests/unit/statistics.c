#include "tune/statistics.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* The ranks are those of the printed tables of the sign test. */
static void a_medians_interval_has_the_tabulated_ranks(void **state)
{
    (void)state;
    static const size_t ranks[][3] = {
        {6, 1, 6}, {9, 2, 8}, {12, 3, 10}, {20, 6, 15}, {100, 40, 61}};
    for (size_t row = 0; row < sizeof ranks / sizeof *ranks; row++) {
        size_t count = ranks[row][0];
        double values[100];
        for (size_t i = 0; i < count; i++)
            values[i] = (double)(i * 7 % count + 1);
        struct median median = median_of(values, count);
        assert_int_equal(2 * median.value, count + 1);
        assert_int_equal(median.low, ranks[row][1]);
        assert_int_equal(median.high, ranks[row][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_medians_interval_has_the_tabulated_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
