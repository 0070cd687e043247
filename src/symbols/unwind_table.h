/* Where functions begin and end, by .eh_frame, which a stripped module still has. */
#ifndef BOUGH_SYMBOLS_UNWIND_TABLE_H
#define BOUGH_SYMBOLS_UNWIND_TABLE_H

#include "symbols/elf_file.h"
#include "symbols/spans.h"

/* Adds a span for each frame description, and sorts them. */
void read_unwind_table(struct spans *spans, const struct elf_file *file);

#endif
