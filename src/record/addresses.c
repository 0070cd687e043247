/* With --cache, a segment is taken a run of words at a time. The ids are picked out and go the
 * usual way, which tells at what instruction each block began. Then each block's addresses go
 * through the caches, and through a table of recent stores. */
#include "record/recorder.h"

enum {
    RUN = 1024,
    STORE_BITS = 10,
    SLOT_BITS = 2, /* Of the bytes that share an entry of the stores. */
    USUAL_STRETCH = 1 << 22,
    ESCAPE_WORDS = 1 + (sizeof(struct escape) + sizeof(uint64_t) - 1) / sizeof(uint64_t),
    /* A string instruction that faults need not have got as far as it meant to. */
    LONGEST_SWEEP = 1 << 30,
    MOST_MOVED_PAGES = 1 << 24,
};

_Static_assert(USUAL_STRETCH + (RUN + 1) * MAX_BLOCK_INSTRUCTIONS < 1 << STRETCH_BITS,
               "a run fits in a stretch");

struct thread_caches {
    struct data_caches *caches;
    /* By a hash of the address: its low half, and then the instruction's number. Loads write to the
     * second half, which saves a branch. */
    uint64_t stores[2 << STORE_BITS];
    uint32_t next_use;
    uint64_t repeats; /* Of the string instruction in hand. */
    struct outcome_stretch stretch;
};

/* Entry 0 of the last three is for the block that was under way when the run began. */
struct run {
    const uint64_t *words;
    size_t id_count;
    uint32_t ids[1 + RUN];
    uint32_t starts[RUN + 2]; /* Of each block's addresses, in `words`. */
    uint64_t clocks[RUN + 1];
};

bool add_address_uses(struct space *space, const struct address_record *record, bool is_selected,
                      uint64_t pc)
{
    size_t size = record->header.size - offsetof(struct address_record, uses),
           count = size / sizeof *record->uses;
    if (count > COUNT_OF(record->uses))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct address_use use = record->uses[i];
        uint8_t kind = use.kind;
        *array_push(&space->address_uses) = (struct known_use){
            .displacement = use.displacement,
            .instruction = use.instruction,
            .reach = use.kind & (USE_COUNTS | USE_SWEEPS | USE_IS_TAMED) ? 1 << CACHE_LINE_BITS
                                                                         : use.last_byte,
            .feeds_below =
                (kind & (USE_LOADS | USE_PREFETCHES)) == USE_LOADS && is_selected ? UINT8_MAX : 0,
            .store_table = kind & USE_STORES ? 0 : 1 << STORE_BITS,
            .kind = kind,
            .last_byte = use.last_byte,
            .is_selected = is_selected,
            .source = (uint8_t)hash_bytes(&(uint64_t){pc + use.source}, sizeof pc)};
    }
    return true;
}

/* Returns how many words the run has. It ends at a zero, an escape, or an id that is not known yet.
 */
static size_t pick_ids(struct run *run, const struct space *space, size_t most)
{
    size_t count = 0, end = 0;
    for (uint64_t word; end < most && (word = run->words[end]) != 0; count += word >> 63)
        run->starts[count + 1] = (uint32_t)++end;
    for (run->id_count = 0; run->id_count < count; run->id_count++) {
        size_t place = run->starts[run->id_count + 1] - 1;
        uint32_t id = (uint32_t)run->words[place] & ~TAGGED_ID;
        if (id - 1 >= space->first_uses.count - 1) {
            end = place;
            break;
        }
        run->ids[run->id_count + 1] = id;
    }
    run->starts[0] = 0;
    run->starts[run->id_count + 1] = (uint32_t)end + 1;
    return end;
}

static inline size_t store_slot(uint64_t address)
{
    return (address >> SLOT_BITS) % (1 << STORE_BITS);
}

static void add_miss(struct outcome_stretch *stretch, uint64_t clock, struct cache_outcome outcome)
{
    uint32_t instruction = (uint32_t)MIN(clock - stretch->start, (1 << STRETCH_BITS) - 1);
    struct placed_outcome *last =
        stretch->misses.count ? &stretch->misses.items[stretch->misses.count - 1] : NULL;
    if (last && last->instruction >= instruction)
        last->outcome = join_outcomes(last->outcome, outcome);
    else
        *array_push(&stretch->misses) =
            (struct placed_outcome){.instruction = instruction, .outcome = outcome};
}

