/* Source lines and inline chains from DWARF. */
#ifndef BOUGH_SYMBOLS_DEBUG_INFO_H
#define BOUGH_SYMBOLS_DEBUG_INFO_H

#include "symbols/elf_file.h"

struct debug_info;

/* The file must outlive the result. */
struct debug_info *debug_info_open(struct elf_file *file);
void debug_info_close(struct debug_info *info);

/* The innermost frame at an address, or NULL. It lasts until the next call. */
const struct bough_frame *debug_info_find(struct debug_info *info, uint64_t address);
/* As their namesakes in symbolizer.h. */
const char *debug_info_problem(const struct debug_info *info);
struct code_origins debug_info_origins(struct debug_info *info, uint64_t address);
void debug_info_visit_rows(struct debug_info *info, const struct row_visitor *visitor);

#endif
