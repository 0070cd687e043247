#include "symbols/symbolizer.h"

#include "symbols/debug_info.h"
#include "symbols/symbol_table.h"
#include "symbols/unwind_table.h"

struct symbolizer {
    char *path;
    enum symbol_reach reach;
    struct elf_file module, debug, embedded;
    bool has_symbols, has_unwinding, has_lines; /* Whether each has been looked for. */
    struct symbol_table symbols;
    struct spans unwinding;
    struct debug_info *lines;
    struct bough_position position;
};

struct symbolizer *symbolizer_open(int fd, const char *path, enum symbol_reach reach)
{
    struct elf_file module;
    if (!elf_file_open(&module, fd))
        return NULL;
    struct symbolizer *symbolizer = allocate(1, sizeof *symbolizer);
    *symbolizer = (struct symbolizer){.path = copy_string(path), .reach = reach, .module = module};
    return symbolizer;
}

void symbolizer_close(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    debug_info_close(symbolizer->lines);
    symbol_table_free(&symbolizer->symbols);
    free(symbolizer->unwinding.list.items);
    elf_file_close(&symbolizer->embedded);
    elf_file_close(&symbolizer->debug);
    elf_file_close(&symbolizer->module);
    free(symbolizer->path);
    free(symbolizer);
}

const char *symbolizer_build_id(struct symbolizer *symbolizer)
{
    return symbolizer->module.build_id;
}

static bool has_dwarf(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_file_section(file, ".debug_info", &header) ||
           elf_file_section(file, ".zdebug_info", &header);
}

const char *symbolizer_symbol(struct symbolizer *symbolizer, uint64_t address, uint64_t *start)
{
    if (!symbolizer->has_symbols) {
        if (!has_dwarf(&symbolizer->module))
            open_debug_file(&symbolizer->debug, &symbolizer->module, symbolizer->path,
                            symbolizer->reach);
        open_embedded_symbols(&symbolizer->embedded, &symbolizer->module);
        symbol_table_load(&symbolizer->symbols, &symbolizer->module, &symbolizer->debug,
                          &symbolizer->embedded);
        symbolizer->has_symbols = true;
    }
    return symbol_table_find(&symbolizer->symbols, address, start);
}

bool symbolizer_symbol_start(struct symbolizer *symbolizer, size_t index, uint64_t *start)
{
    if (!symbolizer->has_symbols)
        symbolizer_symbol(symbolizer, 0, NULL);
    if (index >= symbolizer->symbols.symbols.count)
        return false;
    *start = symbolizer->symbols.symbols.items[index].start;
    return true;
}

bool symbolizer_extent(struct symbolizer *symbolizer, uint64_t address,
                       struct function_extent *extent)
{
    if (*symbolizer_symbol(symbolizer, address, NULL))
        return symbol_table_extent(&symbolizer->symbols, address, extent);
    if (!symbolizer->has_unwinding)
        read_unwind_table(&symbolizer->unwinding, &symbolizer->module);
    symbolizer->has_unwinding = true;
    const struct span *span = spans_find(&symbolizer->unwinding, address);
    if (span)
        *extent =
            (struct function_extent){.start = span->start, .end = span->end, .entry = span->start};
    return span != NULL;
}

uint64_t symbolizer_code_start(struct symbolizer *symbolizer)
{
    enum { PAGE = 4096 };
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(symbolizer->module.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            return segment.p_vaddr / PAGE * PAGE;
    return 0;
}

const char *symbolizer_soname(struct symbolizer *symbolizer)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section(&symbolizer->module, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_SONAME)
            return elf_strptr(symbolizer->module.elf, header.sh_link, entry.d_un.d_val);
    return NULL;
}

/* NULL if there is no DWARF. */
static struct debug_info *lines_of(struct symbolizer *symbolizer)
{
    if (!symbolizer->has_lines) {
        symbolizer_symbol(symbolizer, 0, NULL); /* This finds the debug file. */
        struct elf_file *file = symbolizer->debug.elf ? &symbolizer->debug : &symbolizer->module;
        symbolizer->lines = has_dwarf(file) ? debug_info_open(file) : NULL;
        symbolizer->has_lines = true;
    }
    return symbolizer->lines;
}

const struct bough_position *symbolizer_position(struct symbolizer *symbolizer, uint64_t address)
{
    symbolizer->position.symbol = symbolizer_symbol(symbolizer, address, NULL);
    struct debug_info *lines = lines_of(symbolizer);
    symbolizer->position.frame = lines ? debug_info_find(lines, address) : NULL;
    return &symbolizer->position;
}

struct code_origins symbolizer_origins(struct symbolizer *symbolizer, uint64_t address)
{
    struct debug_info *lines = lines_of(symbolizer);
    return lines ? debug_info_origins(lines, address) : (struct code_origins){0};
}

void symbolizer_visit_rows(struct symbolizer *symbolizer, const struct row_visitor *visitor)
{
    struct debug_info *lines = lines_of(symbolizer);
    if (lines)
        debug_info_visit_rows(lines, visitor);
}

const char *symbolizer_problem(const struct symbolizer *symbolizer)
{
    return symbolizer->lines ? debug_info_problem(symbolizer->lines) : NULL;
}
