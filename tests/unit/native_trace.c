/* What goes into the writer comes out of the reader, however it is read; and damage is noticed. */
#include "base/memory.h"

#include <bough/reader.h>
#include <bough/writer.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { EVERYTHING = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS | BOUGH_MARKS };
enum { SITES = 600, THREADS = 3 };

struct written {
    uint32_t event, distance;
    uint64_t target;
};

static char path[] = "/tmp/bough-test-XXXXXX";
static struct bough_error error;
static struct bough_site sites[SITES];
static ARRAY(struct written) streams[THREADS];

static struct bough_writer *open_writer(uint32_t chunk_conditionals)
{
    struct bough_writer_options options = {sizeof options, EVERYTHING, 0, chunk_conditionals};
    struct bough_writer *writer = bough_writer_open(path, &options, &error);
    assert_non_null(writer);
    return writer;
}

/* Site 0 comes before half of the events, so that its node needs long codes. */
static void write_random_trace(unsigned seed, size_t events)
{
    srandom(seed);
    struct bough_writer *writer = open_writer(3000);
    uint32_t module =
        bough_writer_module(writer, &(struct bough_module){"/bin/x", "ab12", 1 << 20});
    for (uint32_t i = 0; i < SITES; i++) {
        bool conditional = i % 3 != 2;
        sites[i] =
            (struct bough_site){.pc = 0xffffffffffff0000 * (i % 2) + 16 * i,
                                .module = module,
                                .target = conditional ? random() : 0,
                                .length = 2,
                                .kind = conditional ? BOUGH_JUMP : random() % (BOUGH_GAP + 1),
                                .flags = conditional ? BOUGH_CONDITIONAL : BOUGH_INDIRECT};
        assert_int_equal(bough_writer_site(writer, &sites[i]), i);
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        streams[i].count = 0;
        assert_int_equal(bough_writer_begin_thread(writer, 1 + i / 2), i + 1);
    }
    for (size_t i = 0; i < events; i++) {
        uint32_t thread = random() % THREADS, site = random() % 2 ? 0 : random() % SITES;
        bool conditional = sites[site].flags & BOUGH_CONDITIONAL;
        struct written event = {bough_event(site, !conditional || random() % 2), random() % 3,
                                conditional ? sites[site].target : (uint64_t)random() % 4};
        *array_push(&streams[thread]) = event;
        bough_writer_event(writer, thread + 1, event.event, event.target, event.distance);
    }
    assert_true(bough_writer_close(writer, &error));
}

/* Moves past the events that `facts` leave out, and returns the next with their instructions. */
static struct written next_wanted(size_t thread, size_t *at, unsigned facts)
{
    for (uint32_t distance = 0; *at < streams[thread].count;) {
        struct written event = streams[thread].items[(*at)++];
        const struct bough_site *site = &sites[bough_event_site(event.event)];
        event.distance = distance += event.distance;
        if (site->flags & BOUGH_CONDITIONAL ||
            facts & (site->kind >= BOUGH_SIGNAL ? BOUGH_MARKS : BOUGH_UNCONDITIONALS))
            return event;
    }
    return (struct written){.event = UINT32_MAX};
}

static void check_pass(struct bough_reader *reader, unsigned facts, unsigned workers)
{
    struct bough_pass_options options = {sizeof options, facts, .workers = workers};
    struct bough_pass *pass = bough_pass_open(reader, &options, &error);
    const struct bough_batch *batch;
    size_t at[THREADS] = {0}, started = 0;
    while (bough_pass_next(pass, &batch, &error) && batch) {
        started += batch->starts_stream;
        assert_int_equal(batch->thread, started);
        assert_int_equal(batch->targets != NULL, (facts & BOUGH_TARGETS) != 0);
        assert_int_equal(batch->distances != NULL, (facts & BOUGH_INSTRUCTIONS) != 0);
        for (size_t i = 0; i < batch->count; i++) {
            struct written expected = next_wanted(batch->thread - 1, &at[batch->thread - 1], facts);
            assert_int_equal(batch->events[i], expected.event);
            assert_true(!batch->targets || batch->targets[i] == expected.target);
            assert_true(!batch->distances || batch->distances[i] == expected.distance);
        }
    }
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(next_wanted(i, &at[i], facts).event, UINT32_MAX);
    bough_pass_close(pass);
}

static void events_come_back_for_any_facts_and_workers(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 3; seed++) {
        write_random_trace(seed, 60000);
        struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
        assert_non_null(reader);
        for (unsigned facts = 0; facts <= EVERYTHING; facts++)
            check_pass(reader, facts, (facts + seed) % 4);
        bough_reader_close(reader);
    }
}

