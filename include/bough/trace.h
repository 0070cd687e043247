/* What a trace is made of: modules, sites, streams and batches of events.
 *
 * The structures that come in arrays keep their size for ever. The others are only handed out by
 * pointer, and may grow at the end. */
#ifndef BOUGH_TRACE_H
#define BOUGH_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOUGH_NO_MODULE UINT32_MAX

/* A file that held code, or a stand-in such as "[vdso]" or "[generated]". */
struct bough_module {
    const char *path;
    const char *build_id; /* Lower-case hex, or empty. */
    uint64_t base;        /* A pc less the base is the ELF address. The same from run to run. */
};

enum bough_kind {
    BOUGH_JUMP,
    BOUGH_CALL,
    BOUGH_RETURN,
    /* The rest are marks: they stand in the stream but are not instructions. */
    BOUGH_SIGNAL,        /* A handler starts; `version` is the signal's number. */
    BOUGH_SIGNAL_RETURN, /* The interrupted code goes on. */
    BOUGH_EXEC,          /* The thread runs a new program. */
    BOUGH_GAP,           /* Events were left out here. */
};

enum bough_site_flag {
    BOUGH_CONDITIONAL = 1,
    BOUGH_INDIRECT = 2, /* The target varies. Returns and marks always have this flag. */
    BOUGH_SELECT =
        4, /* With BOUGH_CONDITIONAL: no branch but a conditional move, taken if it moved. */
};

/* A static branch. All threads and processes share it; its id is its place in the site table. */
struct bough_site {
    uint64_t pc;      /* Its module's base plus its ELF address. */
    uint64_t target;  /* Where a direct branch goes when taken; 0 if indirect or unknown. */
    uint32_t module;  /* An index, or BOUGH_NO_MODULE. */
    uint32_t version; /* Tells apart different code that stood at one address. */
    uint8_t kind;     /* enum bough_kind */
    uint8_t flags;    /* enum bough_site_flag */
    uint8_t length;   /* Of the instruction, in bytes; 0 if unknown. */
    uint8_t reserved[5];
};

struct bough_counts {
    uint64_t executed, taken;
};

/* A place in the source. Unknown strings are empty and unknown numbers 0. */
struct bough_frame {
    const char *function;
    const char *file;
    uint32_t line, column;
    const struct bough_frame *inlined_at; /* The call that this was inlined into, or NULL. */
};

struct bough_position {
    const char *symbol;              /* The demangled symbol around the site, or empty. */
    const struct bough_frame *frame; /* The innermost source position, or NULL. */
};

/* One thread's events. Threads and processes are numbered from 1 in the order that they began. */
struct bough_stream {
    uint32_t thread, process;
    uint32_t pid, tid; /* As the kernel knew them; 0 if unknown. */
    uint64_t instructions, conditionals;
};

/* An event is a site's id and a direction. Unconditional branches and marks count as taken. */
static inline uint32_t bough_event(uint32_t site, bool taken)
{
    return site << 1 | (uint32_t)taken;
}

static inline uint32_t bough_event_site(uint32_t event)
{
    return event >> 1;
}

static inline bool bough_event_taken(uint32_t event)
{
    return (event & 1) != 0;
}

/* What a trace can tell beyond its conditional branches; also what a pass asks for. */
enum bough_fact {
    BOUGH_UNCONDITIONALS = 1, /* Jumps, calls and returns. */
    BOUGH_TARGETS = 2,
    BOUGH_INSTRUCTIONS = 4, /* The number of instructions between events. */
    BOUGH_MARKS = 8,
};

/* One memory operand of one execution of an instruction. */
struct bough_access {
    uint64_t pc, address;
    uint64_t value; /* What memory held just after the instruction, up to its first 8 bytes. */
    uint32_t size;
    /* The event of its batch that it comes before; a branch's own accesses come before it. The
     * batch's count if its thread has no later event. */
    uint32_t event;
    bool loads, stores;  /* With both, the load is first. */
    bool is_approximate; /* Its order among accesses is right, but `event` may be some way off. */
    uint8_t reserved[5];
};

/* Consecutive events of one stream. */
struct bough_batch {
    size_t count;
    const uint32_t *events;
    /* With BOUGH_TARGETS, else NULL: where each event goes when taken, or 0 if unknown. */
    const uint64_t *targets;
    /* With BOUGH_INSTRUCTIONS, else NULL: the instructions since the event before, this one
     * included. A longer distance than UINT32_MAX reads as that. */
    const uint32_t *distances;
    uint64_t instructions; /* All that the batch spans, asked for or not; 0 if unknown. */

    const struct bough_site *sites; /* The site table, which may grow and move between batches. */
    uint32_t site_count;

    uint32_t thread, process;
    bool starts_stream; /* The first batch of its thread in this pass. */
    bool starts_chunk;  /* The first batch of a chunk; the fields below then describe that place. */
    uint64_t chunk;
    uint64_t conditionals_before, instructions_before; /* In this stream. */
    const uint32_t *call_stack; /* The innermost open calls as site ids, outermost first. */
    size_t call_depth;

    const struct bough_access *accesses; /* In order, if the pass is `with_accesses`. */
    size_t access_count;
};

#endif
