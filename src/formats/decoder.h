/* What a foreign format implements: a test of a file's first bytes, and a decoder of its records.
 */
#ifndef BOUGH_FORMATS_DECODER_H
#define BOUGH_FORMATS_DECODER_H

#include "formats/input.h"
#include "formats/site_index.h"

#include <endian.h>
#include <string.h>

enum { DECODER_BATCH = 4096 };

/* The batch being filled. Hot loops work on a local copy, which stays in registers. */
struct emitter {
    uint32_t *events;
    uint64_t *targets;
    uint32_t *distances;
    size_t count, conditionals;
    uint64_t instructions;         /* From the start of the stream. */
    uint64_t emitted_at;           /* `instructions` at the last event that was kept. */
    unsigned keeps_unconditionals; /* 0 or 1. A bool that is spilled stalls the loop. */
};

/* What the user said of a text trace. */
struct text_options {
    enum { RADIX_UNSAID, RADIX_HEX, RADIX_DECIMAL } radix;
    const char *columns; /* NULL if unsaid. */
};

struct decoder {
    struct input input;
    struct emitter out;
    struct site_index *sites;
    const char *path; /* NULL for standard input, or in an archive. */
    const struct text_options *options;
    bool radix_is_open;  /* No address so far has shown that they are hex. */
    unsigned held_facts; /* The format's, unless `start` finds that this file has others. */
    unsigned facts;      /* Those that the pass asked for. */
    uint64_t stated_instructions; /* The format's own total, if it has one. */
    bool finished;                /* Set by `decode` at the proper end of the trace. */
    void *state;                  /* The format's own, zeroed at first. */
};

struct format {
    const char *name;
    unsigned facts;
    size_t state_size;
    /* `start` is the whole file, or its first INPUT_MAX_WANTED bytes. */
    bool (*recognise)(const uint8_t *start, size_t size);
    /* Reads the header. May be NULL, as may `release`, which frees what the state points to. */
    bool (*start)(struct decoder *decoder, struct bough_error *error);
    /* Uses some input, adding events while the batch has room, or sets `finished`. */
    bool (*decode)(struct decoder *decoder, struct bough_error *error);
    void (*release)(void *state);
};

extern const struct format text_format, ucsd7_format, halt_format, bt9_format, sbbt_format,
    champsim_format, cloudsuite_format, cbp2025_format, cbp_ng_format, cbp2_format, cbp2014_format,
    drmemtrace_format, ucsd_binary_format, micro_ops_format, columns_format;

static inline size_t emitter_room(const struct emitter *out)
{
    return DECODER_BATCH - out->count;
}

/* Adds an event without its target and distance. One that is not wanted is written and then
 * overwritten, which is cheaper than a hard-to-predict branch. */
static inline void emit_bare(struct emitter *out, uint32_t event, unsigned conditional)
{
    out->events[out->count] = event;
    out->count += conditional | out->keeps_unconditionals;
    out->conditionals += conditional;
}

/* Adds an event at `out->instructions`, which must count the branch itself. */
static inline void emit(struct emitter *out, uint32_t event, unsigned conditional, uint64_t target)
{
    out->targets[out->count] = target;
    out->distances[out->count] = (uint32_t)MIN(out->instructions - out->emitted_at, UINT32_MAX);
    bool kept = conditional | out->keeps_unconditionals;
    out->emitted_at = kept ? out->instructions : out->emitted_at;
    emit_bare(out, event, conditional);
}

/* For formats that show a branch's real target only when it is taken. Returns the site. */
static inline struct bough_site *emit_branch(struct decoder *decoder, uint64_t pc,
                                             unsigned class_bits, bool taken, uint64_t target)
{
    uint32_t id = site_index_find(decoder->sites, pc, class_bits, 0);
    struct bough_site *site = &decoder->sites->catalog->sites.items[id];
    if (site->target == 0 && taken && !(site->flags & BOUGH_INDIRECT))
        site->target = target;
    emit(&decoder->out, bough_event(id, taken), class_bits & CLASS_CONDITIONAL, target);
    return site;
}

/* For records of one size: widens the window to one, or sets `finished`. */
static inline bool input_want_record(struct decoder *decoder, size_t size,
                                     struct bough_error *error)
{
    struct input *input = &decoder->input;
    if (!input_want(input, size, error))
        return false;
    decoder->finished = input_available(input) == 0;
    return decoder->finished || input_available(input) >= size ||
           input_fail_cut_short(input, error);
}

static inline uint64_t load_le64(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline uint32_t load_le32(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

#endif
