/* The channel between the engine, inside each recorded process, and the recorder.
 *
 * It is one System V segment: a header, then the memory of its slots. A slot serves as a thread's
 * ring or as an address space's log. The engine claims slots, and the recorder frees them. The
 * recorder makes the first ring and learns of every other slot from an escape in a ring. */
#ifndef BOUGH_ENGINE_PROTOCOL_H
#define BOUGH_ENGINE_PROTOCOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define ENGINE_NAME "bough-engine"
#define CHANNEL_MAGIC 0x316e6168636762ull

enum {
    PAGE = 4096,
    SLOT_COUNT = 4096,
    /* Large rings are few, so that a thousand busy threads still fit in about 200 MB. */
    LARGE_SLOT_COUNT = 16,
    LARGE_SLOT_SIZE = 2 << 20,
    LARGE_SLOT_SEGMENTS = 8,
    SMALL_SLOT_SIZE = 128 << 10,
    SMALL_SLOT_SEGMENTS = 4,
    LOG_SIZE = SMALL_SLOT_SIZE,
    /* Shared by all that is not being recorded, and never read. */
    SPARE_SLOT = SLOT_COUNT - 1,
};

enum slot_state { SLOT_FREE, SLOT_CLAIMED, SLOT_DONE };

/* Why a program was left to run without the engine. */
enum untraced_reason {
    TRACED,
    UNTRACED_FOREIGN,    /* Not a 64-bit x86 executable or a script for one. */
    UNTRACED_PRIVILEGED, /* Set-uid, set-gid or with file capabilities. */
    UNTRACED_UNREADABLE,
    UNTRACED_OUT_OF_REACH, /* The user, root or IPC namespace has changed. */
    UNTRACED_ENGINE_FAILED,
    UNTRACED_DEBUGGED,
    UNTRACED_RESTRICTED, /* A security policy leaves an engine no way to run. */
    UNTRACED_REASONS,
};

/* A limit on memory as the program knows it, and as it is with the engine's share on top. */
struct memory_limit {
    struct rlimit guest, real;
};

enum { LIMIT_ON_ADDRESS_SPACE, LIMIT_ON_DATA, MEMORY_LIMITS };

static inline int limited_resource(size_t kind)
{
    return kind == LIMIT_ON_DATA ? RLIMIT_DATA : RLIMIT_AS;
}

static inline struct rlimit with_engine(struct rlimit limit, size_t kind, rlim_t ceiling)
{
    rlim_t share = kind == LIMIT_ON_DATA ? 256 << 20 : 832 << 20;
    rlim_t most = ceiling > share ? ceiling - share : 0;
    return (struct rlimit){limit.rlim_cur < most ? limit.rlim_cur + share : ceiling,
                           limit.rlim_max < most ? limit.rlim_max + share : ceiling};
}

/* Whether a process records, as `bough control` and its markers have left it. */
struct inherited_steering {
    uint32_t switches; /* The channel's, when it last looked. */
    uint32_t period;   /* What lies between two markers that zero or dump; 0 without --markers. */
    bool is_on, was_switched;
    bool collects; /* In a thread that has not toggled that. */
};

/* Of the channel's `entries`. */
struct entry_list {
    uint32_t first, count;
};

/* What one engine hands to the next across an exec, and the recorder to the first. */
struct inheritance {
    uint64_t ignored_signals;
    uint64_t page_faults; /* The thread's so far. */
    struct memory_limit limits[MEMORY_LIMITS];
    struct inherited_steering steering;
    bool restores_randomness; /* It was turned off for the exec alone. */
};

struct slot {
    _Atomic uint32_t state;
    /* Counts that wrap: of segments in a ring, of bytes in a log. */
    _Atomic uint32_t produced, consumed;
    _Atomic uint32_t producer_waits;
    /* The rest is for rings. The pid is 0 where the recorder's namespace has another for it. */
    _Atomic uint32_t pid, tid;
    _Atomic uint32_t in_system_call; /* If the thread dies now, its last block ran to its end. */
    _Atomic uint32_t ends_process;   /* Its last call took the other threads with it. */
    /* Set before an exec without the engine, and cleared if that fails. */
    _Atomic uint32_t untraced;
    char program[212];
    uint64_t system_calls;
    _Atomic uint32_t code_may_change; /* Another process can now write to any of this one's. */
    _Atomic uint32_t switches_obeyed;
    uint64_t pid_namespace;
    struct inheritance inheritance;
    struct entry_list entries; /* In a log: the answer to its last mapping record. */
};

