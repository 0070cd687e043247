/* The sections that hold cache outcomes, both ways. Each covers a stretch of one thread, and lists
 * only the instructions whose outcome is not zero. docs/trace-format.md has the bytes. */
#ifndef BOUGH_TRACE_CACHE_SECTION_H
#define BOUGH_TRACE_CACHE_SECTION_H

#include "trace/cache_outcomes.h"
#include "trace/encoder.h"

#define NOTE_CACHES "caches"

/* Instructions are counted from the stretch's start. */
enum { STRETCH_BITS = 24 };

struct placed_outcome {
    uint32_t instruction;
    struct cache_outcome outcome; /* But for its store_distance. */
};

typedef ARRAY(struct placed_outcome) outcome_list;

struct outcome_stretch {
    uint32_t thread;
    uint64_t start, length; /* In the thread's instructions. */
    outcome_list misses;    /* In order, and one for an instruction. */
    ARRAY(uint32_t)
    feeds; /* In order: an instruction, times 256, plus its store_distance. When they are written,
            * the instruction is the low bits of its number in the thread. */
};

/* Writes it, unless it is empty, and leaves it empty at its own end. */
void outcome_stretch_write(struct outcome_stretch *stretch, struct encoder *encoder);
void outcome_stretch_free(struct outcome_stretch *stretch);

struct outcome_reader;

/* NULL on failure. */
struct outcome_reader *outcome_reader_open(const struct bough_reader *trace,
                                           struct bough_error *error);
/* For `count` instructions of a thread, after its first `start`: returns those that missed the
 * first level, counted from there, until the next call; or NULL on failure. Unless `all` is NULL,
 * it also fills in that zeroed array, with store distances. Reading in order is fastest. */
const outcome_list *outcomes_read(struct outcome_reader *reader, uint32_t thread, uint64_t start,
                                  size_t count, struct cache_outcome *all,
                                  struct bough_error *error);
void outcome_reader_close(struct outcome_reader *reader);

/* For a copy of a whole trace. */
bool copy_cache_sections(const struct bough_reader *trace, struct encoder *encoder,
                         struct bough_error *error);

#endif
