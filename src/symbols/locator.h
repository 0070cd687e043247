/* Where a trace's sites are in the source. What the trace stores comes first. Where that has no
 * line, the module's file and installed debug files are consulted, if their build id matches. */
#ifndef BOUGH_SYMBOLS_LOCATOR_H
#define BOUGH_SYMBOLS_LOCATOR_H

#include <bough/reader.h>

struct locator;

/* Everything that a locator returns lasts as long as it does. The reader must outlive it. */
struct locator *locator_open(const struct bough_reader *reader);
void locator_close(struct locator *locator);

struct site_address {
    const char *module; /* The file's base name, or empty. */
    uint64_t address;   /* As objdump shows it. */
};

struct site_address locator_address(const struct locator *locator, uint32_t site);
/* Reads no DWARF, so it is much cheaper than locator_position. */
const char *locator_symbol(struct locator *locator, uint32_t site);
struct bough_position locator_position(struct locator *locator, uint32_t site);
/* The position of another ELF address in a site's module, or NULL. Needs the module's file. */
const struct bough_frame *locator_frame_near(struct locator *locator, uint32_t site,
                                             uint64_t address);
/* The file of a site's module, or NULL if none is there with the build id that ran. */
struct symbolizer *locator_symbolizer(struct locator *locator, uint32_t site);

const char *base_name(const char *path);

#endif
