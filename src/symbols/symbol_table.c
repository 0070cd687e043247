#include "symbols/symbol_table.h"

#include "symbols/names.h"

#include <string.h>

enum { STUB_JUMP_SIZE = 6, DEFAULT_STUB_SIZE = 16 };

/* Of aliases, people know `malloc` better than `__libc_malloc`, and a global than a local. */
static uint32_t familiarity(const char *name, const GElf_Sym *symbol)
{
    bool exported = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    bool old_version = strchr(name, '@') && !strstr(name, "@@");
    return (uint32_t)exported << 16 | (uint32_t)!old_version << 8 |
           (uint32_t)(255 - MIN(strspn(name, "_"), 255));
}

static struct symbol *add_symbol(struct symbol_table *table, struct spans *spans, const char *name,
                                 uint64_t start, uint64_t end, uint32_t priority)
{
    spans_add(spans, start, end, table->symbols.count, priority);
    struct symbol *symbol = array_push(&table->symbols);
    *symbol = (struct symbol){.raw = name, .start = start};
    return symbol;
}

static void add_elf_symbol(struct symbol_table *table, Elf *elf, const GElf_Sym *symbol,
                           const GElf_Shdr *list)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    table->units += type == STT_FILE;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        symbol->st_shndx == SHN_UNDEF)
        return;
    const char *name = elf_strptr(elf, list->sh_link, symbol->st_name);
    if (!name || !*name || (*name == '$' && type == STT_NOTYPE)) /* Arm marks code with $x. */
        return;
    uint64_t start = symbol->st_value;
    GElf_Shdr home;
    if (symbol->st_size > 0)
        add_symbol(table, &table->sized, name, start, start + symbol->st_size,
                   familiarity(name, symbol))
            ->unit = GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? table->units : 0;
    /* Among dynamic symbols the next may be many functions away. */
    else if (list->sh_type == SHT_SYMTAB &&
             gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &home) &&
             home.sh_flags & SHF_EXECINSTR)
        add_symbol(table, &table->labels, name, start, home.sh_addr + home.sh_size,
                   familiarity(name, symbol));
}

static bool add_section(struct symbol_table *table, const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section(file, name, &header), NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
        add_elf_symbol(table, file->elf, &symbol, &header);
    return data != NULL;
}

/* The function that each slot of the global offset table will point to. */
struct imports {
    struct interner slots;
    ARRAY(const char *) names;
};

static void read_imports(struct imports *imports, const struct elf_file *file, const char *section)
{
    GElf_Shdr header, symbols_header;
    Elf_Data *relocations = elf_getdata(elf_file_section(file, section, &header), NULL);
    Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &symbols_header), NULL);
    GElf_Rela relocation;
    for (int i = 0; relocations && symbols && gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        uint32_t id = intern(&imports->slots, &relocation.r_offset, sizeof(GElf_Addr), NULL);
        array_extend(&imports->names, id + 1);
        imports->names.items[id] = elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
    }
}

/* A stub is named for the slot that its `jmp *slot(%rip)` reads. */
static void add_stubs(struct symbol_table *table, const struct elf_file *file, const char *section,
                      const struct imports *imports)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section(file, section, &header), NULL);
    if (!data || !data->d_buf || imports->names.count == 0)
        return;
    size_t size = header.sh_entsize >= STUB_JUMP_SIZE ? header.sh_entsize : DEFAULT_STUB_SIZE;
    for (size_t offset = 0; size <= data->d_size - offset; offset += size) {
        const uint8_t *stub = (const uint8_t *)data->d_buf + offset;
        const uint8_t *jump = memmem(stub, size - sizeof(int32_t), "\xff\x25", 2);
        if (!jump)
            continue;
        int32_t displacement;
        memcpy(&displacement, jump + 2, sizeof displacement);
        uint64_t start = header.sh_addr + offset;
        uint64_t slot = start + (uint64_t)(jump - stub) + STUB_JUMP_SIZE + (uint64_t)displacement;
        uint32_t id = interner_find(&imports->slots, &slot, sizeof slot);
        if (id == INTERNER_ABSENT || !imports->names.items[id])
            continue;
        char *name = format_string("%s@plt", imports->names.items[id]);
        add_symbol(table, &table->sized, intern_string(&table->strings, name), start, start + size,
                   0);
        free(name);
    }
}

