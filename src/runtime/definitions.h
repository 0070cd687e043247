/* The trace's modules, sites, graphs and positions. Each is defined when it is first used. */
#ifndef BOUGH_RUNTIME_DEFINITIONS_H
#define BOUGH_RUNTIME_DEFINITIONS_H

#include "runtime/units.h"
#include "trace/layout.h"

struct defined_site {
    uint64_t pc, target;
    uint64_t taken, not_taken;
    uint32_t id, symbol, frame; /* The last two as the POSN section numbers them. */
    bool is_conditional;
};

/* Code that is not instrumented has one call and one jump, and resumes after the call. */
enum outside { OUTSIDE_CALL, OUTSIDE_JUMP };
enum { OUTSIDE_PC = 0x1000 };

static inline uint64_t image_base(uint32_t image)
{
    return (uint64_t)image << 32;
}

static inline uint64_t pc_of_slot(const struct known_unit *unit, uint32_t slot)
{
    return image_base(unit->image) + (unit->first_slot + slot + 1) * SLOT_SIZE;
}

/* The results last until the next site is defined. */
struct defined_site *define_site(const struct known_unit *unit, uint32_t index);
struct defined_site *define_outside_site(enum outside which);
struct defined_site *site_with_id(uint32_t id);

/* Writes the sites that are new since the last time. */
void definitions_write(void);
/* Writes the positions and the counts. */
void definitions_finish(void);
void definitions_forget(void);

#endif