/* It feeds the loads from its line as a store would, so that those wait for the line. */
static void note_prefetch(struct thread_caches *own, uint64_t address, uint64_t clock)
{
    uint64_t line = address >> CACHE_LINE_BITS << CACHE_LINE_BITS;
    for (address = line; address < line + (1 << CACHE_LINE_BITS); address += 1 << SLOT_BITS)
        own->stores[store_slot(address)] = (address << 32) + clock;
}

static __attribute__((noinline)) void take_slowly(struct thread_caches *own,
                                                  const struct known_use *use, uint64_t address,
                                                  uint64_t clock)
{
    struct cache_outcome outcome = {0};
    uint64_t size = MIN(own->repeats * (use->last_byte + 1u), LONGEST_SWEEP);
    address &= ADDRESS_MASK;
    if (use->kind & USE_COUNTS)
        own->repeats = address;
    else if (!(use->kind & USE_SWEEPS))
        outcome =
            data_caches_access(own->caches, address, address + use->last_byte, use->source, clock);
    else if (size > 0)
        outcome = data_caches_sweep(own->caches, address, address + size - 1, clock);
    if (use->kind & USE_PREFETCHES && outcome.level > 0)
        note_prefetch(own, address, clock);
    outcome.is_write = !(use->kind & USE_LOADS);
    if (outcome.level > 0 && use->is_selected)
        add_miss(&own->stretch, clock, outcome);
}

/* Returns the new end of the feeds. */
static inline uint32_t *take_block(struct thread_caches *own, const uint64_t *word,
                                   const uint64_t *end, const struct known_use *use,
                                   uint64_t first_clock, uint32_t *feed)
{
    struct data_caches *caches = own->caches;
    for (; word < end; word++, use++) {
        uint64_t address = *word + (uint64_t)use->displacement,
                 clock = first_clock + use->instruction;
        uint64_t key = (address << 32) + clock, slot = store_slot(address);
        uint64_t distance = key - own->stores[slot];
        own->stores[slot + use->store_table] = key;
        *feed = (uint32_t)((clock << 8) + distance);
        feed += distance - 1 < use->feeds_below;
        if (__builtin_expect(!data_caches_hit(caches, address, address + use->reach, clock), 0))
            take_slowly(own, use, address, clock);
    }
    return feed;
}

/* Returns false if a block has more words than uses. */
static bool simulate(struct recorder *recorder, struct stream *stream, const struct run *run)
{
    struct thread_caches *own = stream->caches;
    struct space *space = stream->space;
    struct outcome_stretch *stretch = &own->stretch;
    if (stretch->feeds.capacity < stretch->feeds.count + RUN + 1)
        stretch->feeds.items = array_reserved(stretch->feeds.items, &stretch->feeds.capacity,
                                              stretch->feeds.count + RUN + 1, sizeof(uint32_t));
    uint32_t *feed = stretch->feeds.items + stretch->feeds.count;
    size_t first = own->next_use, count = 0;
    for (size_t i = 0; i <= run->id_count; i++) {
        first = i > 0 ? space->first_uses.items[run->ids[i]] : first;
        count = run->starts[i + 1] - 1 - run->starts[i];
        if (__builtin_expect(first + count > space->address_uses.count, 0)) {
            space_read_log(recorder, space); /* A block is logged just before its uses. */
            if (first + count > space->address_uses.count)
                return false;
        }
        const uint64_t *words = run->words + run->starts[i];
        feed = take_block(own, words, words + count, space->address_uses.items + first,
                          run->clocks[i], feed);
    }
    own->next_use = (uint32_t)(first + count);
    stretch->feeds.count = (size_t)(feed - stretch->feeds.items);
    return true;
}

