/* A trace as ChampSim's records, one for each instruction. */
#ifndef BOUGH_FORMATS_CHAMPSIM_RECORDS_H
#define BOUGH_FORMATS_CHAMPSIM_RECORDS_H

#include "formats/champsim.h"
#include "formats/convert.h"

enum { CHAMPSIM_STORE_COUNT = 2, CHAMPSIM_LOAD_COUNT = 4 };

/* ChampSim works out a branch's kind from these. */
struct champsim_registers {
    uint8_t written[CHAMPSIM_WRITTEN_COUNT], read[CHAMPSIM_READ_COUNT];
};

/* Its numbers are little-endian. */
struct champsim_record {
    uint64_t pc;
    uint8_t is_branch, is_taken;
    struct champsim_registers registers;
    uint64_t stores[CHAMPSIM_STORE_COUNT], loads[CHAMPSIM_LOAD_COUNT];
};

/* The code that a recording holds. Decoding it is the work of a higher layer. */
struct champsim_code {
    /* Returns the length of the instruction at `pc`, or 0 if it is unknown. It lists neither the
     * instruction pointer nor a write to the stack pointer. */
    size_t (*decode)(const void *context, uint64_t pc, struct champsim_registers *registers);
    const void *context;
};

/* Consecutive records of a thread. */
struct champsim_stretch {
    uint32_t thread;
    uint64_t start; /* The records of that thread before it. */
    const struct champsim_record *records;
    size_t count;
};

/* `take` returns false with the error set. What the records cannot hold joins the losses. */
bool make_champsim_records(struct conversion *conversion,
                           bool (*take)(void *context, const struct champsim_stretch *stretch,
                                        struct bough_error *error),
                           void *context, struct bough_error *error);

#endif
