/* From an ELF address in one module to its symbol, source line and inline chain. */
#ifndef BOUGH_SYMBOLS_SYMBOLIZER_H
#define BOUGH_SYMBOLS_SYMBOLIZER_H

#include "symbols/globs.h"
#include "trace/catalog.h"

struct symbolizer;

enum symbol_reach {
    /* The file and a debug file that it links to beside it: what a rebuild would destroy. */
    SYMBOLS_OWN,
    /* Also debug files installed or fetched by build id, which may be large and can be consulted
       later. */
    SYMBOLS_INSTALLED,
};

/* Takes over `fd`, which is open on `path`. Returns NULL if it is not ELF. Reads tables only when
 * first asked. Use a symbolizer from one thread at a time. */
struct symbolizer *symbolizer_open(int fd, const char *path, enum symbol_reach reach);
void symbolizer_close(struct symbolizer *symbolizer);

/* Lower-case hex, or empty. */
const char *symbolizer_build_id(struct symbolizer *symbolizer);

/* The demangled symbol around an address, or "". Sets *start, if there is one, to its address.
 * The text lasts as long as the symbolizer. */
const char *symbolizer_symbol(struct symbolizer *symbolizer, uint64_t address, uint64_t *start);

/* Where the symbols begin, from index 0, in no order. False past the last. */
bool symbolizer_symbol_start(struct symbolizer *symbolizer, size_t index, uint64_t *start);

/* The function around an address, by its symbol or else its unwind table. Sets all but `module`. */
bool symbolizer_extent(struct symbolizer *symbolizer, uint64_t address,
                       struct function_extent *extent);
/* The address of the page where its first executable segment begins. */
uint64_t symbolizer_code_start(struct symbolizer *symbolizer);
/* The name that a library gives itself, such as "libz.so.1", or NULL. */
const char *symbolizer_soname(struct symbolizer *symbolizer);

/* The result lasts until the next call. Fastest when addresses come in rising order. */
const struct bough_position *symbolizer_position(struct symbolizer *symbolizer, uint64_t address);

/* What could not be read of the debug information that was needed so far, or NULL. A recording
 * keeps it in a note. */
#define NOTE_UNREAD_DEBUG_INFO "unread_debug_info"
const char *symbolizer_problem(const struct symbolizer *symbolizer);

/* A source position as a compiler's sample profile names it. */
struct code_origin {
    const char *linkage_name;
    uint32_t first_line; /* Of that function. */
    uint32_t line, discriminator;
};

/* The origins of one address: that of the function itself first, and then each inlined call's. */
struct code_origins {
    const struct code_origin *items;
    size_t count;         /* 0 if unknown. */
    unsigned gcc_version; /* The major one; 0 for another compiler's code. */
};

/* The array lasts until the next call, and the names as long as the symbolizer. */
struct code_origins symbolizer_origins(struct symbolizer *symbolizer, uint64_t address);

struct row_visitor {
    /* Asked of each address range of a compilation unit. One yes has all its rows visited. */
    bool (*wants)(void *context, uint64_t start, uint64_t end);
    void (*visit)(void *context, uint64_t start, uint64_t end);
    void *context;
};

/* Visits the address ranges of the rows of the line table. */
void symbolizer_visit_rows(struct symbolizer *symbolizer, const struct row_visitor *visitor);

#endif