enum notice_kind {
    NOTICE_UNWRITTEN,
    NOTICE_WARNING,
    NOTICE_WENT_NATIVE,
    NOTICE_ENGINE_FAILED, /* And ended the process. */
    NOTICE_KINDS,
};

enum { MAX_NOTICES = 64 };

/* Something that the user has to be told. */
struct notice {
    _Atomic uint32_t kind;
    char program[92], text[160];
};

/* The job that a shell, or its like, has made of bough. */
struct job {
    int32_t group;   /* 0 unless bough leads its process group. */
    int32_t program; /* The first process. */
    bool leads_session;
    _Atomic uint32_t
        kill_wanted; /* Of all the group but bough. The recorder clears it when done. */
};

enum { SWITCHED_ON = 1, MAX_ENTRIES = 1 << 19 };

struct steering {
    _Atomic uint32_t switches; /* Twice the number of `bough control` requests, plus SWITCHED_ON. */
    _Atomic uint32_t last_period;
    bool has_entries, obeys_markers;
    _Atomic bool saw_marker;
};

/* What --features has cpuid say. */
struct cpuid_answer {
    uint32_t leaf, subleaf;
    bool has_subleaf;
    uint32_t words[4]; /* eax, ebx, ecx and edx. */
};

enum { MAX_CPUID_ANSWERS = 16 };

struct fixed_cpu {
    uint32_t count; /* 0 leaves cpuid alone. */
    struct cpuid_answer answers[MAX_CPUID_ANSWERS];
};

enum stock_state { STOCK_NONE, STOCK_ORDERED, STOCK_CLAIMED, STOCK_READY };
enum { MAX_STOCKS = 256 };

/* The translations that all runs of one program start with. They lie in a file of the recorder's,
 * after their order. */
struct stock_entry {
    _Atomic uint32_t state;
    int32_t fd;
    uint64_t program; /* A hash of its file's identity. */
    uint64_t device, inode;
};

struct channel {
    uint64_t magic;
    /* Robust, and held by the recorder: the kernel marks it if the recorder dies. */
    pthread_mutex_t recorder_life;
    _Atomic uint32_t closed;
    _Atomic uint32_t doorbell, recorder_sleeps;
    _Atomic uint32_t unrecorded_threads; /* For want of a slot. */
    _Atomic uint32_t launch_error;       /* An errno, if the first program could not be started. */
    _Atomic uint64_t engine_page_faults; /* Of starting engines. */
    bool forbids_leaps;                  /* For a recorder that keeps or leaves out whole blocks. */
    bool records_memory, records_addresses, records_selects;
    bool forms_superblocks, forms_again; /* The second, as the program's phases change. */
    struct fixed_cpu fixed_cpu;
    uint64_t pid_namespace, ipc_namespace;
    uint64_t engine_device, engine_inode;
    struct steering steering;
    struct job job;
    int32_t recorder_pid;
    _Atomic uint32_t stock_count;
    struct stock_entry stocks[MAX_STOCKS]; /* A later one of a program replaces an earlier. */
    _Atomic uint32_t notice_counts[NOTICE_KINDS], notice_count;
    struct notice notices[MAX_NOTICES]; /* The first ones. */
    char engine_path[PAGE];
    _Alignas(PAGE) struct slot slots[SLOT_COUNT];
    _Alignas(PAGE) char executables[SLOT_COUNT][PAGE]; /* The path of each ring's program. */
    uint64_t
        entries[MAX_ENTRIES]; /* The ELF addresses of --within's functions, in order by module. */
};

static inline size_t slot_offset(uint32_t slot)
{
    size_t large = slot < LARGE_SLOT_COUNT ? slot : LARGE_SLOT_COUNT;
    return sizeof(struct channel) + large * LARGE_SLOT_SIZE + (slot - large) * SMALL_SLOT_SIZE;
}

static inline size_t slot_size(uint32_t slot)
{
    return slot < LARGE_SLOT_COUNT ? LARGE_SLOT_SIZE : SMALL_SLOT_SIZE;
}

