#include "symbols/names.h"
#include "symbols/generated_code.h"
#include "symbols/source_files.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void symbols_shorten_to_what_authors_wrote(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"_ZN5words4main17h0123456789abcdefE", "words::main"},
        {"_ZN5words4main17h0123456789abcdefE.llvm.12", "words::main"},
        {"words::main::h0123456789abcdef", "words::main"},
        {"_RINvCs1234_3app3oddmEB2_", "app::odd"},
        {"<alloc::vec::Vec<T> as core::ops::Drop>::drop",
         "<alloc::vec::Vec as core::ops::Drop>::drop"},
        {"app::apply::<fn(u8) -> u8>::{closure#0}", "app::apply::{closure#0}"},
        {"_Z5greetB5cxx11i", "greet"},
        {"_ZN1A11cooperatorsIiEEvv", "A::cooperators"},
        {"_ZN1AixEi", "A::operator[]"},
        {"main.(*Tree[go.shape.struct { a int }]).Add", "main.(*Tree).Add"},
        {"gopkg.in/yaml%2ev2.Marshal", "gopkg.in/yaml.v2.Marshal"},
        {"runtime.memmove.abi0", "runtime.memmove"},
        {"int[] Coin.countBig(int[])", "Coin.countBig"},
    };
    struct interner strings = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char *name = short_name(demangle(&strings, pairs[i][0]));
        assert_string_equal(name, pairs[i][1]);
        free(name);
    }
    interner_free(&strings);
}

static void cold_parts_and_libraries_are_told_by_name(void **state)
{
    (void)state;
    assert_int_equal(length_before_cold("f.part.0.cold.1"), strlen("f.part.0"));
    assert_int_equal(length_before_cold("f(int) [clone .cold]"), strlen("f(int)"));
    assert_int_equal(length_before_cold("main.coldStart"), strlen("main.coldStart"));
    assert_true(is_library_module("libfoo.solver.so"));
    assert_false(is_library_module("my.solver"));
}

static void a_perf_map_joins_the_compilations_of_a_function(void **state)
{
    (void)state;
    static const char map[] = "1000 20 JS:^f /my files/a.js:3:1\r\n"
                              "not a line\n"
                              "0x2000 0x10 JS:*f /my files/a.js:3:1\n"
                              "3000 10 JS:*f /b.js:3:1\n"
                              "4000 10 JS:* /b.js:1:1\n"
                              "5000 10 int A.b(int, long)";
    static const struct generated_function expected[] = {{"f", 0x1000},
                                                         {"f", 0x1000},
                                                         {"f", 0x3000},
                                                         {"{anonymous b.js:1:1}", 0x4000},
                                                         {"int A.b(int, long)", 0x5000}};
    struct generated_code code = {0};
    generated_code_read_map(&code, (const uint8_t *)map, strlen(map));
    assert_int_equal(code.spans.list.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct generated_function found = code.functions.items[code.spans.list.items[i].owner];
        assert_string_equal(found.name, expected[i].name);
        assert_int_equal(found.entry, expected[i].entry);
    }
    generated_code_free(&code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_shorten_to_what_authors_wrote),
        cmocka_unit_test(cold_parts_and_libraries_are_told_by_name),
        cmocka_unit_test(a_perf_map_joins_the_compilations_of_a_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
