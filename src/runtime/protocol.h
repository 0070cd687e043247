/* What an instrumented object file and the runtime agree on.
 *
 * Instrumented code does not report single branches. It numbers the short acyclic paths between
 * its *stops* (calls, returns, and cuts in loops and long stretches), and at each stop hands the
 * runtime one *word*: the stop's first word plus the number of the path that led there. The unit's
 * tables turn a word back into its branches. Code has pseudo-addresses, counted here in slots: one
 * for each IR instruction. */
#ifndef BOUGH_RUNTIME_PROTOCOL_H
#define BOUGH_RUNTIME_PROTOCOL_H

#include <stdint.h>

#define UNIT_NONE UINT32_MAX

enum {
    UNIT_VERSION = 1,
    WORDS_PER_GROUP = 64, /* Each stop owns whole groups of words. */
    MAX_PATH_ARCS = 14,
    /* Numbers below this are the user's to give. The others are a unit's base plus an index. */
    FIRST_AUTOMATIC_NUMBER = 1000,
};

enum node_kind { NODE_JOIN, NODE_ENTRY, NODE_CUT, NODE_CALL, NODE_RETURN };

/* A path starts at any node but a join, passes joins, and ends at the next stop. */
struct unit_node {
    uint32_t kind, slot, function;
    uint32_t site; /* Of a call or a return. */
    uint32_t first_arc, arc_count;
    /* A stop's words. The one after its last path stands for staying where it is. */
    uint32_t first_word, path_count;
};

/* A way into a node. A node's arcs are in order of `first_path`. */
struct unit_arc {
    uint32_t from, first_path;
    uint32_t site, way; /* The branch on the way, if any, and which of its successors this is. */
    uint32_t jump;      /* The site of a jump that follows it. */
};

struct unit_site {
    uint32_t slot, target; /* The target's slot, if it is fixed. */
    uint32_t number;       /* A given number, or FIRST_AUTOMATIC_NUMBER plus an index. */
    uint32_t function, frame;
    uint16_t kind, flags; /* As in struct bough_site. */
};

struct unit_function {
    uint32_t name;              /* A string: demangled. */
    uint32_t slot;              /* Its entry. */
    uint32_t graph, graph_size; /* Bytes for the trace's GRPH section. */
};

struct unit_frame {
    uint32_t function, file; /* Strings. */
    uint32_t line, column, inlined_at;
};

enum unit_table {
    TABLE_NODES,
    TABLE_ARCS,
    TABLE_GROUPS, /* The stop that owns each group of words. */
    TABLE_SITES,
    TABLE_FUNCTIONS,
    TABLE_FRAMES,
    TABLE_STRINGS, /* Where each starts in TABLE_BYTES. */
    TABLE_BYTES,
    TABLE_COUNT,
};

/* The tables follow it. */
struct unit_header {
    uint32_t version, size;
    uint32_t file; /* A string: the source file's base name. */
    uint32_t slot_count, number_count;
    struct {
        uint32_t offset, count;
    } tables[TABLE_COUNT];
};

/* One for each instrumented object file. */
struct unit {
    uint32_t first_word; /* 0 until the runtime knows of it. */
    const struct unit_header *header;
};

enum { BUFFER_WORDS = 32768 };

/* A thread's words. A word of 0 was reserved and never written. */
struct buffer {
    uint64_t used; /* Runs past BUFFER_WORDS when it is full. */
    uint32_t words[BUFFER_WORDS];
};

/* Saves the caller from spilling its registers around every stop. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define KEEPS_REGISTERS __attribute__((preserve_most))
#else
#define KEEPS_REGISTERS
#endif

/* What instrumented code calls. Each program and shared library has a hidden copy. */
void __bough_enrol(struct unit *unit);
/* The same, for a file that was compiled with a choice of branches. */
void __bough_enrol_choice(struct unit *unit);
/* Code may first try the thread's `__bough_buffer` for itself, as this does. */
KEEPS_REGISTERS void __bough_path(struct unit *unit, uint32_t word);
void __bough_access(uint64_t address, uint32_t size, uint32_t is_store);
void __bough_before_exit(void);
void __bough_before_exec(void);
/* Before a call that a thread which the program does not know of would upset. */
void __bough_stay_alone(void);

#endif
