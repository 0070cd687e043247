/* Any bytes as a line table, a perf map, a jitdump and a name. */
#include "harness.h"

#include "symbols/generated_code.h"
#include "symbols/line_table.h"
#include "symbols/names.h"

static void use_as_lines(const uint8_t *bytes, size_t size)
{
    struct spans code = {0};
    spans_add(&code, 0, UINT64_MAX, 0, 0);
    struct cursor all = {.next = bytes, .end = bytes + size};
    struct line_sections sections = {
        .lines = all, .line_strings = all, .strings = all, .code = &code};
    struct line_table table = {0};
    line_table_read(&table, &sections, 0, "folder");
    for (size_t i = 0; i < table.rows.count; i++) {
        const struct line_row *row = line_table_find(&table, table.rows.items[i].address);
        const char *file = row ? line_table_file(&table, row->file) : NULL;
        fputs(file ? file : "", nowhere());
    }
    line_table_free(&table);
    free(code.list.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    use_as_lines(bytes, size);
    struct generated_code code = {0};
    generated_code_read_map(&code, bytes, size);
    generated_code_read_dump(&code, bytes, size);
    for (size_t i = 0; i < code.spans.list.count; i++)
        free(short_name(code.functions.items[code.spans.list.items[i].owner].name));
    generated_code_free(&code);
    return 0;
}