void addresses_flush(struct recorder *recorder, struct stream *stream, bool is_for_good)
{
    struct thread_caches *own = stream->caches;
    if (!own)
        return;
    /* The last block's instructions may not have been counted yet. */
    struct outcome_stretch *stretch = &own->stretch;
    uint64_t next_start = stream->walk.head.instructions;
    stretch->length = MIN(next_start - stretch->start + MAX_BLOCK_INSTRUCTIONS, 1 << STRETCH_BITS);
    while (stretch->misses.count > 0 &&
           stretch->misses.items[stretch->misses.count - 1].instruction >= stretch->length)
        stretch->misses.count--;
    outcome_stretch_write(stretch, &recorder->encoder);
    stretch->start = next_start;
    if (!is_for_good)
        return;
    data_caches_free(own->caches);
    outcome_stretch_free(stretch);
    free(own);
    stream->caches = NULL;
}

static void take_run(struct recorder *recorder, struct stream *stream, struct run *run)
{
    struct thread_caches *own = stream->caches;
    if (stream->walk.head.instructions - own->stretch.start >= USUAL_STRETCH)
        addresses_flush(recorder, stream, false);
    bool keeps = recorder->phase == RECORDING;
    run->clocks[0] = stream->walk.head.instructions;
    stream->clocked_ids = run->ids + 1;
    stream->clocks = run->clocks + 1;
    stream_take_words(recorder, stream, run->ids + 1, run->id_count);
    if (keeps && recorder->phase != STOPPED && !simulate(recorder, stream, run))
        recorder_distrust(recorder);
}

static void take_escape(struct recorder *recorder, struct stream *stream, const uint64_t *tagged)
{
    uint32_t words[sizeof(struct escape) / sizeof(uint32_t)] = {0};
    uint64_t unused_clocks[COUNT_OF(words)];
    memcpy(words, tagged + 1, sizeof(struct escape));
    if (words[0] == FIRST_ESCAPE + ESCAPE_REMAP) {
        const struct escape *remap = (const struct escape *)words;
        if (stream->caches)
            data_caches_move_pages(stream->caches->caches,
                                   (uint64_t)(uint16_t)remap->fourth << 32 | remap->first,
                                   (uint64_t)(remap->fourth >> 16) << 32 | remap->second,
                                   MIN(remap->third, MOST_MOVED_PAGES));
        return;
    }
    stream->clocked_ids = words;
    stream->clocks = unused_clocks;
    stream_take_words(recorder, stream, words, sizeof(struct escape) / sizeof *words);
    stream->clocks = NULL;
    stream->clocked_ids = NULL;
    if (words[0] == FIRST_ESCAPE + ESCAPE_EXEC) /* Its addresses mean other memory. */
        addresses_flush(recorder, stream, true);
}

static void begin_caches(const struct recorder *recorder, struct stream *stream)
{
    stream->caches = allocate(1, sizeof *stream->caches);
    array_extend(&stream->space->address_uses, 0);
    stream->caches->caches = data_caches_create(recorder->options->caches);
    stream->caches->stretch.thread = stream->walk.thread;
    stream->caches->stretch.start = stream->walk.head.instructions;
}

size_t addresses_read_segment(struct recorder *recorder, struct stream *stream,
                              const uint8_t *first, const uint8_t *limit)
{
    struct run run = {0};
    const uint64_t *next = (const uint64_t *)first, *end = (const uint64_t *)limit;
    while (recorder->phase != STOPPED && next + ESCAPE_WORDS <= end) {
        uint64_t word = __atomic_load_n(next, __ATOMIC_ACQUIRE);
        bool is_tagged = word >> 63;
        if (word == 0)
            break;
        if (is_tagged && (uint32_t)word >= FIRST_ESCAPE) {
            take_escape(recorder, stream, next);
            next += ESCAPE_WORDS;
        } else if (stream_knows(recorder, stream, is_tagged ? (uint32_t)word & ~TAGGED_ID : 0)) {
            if (!stream->caches)
                begin_caches(recorder, stream);
            /* Where recording may begin or end at any block, each is taken alone. */
            size_t most = recorder->phase != RECORDING ||
                                  recorder->phase_conditionals <= RUN * MAX_BLOCK_BRANCHES
                              ? 1
                              : RUN;
            run.words = next;
            size_t taken = pick_ids(&run, stream->space, MIN(most, (size_t)(end - next)));
            if (taken == 0)
                recorder_distrust(recorder);
            next += taken;
            take_run(recorder, stream, &run);
        } else {
            recorder_distrust(recorder);
        }
    }
    stream->clocks = NULL;
    stream->clocked_ids = NULL;
    return (size_t)((const uint8_t *)next - first);
}
