/* The state of one recording, shared by its parts:
 *
 *     space.c     an address space: its log, and so what each block id means
 *     passage.c   what happened between two blocks, as an edge of the trace
 *     transit.c   the hot loop, from pairs of ids to the edges already made for them
 *     stream.c    a thread's ring: its escapes, its beginning and its end
 *     accesses.c  loads and stores, which it sifts out of a ring
 *     addresses.c the same for addresses alone, which it puts through the caches
 *     switching.c `bough control`
 *     warnings.c  what the user is told of things that went amiss
 *     record.c    the whole, from start to finish */
#ifndef BOUGH_RECORD_RECORDER_H
#define BOUGH_RECORD_RECORDER_H

#include "record/channel_host.h"
#include "record/child.h"
#include "record/code_image.h"
#include "record/control.h"
#include "record/live.h"
#include "record/modules.h"
#include "record/periods.h"
#include "record/record.h"
#include "timing/data_caches.h"
#include "trace/cache_section.h"
#include "trace/memory_writer.h"
#include "trace/walk.h"

enum { NO_BLOCK = 0, WHOLE_BLOCK = UINT8_MAX };
/* Words after the last id that may be read, though not used. */
enum { PAIR_LOOKAHEAD = 16 };

/* A block's code, wherever it was mapped. Interned, with only `branch_count` branches. */
struct block_shape {
    uint64_t pc; /* As in a site. */
    uint32_t module;
    uint8_t instructions, branch_count, unused[2];
    struct block_branch branches[MAX_BLOCK_BRANCHES];
};

/* What the trace knows of a shape. */
struct shape_use {
    uint32_t node;
    uint32_t sites[MAX_BLOCK_BRANCHES]; /* Plus 1, or 0 until the branch has run. */
    bool is_selected, starts_recording;
};

/* What an id stands for. */
enum role {
    ROLE_BLOCK,
    ROLE_UNRECORDED,
    ROLE_UNRECORDED_LEFT_OUT,
    ROLE_ACCESS,
    ROLE_ACCESS_LEFT_OUT
};

struct space_block {
    uint64_t pc;    /* At run time. */
    uint32_t shape; /* For an access, its site. */
    uint8_t variant, role;
};

struct space_mapping {
    uint64_t bias;
    uint32_t module;
};

/* The edge that two block ids in a row stand for. */
struct transit {
    uint64_t pair;
    uint32_t count, edge;
    struct move move;
};

struct transit_table {
    struct transit *slots;
    unsigned bits;
    size_t used;
    struct group *groups;
    size_t moves, misses, runs_without_groups;
};

/* An address use, in the form that is quickest to apply. */
struct known_use {
    int16_t displacement;
    uint16_t store_table;
    uint8_t instruction, feeds_below;
    uint8_t reach; /* Its last byte; or a whole line on, so that the quick test for a hit fails. */
    uint8_t kind, last_byte, source;
    bool is_selected;
};

struct space {
    uint32_t number; /* From 1. */
    uint32_t log, consumed;
    unsigned users;
    ARRAY(struct space_block) blocks;     /* By id. */
    ARRAY(struct space_mapping) mappings; /* By id. */
    /* With --cache: all blocks' uses, and by id where each block's begin. */
    ARRAY(struct known_use) address_uses;
    ARRAY(uint32_t) first_uses;
    struct transit_table transits;
};

struct process {
    uint32_t number; /* 0 until a thread of it has begun. */
    uint32_t pid;    /* 0 if unknown. */
    bool is_ending, has_ended, outlives;
};

struct stream {
    uint32_t ring, consumed;
    uint32_t read_ahead;          /* Bytes of the next segment, which was not finished. */
    uint32_t process, last_child; /* Indexes of `processes`. */
    struct space *space;          /* NULL before the first program has started. */
    bool was_replaced;            /* By another thread's exec. */

    struct walk walk; /* Zeroed until the thread has a number. */
    uint32_t block;   /* The id that ran last, or NO_BLOCK. */
    uint32_t node;    /* Where the walk stands. */
    bool at_block;    /* The walk stands at `block`'s node, so a transit can go on from it. */
    bool has_gap;
    uint32_t mark; /* A site, plus 1, whose target is the next block. */

    struct thread_caches *caches;
    /* While these are set, the instructions before each id go in the like place of `clocks`. */
    const uint32_t *clocked_ids;
    uint64_t *clocks;

    struct period_key period;
    uint64_t period_start; /* In its instructions. */
};

enum phase { AWAITING_FUNCTION, SKIPPING, RECORDING, STOPPED };

struct recorder {
    const struct record_options *options;
    time_t start_time;
    struct channel_host host;
    struct child child;
    struct encoder encoder;
    struct modules modules;
    struct code_image code;
    struct control control;
    struct periods periods;
    struct live live;
    struct memory_writer memory;
    uint64_t unrecorded_accesses, system_calls;
    bool has_started; /* The first program has, so the trace has taken its name. */

