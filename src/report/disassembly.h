/* The instructions that ran, grouped by function and spelled out. */
#ifndef BOUGH_REPORT_DISASSEMBLY_H
#define BOUGH_REPORT_DISASSEMBLY_H

#include "analysis/profile/profile.h"

struct listed_function {
    uint32_t function;
    size_t first, count; /* In `order`. */
};

struct disassembly {
    const struct cost_profile *profile;
    ARRAY(struct listed_function) functions; /* The selected ones, costliest first. */
    ARRAY(uint32_t) order;                   /* Of the profile's instructions. */
    struct interner jump_targets;
};

void disassembly_init(struct disassembly *listing, const struct cost_profile *profile);
void disassembly_free(struct disassembly *listing);

struct spelled_instruction {
    const struct profiled_instruction *profiled;
    uint64_t address, target; /* As objdump shows them; the second is 0 but for a direct branch. */
    size_t length;            /* 0 if its bytes are not known. */
    bool is_target;           /* A direct jump that was taken leads here. */
    double taken_share;       /* NAN unless it is conditional. */
    char *text;               /* Free it. */
};

struct spelled_instruction spell_instruction(const struct disassembly *listing, size_t place);

/* The function that ran at an address, or NO_FUNCTION. */
uint32_t function_at(const struct cost_profile *profile, uint64_t pc);
/* The first instruction that ran at or after it; the count if there is none. */
size_t instruction_from(const struct cost_profile *profile, uint64_t pc);

#endif