/* A ring is a cycle of segments, each followed by a page that the engine makes a guard. */
static inline size_t segment_stride(uint32_t slot)
{
    return slot_size(slot) / (slot < LARGE_SLOT_COUNT ? LARGE_SLOT_SEGMENTS : SMALL_SLOT_SEGMENTS);
}

static inline size_t segment_offset(uint32_t slot, uint32_t serial)
{
    return serial * segment_stride(slot) % slot_size(slot);
}

static inline size_t segment_size(uint32_t slot)
{
    return segment_stride(slot) - PAGE;
}

/* A segment holds 32-bit words: the id of each block as it begins, and escapes. It ends at its
 * guard or at the first zero where an id could be; the recorder zeroes it before giving it back.
 * Ids count from 1 in the order of the log's block, superblock and access records.
 *
 * A superblock writes one word for all the members that have begun, as it is left: its id, and
 * above ID_BITS the number of the last of them, from 0. */
#define FIRST_ESCAPE 0xffffff00u

enum { ID_BITS = 27, ID_MASK = (1 << ID_BITS) - 1, MAX_MEMBERS = 1 << (32 - ID_BITS) };

enum escape_kind {
    ESCAPE_CUT,             /* The last block took no exit, and completed `first` instructions. */
    ESCAPE_SIGNAL,          /* The next block is the handler of signal `first`. */
    ESCAPE_SIGNAL_RETURN,   /* The next block is where a handler returned to. */
    ESCAPE_THREAD,          /* A thread will use ring `first`. */
    ESCAPE_SHARING_PROCESS, /* So will a process that shares this address space. */
    ESCAPE_FORK, /* A process will use ring `first` and log `second`, after inheriting `third`
                  * blocks and `fourth` mappings. */
    ESCAPE_BORN, /* The process last announced has pid `first`. It may be killed before it says. */
    ESCAPE_EXEC, /* This thread now lives in a new address space, with log `first`. */
    /* The last block went on to variant `fourth` of the pc in `second` and `third`, in mapping
     * `first`. No id follows to say so. */
    ESCAPE_EXIT,
    ESCAPE_GAP, /* The thread ran unrecorded before the next block. */
    /* For the caches: `third` pages have moved, from page `first` to page `second`. `fourth` has
     * the higher bits of those two, in its low and its high half. */
    ESCAPE_REMAP,
    ESCAPE_PERIOD, /* What follows is in period `first`. */
};

struct escape {
    uint32_t word; /* FIRST_ESCAPE plus the kind. */
    uint32_t first, second, third, fourth;
};

/* When memory is recorded, ids and escapes are padded to 8 bytes, and a block's accesses follow its
 * id. They may run on into the page that is the segment's guard. */
struct access_entry {
    uint32_t id, unused;
    uint64_t address, value; /* Absent for ACCESS_UNRECORDED. */
};

enum { WIDE_WORD = 8 };

/* When only addresses are recorded, a segment holds 64-bit words too. An id has TAGGED_ID set and
 * is sign-extended; an escape follows its own first word, sign-extended. The words between are
 * positive, and each goes with the next of its block's address uses. */
#define TAGGED_ID 0x80000000u
#define ADDRESS_MASK ((1ull << 48) - 1)

/* Where several ways lead from a block to one address, each enters its own copy of the block
 * there, so that two ids in a row always tell which was taken. A direct exit's variant is the
 * number of earlier exits with the same target. */
enum { VARIANT_INDIRECT = 255 };

/* A block runs on through conditionals that are not taken, and may leap: follow a direct jump or
 * call. It holds at most one call or return. */
enum {
    MAX_BLOCK_BRANCHES = 7,
    MAX_BLOCK_LEAPS = 3,
    MAX_BLOCK_INSTRUCTIONS = 120,
    MAX_BLOCK_BYTES = 512
};

enum branch_form {
    BRANCH_CONDITIONAL,
    BRANCH_JUMP,
    BRANCH_CALL,
    BRANCH_INDIRECT_JUMP,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
    BRANCH_FORMS,
};

struct block_branch {
    int32_t displacement; /* Of a direct branch, from its own end. */
    int32_t offset;       /* From the block's pc. */
    uint8_t index;        /* The instructions before it. */
    uint8_t form, length, opcode;
};

/* A log is a cycle of bytes that holds records. A record is written before anything refers to it.
 */
