/* A stock's blocks hold their modules' addresses, so the places are kept for those modules. Until a
 * module's code is there, nothing leads to its blocks; and if other code comes there, they are
 * retired. All of it needs the engine's lock. */
#ifndef BOUGH_ENGINE_STOCKED_MODULES_H
#define BOUGH_ENGINE_STOCKED_MODULES_H

#include "engine/loader.h"
#include "engine/regions.h"

struct stocked_module {
    struct file_identity file;
    struct image image;
    uint64_t code_start, code_end; /* The region that its blocks are in. */
    bool keeps_place, awaits_code;
};

struct stocked_modules {
    size_t count;
    struct stocked_module list[MAX_STOCK_MODULES];
};

void expect_modules(const struct stocked_modules *stocked);
/* If this file is expected, frees its place and returns that, as a hint for mmap. Otherwise 0. */
uint64_t place_for_module(int fd);
/* The id that the stock has for this mapping, or 0. */
uint32_t stocked_mapping(const struct file_identity *file, uint64_t bias);
void stocked_modules_see(const struct region *changed);

#endif
