#include "base/scratch.h"

#include <bough/reader.h>
#include <bough/writer.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* The kind of the first failure in reading these bytes as a trace. */
static enum bough_error_kind kind_for(const void *bytes, size_t size)
{
    struct bough_error error;
    char *path;
    int fd = open_scratch_file(&path, &error);
    assert_int_equal(write(fd, bytes, size), size);
    close(fd);
    struct bough_reader *reader = bough_reader_open(path, NULL, 0, &error);
    struct bough_pass *pass = reader ? bough_pass_open(reader, NULL, &error) : NULL;
    const struct bough_batch *batch;
    while (pass && bough_pass_next(pass, &batch, &error))
        assert_non_null(batch);
    bough_pass_close(pass);
    bough_reader_close(reader);
    unlink(path);
    free(path);
    return bough_error_kind(&error);
}

static void a_bad_file_says_how_it_is_bad(void **state)
{
    (void)state;
    char bytes[1 << 16];
    FILE *file = fopen("tests/fixtures/version-1.bough", "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert_int_equal(kind_for(bytes, size - 1), BOUGH_ERROR_CUT_SHORT);
    bytes[size - 1] ^= 1;
    assert_int_equal(kind_for(bytes, size), BOUGH_ERROR_DAMAGED);
    bytes[8] = 99;
    assert_int_equal(kind_for(bytes, size), BOUGH_ERROR_UNSUPPORTED);
    assert_int_equal(kind_for("\x1f\x8b\x08\0\0\0", 6), BOUGH_ERROR_CUT_SHORT);
    assert_int_equal(kind_for("4a t\n4a n\n4a x\n", 15), BOUGH_ERROR_DAMAGED);
    assert_int_equal(kind_for("some words\n", 11), BOUGH_ERROR_UNKNOWN_FORMAT);
}

static void the_system_and_the_caller_are_told_apart(void **state)
{
    (void)state;
    struct bough_error error;
    assert_null(bough_reader_open("tests/absent", NULL, 0, &error));
    assert_int_equal(bough_error_kind(&error), BOUGH_ERROR_NOT_FOUND);
    assert_null(bough_writer_open("tests", NULL, &error));
    assert_int_equal(bough_error_kind(&error), BOUGH_ERROR_SYSTEM);
    assert_null(bough_reader_open("-", "no such format", 0, &error));
    assert_int_equal(bough_error_kind(&error), BOUGH_ERROR_USAGE);

    char name[2000] = {0};
    memset(name, 'x', sizeof name - 1);
    assert_null(bough_reader_open(name, NULL, 0, &error));
    assert_int_equal(bough_error_kind(&error), BOUGH_ERROR_SYSTEM);
    assert_true(strnlen(error.message, sizeof error.message) < sizeof error.message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_file_says_how_it_is_bad),
        cmocka_unit_test(the_system_and_the_caller_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