enum record_type {
    RECORD_BLOCK = 1,
    RECORD_SUPERBLOCK,
    RECORD_MAPPING,
    RECORD_ACCESS,
    RECORD_PART,
    RECORD_ADDRESSES,
    RECORD_STOCK,
};

struct record_header {
    uint16_t type, size;
};

struct block_record {
    struct record_header header;
    uint32_t mapping; /* From 1, in the order of the mapping records; 0 for generated code. */
    uint64_t pc;
    uint8_t variant, instructions, branch_count, unused;
    struct block_branch branches[MAX_BLOCK_BRANCHES]; /* Only branch_count are present. */
    /* The instructions follow the last that is, end to end, to the end of the record. */
    uint8_t room_for_code[MAX_BLOCK_BYTES];
};

struct superblock_record {
    struct record_header header;
    /* To the end of the record: the ids of its two or more members, and of the block that usually
     * follows. */
    uint32_t path[MAX_MEMBERS + 1];
};

enum access_form { ACCESS_LOAD, ACCESS_STORE, ACCESS_MODIFY, ACCESS_UNRECORDED };

/* One memory operand of one instruction. It takes an id as a block does. */
struct access_record {
    struct record_header header;
    uint32_t mapping;
    uint64_t pc;
    uint32_t size;
    uint8_t form, ordinal, unused[2];
};

enum use_kind {
    USE_LOADS = 1,
    USE_STORES = 2,
    USE_COUNTS = 4,    /* Its word is no address, but how many times the next use is repeated. */
    USE_SWEEPS = 8,    /* That next one. */
    USE_IS_TAMED = 16, /* Its word has a bit set above ADDRESS_MASK, as those two have. */
    USE_PREFETCHES = 32,
};

struct address_use {
    int16_t displacement; /* To add to its word. */
    uint8_t instruction, kind;
    uint8_t last_byte; /* Its size, less 1. */
    uint8_t source;    /* Tells the block's instructions apart. */
};

enum {
    /* So that a block's accesses fit in a guard page, and their code in MAX_BLOCK_CODE. */
    MAX_ACCESSING_INSTRUCTIONS = 48,
    MOST_ADDRESS_WORDS = 4, /* Of one instruction. */
};

/* The uses of the block that was logged last, if it has any. */
struct address_record {
    struct record_header header;
    struct address_use uses[MAX_ACCESSING_INSTRUCTIONS * MOST_ADDRESS_WORDS];
};

/* A dump, which names a period. */
struct part_record {
    struct record_header header;
    uint32_t period;
    uint8_t owns_period; /* This address space began it, and did not inherit it. */
    char label[1015];    /* Present up to its zero. */
};

struct file_identity {
    uint64_t device, inode, size, modified;
};

static inline struct file_identity file_identity_of(const struct stat *status)
{
    uint64_t modified =
        (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    return (struct file_identity){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                                  modified};
}

static inline bool files_are_same(const struct file_identity *a, const struct file_identity *b)
{
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           a->modified == b->modified;
}

struct mapping_record {
    struct record_header header;
    uint64_t bias; /* A run-time address less this is the ELF address. */
    struct file_identity file;
    /* The file's, its zero, and the name that it was started by, if any. Present up to that one's
     * zero. */
    char path[PAGE];
};

enum stock_use { STOCK_LACKED, STOCK_MADE, STOCK_USED };

/* Comes before the program's first instruction. A stock that was made is all that the log has
 * defined so far; one that is used stands for the same definitions. */
struct stock_record {
    struct record_header header;
    uint16_t use, stock;
    uint64_t program;
};

enum {
    MAX_STOCK_MODULES = 128,
    MAX_STOCK_BLOCKS = 3 << 17,
    MAX_STOCK_PATH_WORDS = 1 << 18,
    STOCK_FILE_SIZE = 256 << 20
};

/* What the recorder wants in a stock: where earlier runs began blocks, and the superblocks that
 * they formed. */
struct stock_order {
    uint64_t program;
    uint32_t module_count, block_count, path_words;
    struct ordered_module {
        struct file_identity file;
        char path[PAGE];
    } modules[MAX_STOCK_MODULES];
    struct ordered_block {
        uint64_t address; /* In the ELF file. */
        uint8_t module, variant;
    } blocks[MAX_STOCK_BLOCKS];
    /* Superblocks' paths: each is a length, and that many places in `blocks`. */
    uint32_t paths[MAX_STOCK_PATH_WORDS];
};

#endif
