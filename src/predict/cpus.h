/* The named cores. Each is a published geometry with assumed policies; docs/timing.md says which
 * figures are which. */
#ifndef BOUGH_PREDICT_CPUS_H
#define BOUGH_PREDICT_CPUS_H

#include <stdint.h>

/* In the order of `cpus`. */
#define CPU_NAMES "default|skylake|golden-cove|zen3|zen4"

enum { MOST_TAGGED_TABLES = 4, TARGET_BUFFER_LEVELS = 2, CACHE_LEVELS = 3 };

struct predictor_geometry {
    int tables;
    uint8_t path_lengths[MOST_TAGGED_TABLES]; /* In taken branches. */
    int direction_bits, target_bits;          /* log2 of the entries in each table. */
    int return_stack;
};

struct target_buffer_level {
    uint32_t entries;
    uint32_t bubbles; /* The cycles that a hit here delays fetching. */
};

struct cache_geometry {
    uint32_t kibibytes, ways;
    uint32_t latency; /* Of a load that hits here. */
};

/* Operations that may start in one cycle. */
struct unit_counts {
    uint8_t integer, loads, stores, multipliers, vector, vector_adds, vector_multiplies;
};

struct cpu {
    const char *name;
    struct predictor_geometry predictor;

    struct target_buffer_level target_buffers[TARGET_BUFFER_LEVELS];
    uint32_t instruction_kibibytes;
    uint32_t width;     /* Micro-operations that are renamed in a cycle. */
    uint32_t window;    /* Those between renaming and retirement. */
    uint32_t scheduler; /* Those that wait for their operands. */
    uint32_t penalty;   /* From a mispredicted branch's execution to the next one's. */
    struct unit_counts units;

    struct cache_geometry caches[CACHE_LEVELS];
    uint32_t memory_latency;
    uint32_t tlb_entries, page_walk;
};

/* The first is the default. Ends with a NULL name. */
extern const struct cpu cpus[];

/* NULL if there is none of that name, in either letter case. */
const struct cpu *cpu_named(const char *name);

#endif
