/* The constants of the native file; docs/trace-format.md is their definition. */
#ifndef BOUGH_TRACE_LAYOUT_H
#define BOUGH_TRACE_LAYOUT_H

#include <stdint.h>

#define TRACE_MAGIC "\211BOUGH\r\n"
#define SECTION_TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

enum { TRACE_MAGIC_SIZE = 8, TRACE_VERSION = 1 };

struct file_header {
    char magic[TRACE_MAGIC_SIZE];
    uint32_t version;
};

enum section_tag {
    SECTION_HEAD = SECTION_TAG('H', 'E', 'A', 'D'),
    SECTION_NOTE = SECTION_TAG('N', 'O', 'T', 'E'),
    SECTION_MODULE = SECTION_TAG('M', 'O', 'D', 'L'),
    SECTION_SITES = SECTION_TAG('S', 'I', 'T', 'E'),
    SECTION_EDGES = SECTION_TAG('E', 'D', 'G', 'E'),
    SECTION_THREAD = SECTION_TAG('T', 'H', 'R', 'D'),
    SECTION_CHUNK = SECTION_TAG('C', 'H', 'N', 'K'),
    SECTION_POSITIONS = SECTION_TAG('P', 'O', 'S', 'N'),
    SECTION_FUNCTIONS = SECTION_TAG('F', 'U', 'N', 'C'),
    SECTION_CODE = SECTION_TAG('C', 'O', 'D', 'E'),
    SECTION_LINES = SECTION_TAG('L', 'I', 'N', 'E'),
    SECTION_PARTS = SECTION_TAG('P', 'A', 'R', 'T'),
    SECTION_CACHES = SECTION_TAG('C', 'A', 'C', 'H'),
    SECTION_COUNTS = SECTION_TAG('C', 'N', 'T', 'S'),
    SECTION_INSTRUCTIONS = SECTION_TAG('I', 'N', 'S', 'N'),
    SECTION_MEMORY = SECTION_TAG('M', 'E', 'M', 'O'),
    SECTION_GRAPH = SECTION_TAG('G', 'R', 'P', 'H'),
    SECTION_END = SECTION_TAG('D', 'O', 'N', 'E'),
};

struct section_header {
    uint32_t tag, size, payload_crc, header_crc;
};

enum packing { PACKED_RAW, PACKED_ZSTD };
enum step_flag { STEP_TAKEN = 1, STEP_HAS_TARGET = 2, STEP_FLAG_BITS = 2 };
enum end_flag { END_INCOMPLETE = 1 };

enum {
    START_NODE = 0,
    /* A code names one of a node's edges: in a byte, or in the three bytes after LONG_CODE. */
    LONG_CODE = 255,
    LONG_CODE_SIZE = 4,

    /* In a trace from the compiler, the bytes of pseudo-address that an IR instruction takes. */
    SLOT_SIZE = 4,

    MAX_SUCCESSORS = (1 << 24) - 1,
    MAX_EDGES = 1 << 27,
    MAX_EDGE_STEPS = 8,
    MAX_STORED_CALLS = 128,
    MAX_CHUNK_CODES = 32 << 20,
    MAX_SECTION_SIZE = 256 << 20,
};

_Static_assert(MAX_SUCCESSORS < 1 << 8 * (LONG_CODE_SIZE - 1), "a long code names any successor");

/* One event of an edge. */
struct step {
    uint64_t target;
    uint32_t event, distance;
};

#endif
