/* A module's functions by address, from its ELF symbols and PLT stubs. */
#ifndef BOUGH_SYMBOLS_SYMBOL_TABLE_H
#define BOUGH_SYMBOLS_SYMBOL_TABLE_H

#include "base/interner.h"
#include "symbols/elf_file.h"
#include "symbols/spans.h"

struct symbol {
    const char *raw, *demangled; /* The second is NULL until asked for. */
    uint64_t start;
    uint32_t unit; /* Which source file's local symbol it is, from 1; 0 if global. */
};

struct symbol_table {
    ARRAY(struct symbol) symbols;
    struct spans sized;
    struct spans labels; /* Assembly labels, which reach to the next symbol. */
    uint32_t units;
    struct interner names;  /* Unit and raw name; made when a cold part is first met. */
    ARRAY(uint64_t) starts; /* By name. */
    struct interner strings;
};

/* `debug` and `embedded` may be closed. The files must outlive the table, which starts zeroed. */
void symbol_table_load(struct symbol_table *table, const struct elf_file *module,
                       const struct elf_file *debug, const struct elf_file *embedded);
/* As symbolizer_symbol. */
const char *symbol_table_find(struct symbol_table *table, uint64_t address, uint64_t *start);
/* As symbolizer_extent. */
bool symbol_table_extent(struct symbol_table *table, uint64_t address,
                         struct function_extent *extent);
void symbol_table_free(struct symbol_table *table);

#endif
