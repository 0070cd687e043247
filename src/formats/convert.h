/* Writing a trace again in another format. */
#ifndef BOUGH_FORMATS_CONVERT_H
#define BOUGH_FORMATS_CONVERT_H

#include "base/memory.h"
#include "formats/sink.h"

#include <bough/reader.h>

typedef bool batch_taker(void *context, const struct bough_batch *batch, struct bough_error *error);

/* For a conversion of only some stretches of the selected streams. */
struct conversion_cut {
    /* Makes a pass over them. Where one begins, it sets the last two fields before `take`. */
    bool (*scan)(struct conversion_cut *cut, unsigned facts, batch_taker *take, void *context,
                 struct bough_error *error);
    uint64_t instructions;
    bool follows_gap;
    uint64_t resumes_at; /* 0 if unknown. */
};

struct conversion {
    struct conversion_cut *cut; /* NULL for whole streams. */
    struct bough_reader *reader;
    const char *source_path, *path;
    uint32_t thread, process; /* 0 for all. */
    int level;                /* Of a native trace's compression; 0 for the default. */
    void (*progress)(uint64_t done, uint64_t total); /* May be NULL. */
    const struct champsim_code *code;                /* NULL if the trace holds none. */

    ARRAY(char *) losses; /* A sentence for each thing that the new file could not hold. */
    struct sink *sink;    /* While a foreign format is being written. */
    bool with_accesses;   /* For scans. */
    uint64_t events;      /* In the last scan. */
};

struct converter {
    const char *name;
    bool is_text;
    bool reads_twice; /* Its header needs facts about the whole trace. */
    bool (*write)(struct conversion *conversion, struct bough_error *error);
};

extern const struct converter native_converter, text_converter, sbbt_converter, bt9_converter,
    champsim_converter;

/* NULL if there is none. */
const struct converter *converter_named(const char *name);
bool convert(const struct converter *converter, struct conversion *conversion,
             struct bough_error *error);
void conversion_free(struct conversion *conversion);

/* The rest is for converters. */

enum { ALL_BRANCH_FACTS = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS };

/* Makes one pass over the selected streams. `take` returns false with the error set. */
bool conversion_scan(struct conversion *conversion, unsigned facts, batch_taker *take,
                     void *context, struct bough_error *error);
bool conversion_selects(const struct conversion *conversion, const struct bough_stream *stream);
/* In the selected streams, once scanned; 0 if unknown. */
uint64_t conversion_instructions(const struct conversion *conversion);
/* Notes a loss, as "WHAT (COUNT times)", unless the count is 0. */
void conversion_lose(struct conversion *conversion, uint64_t count, const char *what);
/* Notes what a format that needs all branch facts got in place of those that the trace lacks. */
void conversion_note_stand_ins(struct conversion *conversion);

/* An event's facts, or their stand-ins: a branch that goes to itself, one instruction on. */
static inline uint64_t target_or_self(const struct bough_batch *batch, size_t index)
{
    return batch->targets ? batch->targets[index]
                          : batch->sites[bough_event_site(batch->events[index])].pc;
}

static inline uint32_t distance_or_one(const struct bough_batch *batch, size_t index)
{
    return batch->distances ? batch->distances[index] : 1;
}

#endif
