/* The code that a trace stores comes back as it was given. */
#include "record/code_image.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

enum { BASE = 0x401000 - 7, SPAN = 6000, ABSENT = -1 };

/* Writes and frees `code`, and loads it again. */
static void round_trip(struct code *code)
{
    char path[] = P_tmpdir "/bough-code.XXXXXX";
    close(mkstemp(path));
    struct encoder encoder;
    struct bough_error error;
    assert_true(encoder_open(&encoder, path, &(struct bough_writer_options){0}, &error));
    code_write(code, &encoder);
    code_free(code);
    encoder_finish(&encoder);
    assert_true(output_publish(&encoder.output, &error));
    encoder_free(&encoder);
    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
    unlink(path);
    assert_non_null(reader);
    assert_true(code_load(code, reader, &error));
    bough_reader_close(reader);
}

static void overlapping_pieces_merge_and_the_last_stands(void **state)
{
    (void)state;
    int expected[SPAN + 1];
    for (size_t i = 0; i <= SPAN; i++)
        expected[i] = ABSENT;
    struct code_image image = {0};
    srandom(1);
    for (int piece = 0; piece < 60; piece++) {
        uint8_t bytes[200];
        size_t size = 1 + random() % sizeof bytes, start = random() % (SPAN - size);
        for (size_t i = 0; i < size; i++)
            expected[start + i] = bytes[i] = (uint8_t)random();
        code_image_add(&image, BASE + start, bytes, size);
    }
    struct code code = {0};
    code_image_copy(&image, &code);
    code_image_free(&image);
    round_trip(&code);
    for (size_t i = 0; i < SPAN; i++) {
        size_t available, run = 0;
        const uint8_t *bytes = code_at(&code, BASE + i, &available);
        while (expected[i + run] != ABSENT)
            run++;
        assert_int_equal(bytes ? *bytes : ABSENT, expected[i]);
        assert_int_equal(available, run);
    }
    code_free(&code);
}

static void lines_keep_their_inline_chains(void **state)
{
    (void)state;
    struct bough_frame outer = {.function = "main", .file = "a.c", .line = 9};
    struct bough_frame inner = {.function = "f", .file = "a.h", .line = 2, .inlined_at = &outer};
    struct code code = {0};
    code_add_line(&code, BASE + 20, BASE + 30, &inner);
    code_add_line(&code, BASE, BASE + 10, &outer);
    round_trip(&code);
    assert_int_equal(code_frame_at(&code, BASE + 9)->line, 9);
    assert_null(code_frame_at(&code, BASE + 10));
    assert_string_equal(code_frame_at(&code, BASE + 20)->file, "a.h");
    assert_string_equal(code_frame_at(&code, BASE + 29)->inlined_at->function, "main");
    assert_null(code_frame_at(&code, BASE + 30));
    code_free(&code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_pieces_merge_and_the_last_stands),
        cmocka_unit_test(lines_keep_their_inline_chains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
