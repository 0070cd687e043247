/* The state of one recording, shared by its parts:
 *
 *     space.c     an address space: its log, and so what each block id means
 *     stocks.c    translations that processes share
 *     passage.c   what happened between two blocks, as an edge of the trace
 *     transit.c   the hot loop, from pairs of words to the moves already made for them
 *     drains.c    the threads that run it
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
#include "record/drains.h"
#include "record/live.h"
#include "record/modules.h"
#include "record/periods.h"
#include "record/record.h"
#include "record/stocks.h"
#include "timing/data_caches.h"
#include "trace/cache_section.h"
#include "trace/memory_writer.h"
#include "trace/walk.h"

enum { NO_BLOCK = 0, WHOLE_BLOCK = UINT8_MAX };

/* A block's code, wherever it was mapped. Interned, with only `branch_count` branches. */
struct block_shape {
    uint64_t pc; /* As in a site. */
    uint32_t module;
    uint8_t instructions, branch_count, variant, unused;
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
    uint32_t first_member;
    uint8_t variant, role;
    uint8_t member_count; /* Of a superblock, which is otherwise like its first member. */
};

struct space_mapping {
    uint64_t bias;
    uint32_t module;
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
    uint32_t program;                     /* Of the stocks', plus 1. */
    size_t inherited_blocks;              /* From a parent or a stock. */
    ARRAY(struct space_block) blocks;     /* By id. */
    ARRAY(struct space_mapping) mappings; /* By id. */
    ARRAY(uint32_t) members;              /* Ids, of all superblocks. */
    /* By id, a number that stands for the same code in any space; or 0 for an access. Drains read
     * it without the lock, so it leaves its outgrown copies in place. */
    ARRAY(uint32_t) numbers;
    ARRAY(uint32_t *) outgrown_numbers;
    /* With --cache: all blocks' uses, and by id where each block's begin. */
    ARRAY(struct known_use) address_uses;
    ARRAY(uint32_t) first_uses;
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

    struct walk walk;    /* Zeroed until the thread has a number. */
    struct drain *drain; /* The one that reads it. */
    uint32_t block;      /* The word that came last, or NO_BLOCK. The walk has yet to go through its
                            blocks. */
    uint32_t node;       /* Where the walk stands. */
    bool at_block;       /* The walk stands at `block`'s node, so a transit can go on from it. */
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

    struct drains drains;
    struct stocks stocks;
    struct interner shapes, superblocks, nodes, warnings;
    ARRAY(struct shape_use) shape_uses;
    ARRAY(struct stream *) streams; /* The live ones, in the order they were announced. */
    ARRAY(struct process) processes;
    uint32_t cut_threads, stocked_runs, notices_read, space_count, entry_count;
};

/* Whether the recorder keeps or leaves out whole blocks, which then may not run on into other code.
 */
static inline bool selects_blocks(const struct selection *selection)
{
    return selection->functions.count || selection->start_at || selection->skip || selection->limit;
}

/* A superblock records after its instructions, too late for their accesses. */
static inline bool allows_superblocks(const struct record_options *options)
{
    return options->forming != FORMING_NEVER && !selects_blocks(&options->selection) &&
           !options->memory && !options->caches;
}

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
/* Gives an empty space the first definitions of another. The counts take in id 0. */
void space_inherit(const struct recorder *recorder, struct space *space, const struct space *parent,
                   size_t blocks, size_t mappings);
void space_free(struct space *space);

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

/* Of an interned shape, and of an interned path of shapes. */
static inline uint32_t block_number(uint32_t shape)
{
    return 2 * shape + 2;
}

static inline uint32_t superblock_number(uint32_t path)
{
    return 2 * path + 1;
}

/* Whether a word stands for blocks that have been defined. */
static inline bool is_known_word(const struct space *space, uint32_t word)
{
    uint32_t id = word & ID_MASK;
    return id < space->numbers.count && space->numbers.items[id] != 0 &&
           word >> ID_BITS < MAX(space->blocks.items[id].member_count, 1);
}

void phase_begin(struct recorder *recorder, enum phase phase);
/* Goes on from the stream's block to a known word, by the slow and general way. */
void passage_to_block(struct recorder *recorder, struct stream *stream, uint32_t word);
/* Ends the stream's block by the exit to a variant of `pc`, which is `site_pc` in the trace. */
void passage_exit(struct recorder *recorder, struct stream *stream, uint64_t pc, uint8_t variant,
                  uint64_t site_pc);
/* Ends the stream's block without an exit. */
void passage_cut(struct recorder *recorder, struct stream *stream, uint32_t completed);
void passage_mark(struct recorder *recorder, struct stream *stream, enum bough_kind kind,
                  uint32_t version);
/* Fills in the way between two known words. */
void passage_resolve(struct recorder *recorder, const struct space *space, uint32_t from,
                     uint32_t to, struct way *way);

/* Takes as many words as can go the quick way, which may be none. Returns the first word left. */
const uint32_t *transit_run(struct recorder *recorder, struct stream *stream, const uint32_t *words,
                            const uint32_t *end);

/* `process` indexes `processes`. Returns NULL for a ring that cannot be. */
struct stream *stream_open(struct recorder *recorder, uint32_t ring, uint32_t process,
                           struct space *space);
/* Whether an id has been defined, after reading the log if need be. */
bool stream_knows(struct recorder *recorder, struct stream *stream, uint32_t id);
/* Takes ids and escapes up to the first zero, and returns how many words that was. */
size_t stream_take_words(struct recorder *recorder, struct stream *stream, const uint32_t *first,
                         size_t count);
/* How many finished segments await reading. */
uint32_t stream_backlog(struct recorder *recorder, const struct stream *stream);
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
