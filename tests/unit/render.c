#include "report/render/render.h"
#include "base/memory.h"
#include "symbols/names.h"
#include "symbols/symbolizer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_rendering(enum table_format format, const char *name, const char *expected)
{
    static const struct column columns[] = {
        {"name", COLUMN_ELASTIC, NULL}, {"count", 0, NULL}, {"share", COLUMN_FOR_PROGRAMS, NULL}};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct table *table = render_open(out, &(struct render_options){format, 1});
    table_columns(table, columns, COUNT_OF(columns));
    table_row(table, (struct cell[]){cell_text(name), cell_count(1234567), cell_share(1, 4)});
    table_row(table, (struct cell[]){cell_text(""), cell_change(-2), cell_share(1, 0)});
    struct bough_error error;
    assert_true(render_close(table, &error));
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

static void csv_keeps_formulas_and_quotes_as_text(void **state)
{
    (void)state;
    assert_rendering(FORMAT_CSV, "=1+1,\"\033",
                     "name,count,share\n\"'=1+1,\"\"\\x1b\",1234567,0.25\n,-2,\n");
}

static void json_is_valid_whatever_the_bytes(void **state)
{
    (void)state;
    assert_rendering(
        FORMAT_JSON, "é\xff\033",
        "{\"summary\": {},\n \"rows\": [\n"
        "  {\"name\": \"\\u00E9\\\\xff\\u001B\", \"count\": 1234567, \"share\": 0.25},\n"
        "  {\"name\": null, \"count\": -2, \"share\": null}]}\n");
}

static void text_is_aligned_escaped_and_fitted(void **state)
{
    (void)state;
    setenv("COLUMNS", "80", 1);
    assert_rendering(FORMAT_TEXT, "日本\033\xc2\x9b",
                     "name                  count\n"
                     "日本\\x1b\\xc2\\x9b  1,234,567\n"
                     "… 1 more; --top 0 shows all\n");
    setenv("COLUMNS", "25", 1);
    assert_rendering(FORMAT_TEXT, "abcdefghijklmnopqrstuvwxyz",
                     "name                count\n"
                     "abcdefghijklm…  1,234,567\n"
                     "… 1 more; --top 0 shows all\n");
}

static void function_globs_match_as_people_write_names(void **state)
{
    (void)state;
    assert_true(symbol_matches("parse", "parse(char const*) [clone .cold]"));
    assert_true(symbol_matches("inflate", "inflate.part.0"));
    assert_true(symbol_matches("A::get", "A::get(void (*)(int)) const"));
    assert_true(symbol_matches("A::operator[]", "A::operator[](int)"));
    assert_true(symbol_matches("A::operator()", "A::operator()(int)"));
    assert_true(symbol_matches("std::sort", "void std::sort<int*>(int*, int*)"));
    assert_true(symbol_matches("*::run", "(anonymous namespace)::run()"));
    assert_false(symbol_matches("parse", "parse_all(int)"));
    assert_false(symbol_matches("main", "main.sort"));

    struct interner strings = {0};
    assert_string_equal(demangle(&strings, "_Z1fi@@V1"), "f(int)");
    assert_string_equal(demangle(&strings, "i"), "i");
    interner_free(&strings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_keeps_formulas_and_quotes_as_text),
        cmocka_unit_test(json_is_valid_whatever_the_bytes),
        cmocka_unit_test(text_is_aligned_escaped_and_fitted),
        cmocka_unit_test(function_globs_match_as_people_write_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
