/* The sampler against the definitions, worked out naively. */
#include "analysis/phases/sampler.h"
#include "base/spool.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SITES = 6, STREAMS = 3, EVENTS = 6000 };

static size_t below(unsigned *seed, size_t bound)
{
    return (size_t)rand_r(seed) % bound;
}

static uint64_t rarer(uint64_t taken, uint64_t length)
{
    return taken < length - taken ? taken : length - taken;
}

/* The label with the largest grade, the first of equals. */
static int naive_label(uint64_t taken, uint64_t length)
{
    double x = (2.0 * (double)taken - (double)length) / (double)length;
    return x >= 1 - fabs(x) ? 0 : -x >= 1 - fabs(x) ? 1 : 2;
}

static void add_naive_totals(struct phase_totals *totals, const uint32_t *events, uint32_t site,
                             uint64_t granularity)
{
    uint64_t taken[EVENTS + 1] = {0}, executed = 0;
    for (size_t i = 0; i < EVENTS; i++)
        if (bough_event_site(events[i]) == site)
            taken[executed++ / granularity] += bough_event_taken(events[i]);
    uint64_t samples = executed / granularity, all_taken = 0, by_phase = 0;
    for (uint64_t first = 0, end = 0; first < samples; first = end) {
        uint64_t phase_taken = 0;
        while (end < samples &&
               naive_label(taken[end], granularity) == naive_label(taken[first], granularity))
            phase_taken += taken[end++];
        totals->changes += first > 0;
        by_phase += rarer(phase_taken, (end - first) * granularity);
        all_taken += phase_taken;
    }
    totals->samples += samples;
    totals->gain += rarer(all_taken, samples * granularity) - by_phase;
}

static void make_stream(uint32_t *events, unsigned *seed)
{
    size_t percent[SITES] = {0};
    for (size_t i = 0; i < EVENTS; i++) {
        uint32_t site = (uint32_t)below(seed, 1 + below(seed, SITES));
        if (below(seed, 60) == 0)
            percent[site] = 25 * below(seed, 5);
        events[i] = bough_event(site, below(seed, 100) < percent[site]);
    }
}

static void feed(struct sampler *sampler, const uint32_t *events, unsigned *seed)
{
    struct bough_site sites[SITES];
    for (size_t i = 0; i < SITES; i++)
        sites[i] = (struct bough_site){.flags = BOUGH_CONDITIONAL};
    for (size_t first = 0, count; first < EVENTS; first += count) {
        count = 1 + below(seed, EVENTS - first);
        sampler_take(sampler,
                     &(struct bough_batch){count, events + first, .sites = sites,
                                           .site_count = SITES, .starts_stream = first == 0});
    }
}

static void random_streams_match_the_definitions(void **state)
{
    (void)state;
    for (unsigned round = 1; round <= 40; round++) {
        unsigned seed = round;
        struct granularities sizes = {{100, 1 + below(&seed, 9), 10 + below(&seed, 80), 1000}, 4};
        struct phase_totals expected[SITES][4] = {{{0}}};
        uint64_t executed[SITES] = {0};
        struct sampler sampler;
        sampler_init(&sampler, &sizes);
        for (int stream = 0; stream < STREAMS; stream++) {
            uint32_t events[EVENTS];
            make_stream(events, &seed);
            feed(&sampler, events, &seed);
            for (size_t i = 0; i < EVENTS; i++)
                executed[bough_event_site(events[i])]++;
            for (uint32_t i = 0; i < SITES * 4; i++)
                add_naive_totals(&expected[i / 4][i % 4], events, i / 4, sizes.sizes[i % 4]);
        }
        sampler_end_stream(&sampler);
        for (uint32_t i = 0; i < SITES * 4; i++) {
            const struct phase_totals *found = sampler_totals(&sampler, i / 4, i % 4);
            struct phase_totals actual = found ? *found : (struct phase_totals){0};
            assert_int_equal(actual.samples, expected[i / 4][i % 4].samples);
            assert_int_equal(actual.changes, expected[i / 4][i % 4].changes);
            assert_int_equal(actual.gain, expected[i / 4][i % 4].gain);
            assert_int_equal(sampler.sites.items[i / 4].counts.executed, executed[i / 4]);
        }
        sampler_free(&sampler);
    }
}

/* Expected phases in 100,000 independent executions, from exact binomial sums. */
static void chance_matches_the_binomial(void **state)
{
    (void)state;
    const double shares[] = {0.5, 0.7, 0.75, 0.8, 0.9};
    const double at_100[] = {1.0, 273.8, 494.8, 160.5, 1.0}, at_1000[] = {1.0, 1.1, 50.4, 1.0, 1.0};
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        assert_float_equal(1 + 999 * chance_of_change(shares[i], 100), at_100[i], 0.06);
        assert_float_equal(1 + 999 * chance_of_change(1 - shares[i], 100), at_100[i], 0.06);
        assert_float_equal(1 + 99 * chance_of_change(shares[i], 1000), at_1000[i], 0.06);
    }
}

static void a_long_timeline_keeps_its_shape(void **state)
{
    (void)state;
    struct timeline timeline = {0};
    for (int i = 0; i < 1 << 16; i++)
        timeline_add(&timeline, i < 1 << 14, 0);
    assert_true(timeline.points.count <= TIMELINE_POINTS);
    assert_string_equal(timeline_sparkline(&timeline).text, "████▁▁▁▁▁▁▁▁▁▁▁▁");
    free(timeline.points.items);
}

struct replayed {
    struct spool_record records[EVENTS];
    size_t count;
};

static bool keep_record(void *context, const struct spool_record *record)
{
    struct replayed *replayed = context;
    replayed->records[replayed->count++] = *record;
    return true;
}

static void a_spool_groups_records_whatever_its_window(void **state)
{
    (void)state;
    const uint32_t order[] = {4, 0, 99, 2};
    for (size_t window = 7; window < 10 * (size_t)EVENTS; window *= 9) {
        struct spool spool = {.window = window};
        struct replayed added = {0}, expected = {0}, actual = {0};
        unsigned seed = 1;
        for (uint32_t i = 0; i < EVENTS; i++) {
            keep_record(&added, &(struct spool_record){(uint32_t)below(&seed, 5), {i, ~i}});
            spool_add(&spool, added.records[i]);
        }
        for (size_t i = 0; i < COUNT_OF(order) * EVENTS; i++)
            if (added.records[i % EVENTS].group == order[i / EVENTS])
                keep_record(&expected, &added.records[i % EVENTS]);
        struct bough_error error;
        assert_true(spool_replay(&spool, order, COUNT_OF(order), keep_record, &actual, &error));
        assert_memory_equal(&actual, &expected, sizeof actual);
        spool_free(&spool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_streams_match_the_definitions),
        cmocka_unit_test(chance_matches_the_binomial),
        cmocka_unit_test(a_long_timeline_keeps_its_shape),
        cmocka_unit_test(a_spool_groups_records_whatever_its_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
