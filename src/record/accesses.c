/* A segment that holds loads and stores is sifted: they go to the memory writer, and its ids and
 * escapes go on as if they had been alone. */
#include "record/recorder.h"

enum {
    /* Entries are sifted this many at a time, which is how closely accesses are placed among the
       branches. */
    RUN = 256,
    ESCAPE_SIZE = (sizeof(struct escape) + WIDE_WORD - 1) / WIDE_WORD * WIDE_WORD,
};

struct sieve {
    struct recorder *recorder;
    struct stream *stream;
    uint64_t clock;
    size_t word_count, access_count;
    uint32_t words[RUN];
    struct access accesses[2 * RUN];
};

static void pass_on_words(struct sieve *sieve)
{
    stream_take_words(sieve->recorder, sieve->stream, sieve->words, sieve->word_count);
    sieve->word_count = 0;
}

static void pass_on_all(struct sieve *sieve)
{
    pass_on_words(sieve);
    const struct walk *walk = &sieve->stream->walk;
    uint64_t clock = walk->head.conditionals;
    memory_writer_add(&sieve->recorder->memory, walk->thread, sieve->accesses, sieve->access_count,
                      sieve->clock, clock);
    sieve->access_count = 0;
    sieve->clock = clock;
}

/* Whether recording may begin or end at any block, so that each must be seen at once. */
static bool is_near_border(const struct recorder *recorder)
{
    return recorder->phase != RECORDING || recorder->phase_conditionals <= RUN * MAX_BLOCK_BRANCHES;
}

/* Takes a run of known ids. Returns the first entry left. */
static const uint8_t *sift(struct sieve *sieve, const uint8_t *next, const uint8_t *end)
{
    const struct space *space = sieve->stream->space;
    const struct space_block *known = space->blocks.items;
    size_t known_count = space->blocks.count;
    uint32_t *word = sieve->words;
    size_t left = MIN(is_near_border(sieve->recorder) ? 1 : RUN,
                      (size_t)(end - next) / sizeof(struct access_entry));
    struct access *access = sieve->accesses + sieve->access_count;
    bool keeps = sieve->recorder->phase == RECORDING;
    for (; left > 0; left--) {
        const struct access_entry *entry = (const struct access_entry *)next;
        uint32_t id = __atomic_load_n(&entry->id, __ATOMIC_ACQUIRE);
        if ((size_t)id - 1 >= known_count - 1)
            break;
        enum role role = known[id].role;
        if (role == ROLE_BLOCK) {
            *word++ = id;
            next += WIDE_WORD;
        } else if (role == ROLE_ACCESS) {
            *access++ = (struct access){entry->address, entry->value, known[id].shape};
            next += sizeof *entry;
        } else if (role == ROLE_ACCESS_LEFT_OUT) {
            next += sizeof *entry;
        } else {
            sieve->recorder->unrecorded_accesses += keeps && role == ROLE_UNRECORDED;
            next += WIDE_WORD;
        }
    }
    sieve->word_count = (size_t)(word - sieve->words);
    if (keeps)
        sieve->access_count = (size_t)(access - sieve->accesses);
    return next;
}

size_t accesses_read_segment(struct recorder *recorder, struct stream *stream, const uint8_t *first,
                             const uint8_t *end)
{
    struct sieve sieve = {recorder, stream, .clock = stream->walk.head.conditionals};
    const uint8_t *next = first;
    while (recorder->phase != STOPPED && next + ESCAPE_SIZE <= end) {
        uint32_t word = __atomic_load_n((const uint32_t *)next, __ATOMIC_ACQUIRE);
        if (word == 0)
            break;
        if (word >= FIRST_ESCAPE) {
            memcpy(sieve.words, next, sizeof(struct escape));
            sieve.words[0] = word;
            sieve.word_count = sizeof(struct escape) / sizeof word;
            next += ESCAPE_SIZE;
        } else if (stream_knows(recorder, stream, word)) {
            next = sift(&sieve, next, end);
        } else {
            recorder_distrust(recorder);
        }
        if (sieve.access_count >= RUN / 2)
            pass_on_all(&sieve);
        else
            pass_on_words(&sieve);
    }
    pass_on_all(&sieve);
    return (size_t)(next - first);
}
