/* Loads and stores read back as written, and labels and phases equal those found the slow way. */
#include "analysis/memory/memory_sampler.h"
#include "trace/memory_writer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

enum { SITES = 5, THREADS = 2, RUNS = 3000, RUN = 400 };

static uint64_t state = 1;

static uint64_t next_random(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): `count` terms are set.
static struct label label_slowly(const uint64_t *terms, size_t count, bool tries_strides)
{
    for (size_t stride = 0; stride <= tries_strides; stride++)
        for (size_t i = stride; i < count; i++) {
            uint64_t wanted = terms[i] - (stride ? terms[i - 1] : 0);
            size_t equal = 0;
            for (size_t k = stride; k < count; k++)
                equal += terms[k] - (stride ? terms[k - 1] : 0) == wanted;
            if (4 * equal >= 3 * (count - stride))
                return (struct label){stride ? ONE_STRIDE : ONE_CONSTANT, wanted};
        }
    return (struct label){VARIED, 0};
}
// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

static void labels_equal_an_exhaustive_count(void **unused)
{
    (void)unused;
    size_t seen[ONE_STRIDE + 1] = {0};
    for (int round = 0; round < 20000; round++) {
        uint64_t terms[40];
        uint64_t stride = next_random() % 3 - 1;
        size_t count = 1 + next_random() % COUNT_OF(terms);
        for (size_t i = 0; i < count; i++)
            terms[i] = i * stride + (next_random() % 6 == 0 ? next_random() % 3 : 0);
        struct label label = label_sample(terms, count, round % 4);
        assert_true(same_label(label, label_slowly(terms, count, round % 4)));
        seen[label.dominance]++;
    }
    assert_true(seen[VARIED] > 1000 && seen[ONE_CONSTANT] > 1000 && seen[ONE_STRIDE] > 1000);
}

typedef ARRAY(struct access) access_list;

/* Each site drifts by a stride that changes now and then, to one of any width. */
static void write_trace(const char *path, access_list *written)
{
    struct bough_error error;
    struct encoder encoder;
    struct memory_writer writer;
    assert_true(encoder_open(&encoder, path, &(struct bough_writer_options){0}, &error));
    encoder_module(&encoder, &(struct bough_module){.path = "program"});
    memory_writer_begin(&writer, &encoder);
    for (uint32_t i = 0; i < SITES; i++)
        memory_writer_site(&writer, &(struct bough_site){.pc = i});
    for (uint32_t i = 0; i < THREADS; i++)
        encoder_thread(&encoder, 1, 0, 0);
    uint64_t terms[SITES][2] = {0}, strides[SITES][2] = {0};
    for (uint64_t run = 0; run < RUNS; run++) {
        uint32_t thread = run < RUNS / 10 ? next_random() % THREADS : 0;
        size_t count = 1 + next_random() % RUN;
        for (size_t i = 0; i < count; i++) {
            uint32_t site = next_random() % SITES;
            for (size_t k = 0; k < 2; k++) {
                if (next_random() % 50 == 0)
                    strides[site][k] = next_random() % 2 ? 0 : next_random() >> next_random() % 64;
                terms[site][k] += strides[site][k];
            }
            *array_push(&written[thread]) = (struct access){terms[site][0], terms[site][1], site};
        }
        memory_writer_add(&writer, thread + 1,
                          written[thread].items + written[thread].count - count, count, run,
                          run + 1);
    }
    memory_writer_finish(&writer);
    encoder_finish(&encoder);
    assert_true(output_publish(&encoder.output, &error));
    memory_writer_free(&writer);
    encoder_free(&encoder);
}

static void compare_run(void *context, const struct access_run *run)
{
    const struct access **next = context;
    assert_int_equal(run->clock_after, run->clock_before + 1);
    for (size_t i = 0; i < run->count; i++, ++*next)
        assert_memory_equal(&run->accesses[i], *next,
                            offsetof(struct access, site) + sizeof(uint32_t));
}

static uint64_t count_changes(const access_list *written, uint32_t site, enum aspect aspect,
                              size_t size)
{
    uint64_t changes = 0, terms[16];
    for (const access_list *list = written; list < written + THREADS; list++) {
        struct label last = {0};
        for (size_t i = 0, count = 0; i < list->count; i++) {
            if (list->items[i].site != site)
                continue;
            terms[count++ % size] =
                aspect == ASPECT_ADDRESS ? list->items[i].address : list->items[i].value;
            if (count % size != 0)
                continue;
            struct label label = label_slowly(terms, size, aspect == ASPECT_ADDRESS);
            changes += count > size && !same_label(label, last);
            last = label;
        }
    }
    return changes;
}

static void a_trace_reads_back_and_is_sampled_in_several_passes(void **unused)
{
    (void)unused;
    char path[] = "/tmp/bough-memory-XXXXXX";
    close(mkstemp(path));
    access_list written[THREADS] = {0};
    write_trace(path, written);
    struct bough_error error;
    struct bough_reader *trace = bough_reader_open(path, NULL, 0, &error);
    unlink(path);
    struct memory_reader reader;
    assert_true(memory_reader_open(&reader, trace, &error));
    const struct access *next[THREADS] = {written[0].items, written[1].items};
    for (const struct memory_chunk *chunk = reader.chunks.items;
         chunk < reader.chunks.items + reader.chunks.count; chunk++)
        assert_true(
            memory_reader_read(&reader, chunk, compare_run, &next[chunk->thread - 1], &error));

    struct subject accesses;
    subject_init(&accesses, path, reader.sites, &(struct filter){0});
    struct granularities sizes = {{7, 16}, 2};
    struct memory_sampler sampler = {&reader, &accesses, &sizes, .budget = 500};
    assert_true(memory_sampler_run(&sampler, &error));
    for (uint32_t site = 0; site < SITES; site++)
        for (size_t i = 0; i < tracks_per_site(&sampler); i++)
            assert_int_equal(sampler.sites[site].tracks[i].changes,
                             count_changes(written, site, i % ASPECTS, sizes.sizes[i / ASPECTS]));
    for (size_t i = 0; i < THREADS; i++) {
        assert_ptr_equal(next[i], written[i].items + written[i].count);
        free(written[i].items);
    }
    memory_sampler_free(&sampler);
    subject_close(&accesses);
    memory_reader_free(&reader);
    bough_reader_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_equal_an_exhaustive_count),
        cmocka_unit_test(a_trace_reads_back_and_is_sampled_in_several_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