static void stored_counts_and_totals_are_the_sums(void **state)
{
    (void)state;
    write_random_trace(4, 20000);
    struct bough_counts expected[SITES] = {0};
    uint64_t instructions = 0;
    for (size_t thread = 0; thread < THREADS; thread++)
        for (size_t i = 0; i < streams[thread].count; i++) {
            struct written event = streams[thread].items[i];
            expected[bough_event_site(event.event)].executed++;
            expected[bough_event_site(event.event)].taken += bough_event_taken(event.event);
            instructions += event.distance;
        }
    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
    uint32_t count;
    assert_memory_equal(bough_reader_sites(reader, &count), sites, sizeof sites);
    assert_memory_equal(bough_reader_counts(reader), expected, sizeof expected);
    assert_int_equal(bough_reader_summary(reader)->instructions, instructions);
    assert_int_equal(bough_reader_summary(reader)->processes, 2);
    assert_true(bough_reader_summary(reader)->complete);
    bough_reader_close(reader);
}

static void a_chunk_knows_its_open_calls(void **state)
{
    (void)state;
    struct bough_writer *writer = open_writer(1000);
    struct bough_site site = {
        .pc = 100, .module = BOUGH_NO_MODULE, .kind = BOUGH_CALL, .length = 5};
    uint32_t calls[4], thread = bough_writer_begin_thread(writer, 1);
    for (size_t i = 0; i < COUNT_OF(calls); i++, site.pc += 100) {
        calls[i] = bough_writer_site(writer, &site);
        bough_writer_event(writer, thread, bough_event(calls[i], true), 0, 1);
    }
    site.kind = BOUGH_RETURN;
    uint32_t leave = bough_event(bough_writer_site(writer, &site), true);
    bough_writer_event(writer, thread, leave, 999, 1); /* To nowhere known: ends no call. */
    bough_writer_event(writer, thread, leave, 305, 1); /* Past the fourth, as after longjmp. */
    site = (struct bough_site){.module = BOUGH_NO_MODULE, .flags = BOUGH_CONDITIONAL};
    for (int i = 0; i < 1500; i++)
        bough_writer_event(writer, thread, bough_event(bough_writer_site(writer, &site), true), 0,
                           1);
    assert_true(bough_writer_close(writer, &error));

    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
    struct bough_pass_options options = {sizeof options, .chunks = (uint64_t[]){1},
                                         .chunk_count = 1};
    struct bough_pass *pass = bough_pass_open(reader, &options, &error);
    const struct bough_batch *batch;
    assert_true(bough_pass_next(pass, &batch, &error));
    assert_int_equal(batch->conditionals_before, bough_reader_chunk(reader, 0)->conditionals);
    assert_int_equal(batch->call_depth, 2);
    assert_memory_equal(batch->call_stack, calls, 2 * sizeof *calls);
    bough_pass_close(pass);
    bough_reader_close(reader);
}

static void every_changed_byte_and_every_cut_is_refused(void **state)
{
    (void)state;
    write_random_trace(5, 50);
    FILE *file = fopen(path, "r+");
    assert_int_equal(fseek(file, 0, SEEK_END), 0);
    long size = ftell(file);
    for (long at = size - 1; at >= 0; at -= 1 + at % 7) {
        uint8_t byte;
        assert_int_equal(pread(fileno(file), &byte, 1, at), 1);
        assert_int_equal(pwrite(fileno(file), &(uint8_t){byte ^ 0x10}, 1, at), 1);
        assert_null(bough_reader_open(path, "bough", BOUGH_OPEN_PARTIAL, &error));
        assert_int_equal(pwrite(fileno(file), &byte, 1, at), 1);
    }
    for (long at = size - 1; at >= 12; at -= 1 + at % 7) {
        assert_int_equal(ftruncate(fileno(file), at), 0);
        assert_null(bough_reader_open(path, NULL, 0, &error));
        assert_non_null(strstr(error.message, "cut short"));
        struct bough_reader *reader = bough_reader_open(path, NULL, BOUGH_OPEN_PARTIAL, &error);
        assert_false(bough_reader_summary(reader)->complete);
        bough_reader_close(reader);
    }
    fclose(file);
}

static void a_mistaken_writer_leaves_the_old_trace(void **state)
{
    (void)state;
    write_random_trace(6, 100);
    struct bough_writer *writer = open_writer(0);
    bough_writer_event(writer, bough_writer_begin_thread(writer, 1), bough_event(7, true), 0, 1);
    assert_false(bough_writer_close(writer, &error));
    assert_non_null(strstr(error.message, "no such site"));
    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
    check_pass(reader, EVERYTHING, 0);
    bough_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_back_for_any_facts_and_workers),
        cmocka_unit_test(stored_counts_and_totals_are_the_sums),
        cmocka_unit_test(a_chunk_knows_its_open_calls),
        cmocka_unit_test(every_changed_byte_and_every_cut_is_refused),
        cmocka_unit_test(a_mistaken_writer_leaves_the_old_trace),
    };
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