    enum phase phase;
    uint64_t phase_conditionals; /* Still to be skipped or recorded. */
    bool selected_any;

    struct interner shapes, nodes, warnings;
    ARRAY(struct shape_use) shape_uses;
    ARRAY(struct stream *) streams; /* The live ones, in the order they were announced. */
    ARRAY(struct process) processes;
    uint32_t cut_threads, group_tables, notices_read, space_count, entry_count;
};

/* Stops the recording, because the channel holds what no engine wrote. */
void recorder_distrust(struct recorder *recorder);
/* Notes it in the trace and tells the user, once for each text. Frees `message`. */
void recorder_warn(struct recorder *recorder, const char *key, char *message);

/* Tells the user what the engines have had to say. */
void read_notices(struct recorder *recorder);
/* Says why the trace holds less than was asked for, if it does. */
void note_shortfalls(struct recorder *recorder);

/* Times are in milliseconds. The second is for while a request awaits its answer. */
void switching_take_request(struct recorder *recorder, int64_t now);
bool switching_has_taken_effect(struct recorder *recorder, int64_t now);

/* These return NULL for a log that cannot be. */
struct space *space_open(struct recorder *recorder, uint32_t log);
struct space *space_fork(struct recorder *recorder, struct space *parent,
                         const struct escape *fork);
struct place {
    uint64_t pc; /* As in a site. */
    uint32_t module;
};

/* The mapping must be known. */
struct place place_of(struct recorder *recorder, const struct space *space, uint32_t mapping_id,
                      uint64_t pc);
void space_read_log(struct recorder *recorder, struct space *space);
/* `is_idle` if no engine can be using its log any more. */
void space_release(struct recorder *recorder, struct space *space, bool is_idle);

static inline const struct block_shape *shape_of(const struct recorder *recorder,
                                                 const struct space_block *block)
{
    return interner_key(&recorder->shapes, block->shape);
}

void phase_begin(struct recorder *recorder, enum phase phase);
/* Goes on from the stream's block to block `id`, by the slow and general way. */
void passage_to_block(struct recorder *recorder, struct stream *stream, uint32_t id);
/* Ends the stream's block by the exit to a variant of `pc`, which is `site_pc` in the trace. */
void passage_exit(struct recorder *recorder, struct stream *stream, uint64_t pc, uint8_t variant,
                  uint64_t site_pc);
/* Ends the stream's block without an exit. */
void passage_cut(struct recorder *recorder, struct stream *stream, uint32_t completed);
void passage_mark(struct recorder *recorder, struct stream *stream, enum bough_kind kind,
                  uint32_t version);
/* Fills in the move and the edge between two known blocks. */
void passage_resolve(struct recorder *recorder, struct space *space, uint32_t from, uint32_t to,
                     struct transit *transit);

/* Takes as many ids as can go the quick way, which may be none. Returns the first word left. */
const uint32_t *transit_run(struct recorder *recorder, struct stream *stream, const uint32_t *words,
                            const uint32_t *end);
/* Adds the table's counts to the trace's, and empties it. */
void transit_table_clear(struct recorder *recorder, struct transit_table *table);

/* `process` indexes `processes`. Returns NULL for a ring that cannot be. */
struct stream *stream_open(struct recorder *recorder, uint32_t ring, uint32_t process,
                           struct space *space);
/* Whether an id has been defined, after reading the log if need be. */
bool stream_knows(struct recorder *recorder, struct stream *stream, uint32_t id);
/* Takes ids and escapes up to the first zero, and returns how many words that was. */
size_t stream_take_words(struct recorder *recorder, struct stream *stream, const uint32_t *first,
                         size_t count);
/* Reads one finished segment, if there is one. */
bool stream_read(struct recorder *recorder, struct stream *stream);
/* Reads all that has been written. If the thread has stopped recording, puts that in the trace. */
void stream_catch_up(struct recorder *recorder, struct stream *stream, bool has_stopped);
/* Reads all that is left, and frees the stream. `is_running` if its thread may be. */
void stream_close(struct recorder *recorder, struct stream *stream, bool is_running);

/* Returns the number of bytes in use. */
size_t accesses_read_segment(struct recorder *recorder, struct stream *stream, const uint8_t *first,
                             const uint8_t *end);
size_t addresses_read_segment(struct recorder *recorder, struct stream *stream,
                              const uint8_t *first, const uint8_t *limit);
/* `pc` is their block's, as in a site. */
bool add_address_uses(struct space *space, const struct address_record *record, bool is_selected,
                      uint64_t pc);
/* Writes the outcomes so far; and frees the stream's caches, if it is for good. */
void addresses_flush(struct recorder *recorder, struct stream *stream, bool is_for_good);

#endif
