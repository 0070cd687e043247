/* The section that says where the functions that ran begin and end, and what else modules are
 * called. */
#ifndef BOUGH_TRACE_FUNCTIONS_H
#define BOUGH_TRACE_FUNCTIONS_H

#include "trace/catalog.h"
#include "trace/wire.h"

void put_functions(byte_array *out, struct catalog *catalog);
void get_functions(struct cursor *in, struct catalog *catalog);

/* The stored extent around an ELF address, or NULL. */
const struct function_extent *find_function_extent(const struct catalog *catalog, uint32_t module,
                                                   uint64_t address);

#endif
