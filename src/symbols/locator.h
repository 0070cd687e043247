/* Where a trace's sites are in the source. What the trace stores comes first. Where that has no
 * line, the module's file and installed or fetched debug files are consulted, if their build id
 * matches. */
#ifndef BOUGH_SYMBOLS_LOCATOR_H
#define BOUGH_SYMBOLS_LOCATOR_H

#include <bough/reader.h>

struct locator;

/* Everything that a locator returns lasts as long as it does. The reader must outlive it. */
struct locator *locator_open(const struct bough_reader *reader);
void locator_close(struct locator *locator);

const struct bough_reader *locator_reader(const struct locator *locator);
/* A module's names, from 0, which is its file's; NULL past the last. */
const char *locator_module_name(const struct locator *locator, uint32_t module, size_t index);

/* Two sites are in one function if its module, start and name are the same; equal names are one
 * pointer. A cold part belongs to the function that it was split from. */
struct site_function {
    uint32_t module;
    uint64_t start;   /* Its entry, as objdump shows it; 0 if that is not known. */
    const char *name; /* Never empty. Without a symbol: "module+0xSTART", or just the module. */
    bool has_symbol;
};

struct site_function locator_function(struct locator *locator, uint32_t site);

struct site_address {
    const char *module; /* The file's base name, or empty. */
    uint64_t address;   /* As objdump shows it. */
};

struct site_address locator_address(const struct locator *locator, uint32_t site);
/* Reads no DWARF, so it is much cheaper than locator_position. */
const char *locator_symbol(struct locator *locator, uint32_t site);
/* Warns, once for a module, if it has debug information that could not be read. */
struct bough_position locator_position(struct locator *locator, uint32_t site);
bool locator_has_unread_lines(const struct locator *locator, uint32_t module);
/* The position of another ELF address in a site's module, or NULL. Needs the module's file. */
const struct bough_frame *locator_frame_near(struct locator *locator, uint32_t site,
                                             uint64_t address);
/* The file of a site's module, or NULL if none is there with the build id that ran. */
struct symbolizer *locator_symbolizer(struct locator *locator, uint32_t site);

const char *base_name(const char *path);

#endif
