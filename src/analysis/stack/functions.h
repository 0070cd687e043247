/* The functions that a trace's sites lie in, each with a dense id. */
#ifndef BOUGH_ANALYSIS_STACK_FUNCTIONS_H
#define BOUGH_ANALYSIS_STACK_FUNCTIONS_H

#include "base/interner.h"
#include "symbols/locator.h"

#define NO_FUNCTION UINT32_MAX

struct known_function {
    const char *name; /* Its symbol, or MODULE+0xSTART. */
    uint64_t start;   /* A pc; 0 if unknown. */
    uint32_t module;
    uint32_t site; /* One of its own. */
    bool is_stub;  /* In a procedure linkage table. */
};

/* Set the first two, and zero the rest. */
struct function_table {
    const struct bough_reader *reader;
    struct locator *locator;
    ARRAY(struct known_function) list;
    ARRAY(uint32_t) of_site; /* An id plus 1; 0 until it is asked for. */
    struct interner keys, names;
    ARRAY(uint64_t) call_targets; /* Sorted. */
    uint32_t sites_searched;
};

uint32_t function_of_site_slowly(struct function_table *table, uint32_t id);

/* NO_FUNCTION for a mark. Code that has neither a symbol nor an unwind table belongs to the nearest
 * address below it that was called. */
static inline uint32_t function_of_site(struct function_table *table, uint32_t site)
{
    return site < table->of_site.count && table->of_site.items[site]
               ? table->of_site.items[site] - 1
               : function_of_site_slowly(table, site);
}

/* The base name of its module, or empty. */
const char *function_module(const struct function_table *table, uint32_t function);
void function_table_free(struct function_table *table);

#endif