static void add_all_stubs(struct symbol_table *table, const struct elf_file *file)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_machine != EM_X86_64)
        return;
    struct imports imports = {0};
    read_imports(&imports, file, ".rela.plt");
    read_imports(&imports, file, ".rela.dyn");
    add_stubs(table, file, ".plt", &imports);
    add_stubs(table, file, ".plt.sec", &imports);
    add_stubs(table, file, ".plt.got", &imports);
    interner_free(&imports.slots);
    free(imports.names.items);
}

/* A label ends where the next function starts, and one inside a function names nothing. */
static void trim_labels(struct symbol_table *table)
{
    const struct span *sized = table->sized.list.items;
    size_t next = 0;
    for (size_t i = 0; i < table->labels.list.count; i++) {
        struct span *label = &table->labels.list.items[i];
        while (next < table->sized.list.count && sized[next].start <= label->start)
            next++;
        if (spans_find(&table->sized, label->start))
            label->end = label->start;
        else if (next < table->sized.list.count)
            label->end = MIN(label->end, sized[next].start);
    }
}

void symbol_table_load(struct symbol_table *table, const struct elf_file *module,
                       const struct elf_file *debug, const struct elf_file *embedded)
{
    if (!add_section(table, module, ".symtab") && !add_section(table, debug, ".symtab")) {
        add_section(table, module, ".dynsym");
        add_section(table, embedded, ".symtab");
    }
    add_all_stubs(table, module);
    spans_sort(&table->sized);
    spans_sort(&table->labels);
    trim_labels(table);
}

static const struct span *span_around(const struct symbol_table *table, uint64_t address)
{
    const struct span *span = spans_find(&table->sized, address);
    return span ? span : spans_find(&table->labels, address);
}

const char *symbol_table_find(struct symbol_table *table, uint64_t address, uint64_t *start)
{
    const struct span *span = span_around(table, address);
    if (!span)
        return "";
    if (start)
        *start = span->start;
    struct symbol *symbol = &table->symbols.items[span->owner];
    if (!symbol->demangled)
        symbol->demangled = demangle(&table->strings, symbol->raw);
    return symbol->demangled;
}

/* A name is filed under its own unit, and under ANY_UNIT. */
enum { ANY_UNIT = INT32_MAX };

static char *key_of(uint32_t unit, const char *name, size_t length)
{
    return format_string("%u %.*s", unit, (int)length, name);
}

static void index_names(struct symbol_table *table)
{
    for (size_t i = 0; i < 2 * table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i / 2];
        char *key = key_of(i % 2 ? ANY_UNIT : symbol->unit, symbol->raw, strcspn(symbol->raw, "@"));
        uint32_t id = intern(&table->names, key, strlen(key), NULL);
        array_extend(&table->starts, id + 1)[id] = symbol->start;
        free(key);
    }
}

/* The start of f, for f.cold: that of its own source file if there is one, or else the global one,
 * or else one that the linker made local. */
static uint64_t entry_of(struct symbol_table *table, const struct symbol *part)
{
    size_t length = length_before_cold(part->raw);
    if (!part->raw[length])
        return part->start;
    if (table->starts.count == 0)
        index_names(table);
    uint32_t units[] = {part->unit, 0, ANY_UNIT}, id = INTERNER_ABSENT;
    for (size_t i = 0; i < COUNT_OF(units) && id == INTERNER_ABSENT; i++) {
        char *key = key_of(units[i], part->raw, length);
        id = interner_find(&table->names, key, strlen(key));
        free(key);
    }
    return id == INTERNER_ABSENT ? part->start : table->starts.items[id];
}

bool symbol_table_extent(struct symbol_table *table, uint64_t address,
                         struct function_extent *extent)
{
    const struct span *span = span_around(table, address);
    if (!span)
        return false;
    *extent =
        (struct function_extent){.start = span->start,
                                 .end = span->end,
                                 .entry = entry_of(table, &table->symbols.items[span->owner])};
    return true;
}

void symbol_table_free(struct symbol_table *table)
{
    interner_free(&table->names);
    free(table->starts.items);
    free(table->symbols.items);
    free(table->sized.list.items);
    free(table->labels.list.items);
    interner_free(&table->strings);
}
