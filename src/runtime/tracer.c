#include "runtime/tracer.h"

#include "runtime/moves.h"
#include "runtime/sections.h"

#include <string.h>
#include <unistd.h>

/* A word makes at most two moves. */
static uint8_t codes[(BUFFER_WORDS + 1) * 2 * sizeof(uint64_t)];
static uint32_t thread_count;

/* What each move changes. */
struct position {
    uint8_t *next_code;
    uint32_t *top_call;
    uint64_t conditionals, instructions;
    uint32_t last_word;
};

static uint32_t *stack_floor(struct lane *lane)
{
    return lane->calls + BUFFER_WORDS + 1;
}

static inline void make_move(struct position *at, struct move *move, uint32_t word)
{
    move->executed++;
    memcpy(at->next_code, &move->codes, sizeof move->codes);
    at->next_code += move->size;
    at->conditionals += move->conditionals;
    at->instructions += move->instructions;
    at->top_call[1] = at->last_word;
    at->top_call += move->depth_change;
    at->last_word = word;
}

static __attribute__((noinline)) struct position take_slowly(struct position at, uint32_t word,
                                                             uint32_t *floor)
{
    if (word == 0)
        return at;
    struct move *move = moves_find(at.last_word, word);
    if (move->irregular_link == LINK_CALLBACK) {
        uint32_t call = at.top_call > floor ? staying_word(*at.top_call) : OUTSIDE_WORD;
        make_move(&at, moves_find(at.last_word, call), call);
        move = moves_find(call, word);
    } else if (move->irregular_link == LINK_UNWIND && !in_same_function(at.last_word, word)) {
        uint32_t *call = at.top_call;
        while (call > floor && !in_same_function(*call, word))
            call--;
        at.top_call = call > floor ? call - 1 : at.top_call;
    }
    make_move(&at, move, word);
    return at;
}

/* Stops at the first word that needs more. It makes no call, so the position stays in registers. */
static __attribute__((noinline)) const uint32_t *
take_quickly(struct position *position, const uint32_t *next, const uint32_t *end)
{
    struct position at = *position;
    struct move_table table = moves_table();
    for (; next < end; next++) {
        uint64_t key = move_key(at.last_word, *next);
        struct move *move = move_home(table, key);
        if (__builtin_expect(move->key != key || move->irregular_link, 0))
            break;
        make_move(&at, move, *next);
    }
    *position = at;
    return next;
}

static struct position take_words(struct position at, const uint32_t *words, size_t count,
                                  uint32_t *floor)
{
    const uint32_t *end = words + count;
    while ((words = take_quickly(&at, words, end)) < end)
        at = take_slowly(at, *words++, floor);
    return at;
}

void tracer_begin_lane(struct lane *lane)
{
    struct bytes *out = section_begin();
    bytes_number(out, 1);
    bytes_number(out, (uint64_t)getpid());
    bytes_number(out, (uint64_t)lane->tid);
    section_end(SECTION_THREAD);
    lane->thread = ++thread_count;
    if (lane->thread == 1)
        sections_flush(); /* Claims the destination before any child can. */
    lane->last_word = OUTSIDE_WORD;
    lane->depth = 0;
    lane->conditionals = lane->instructions = 0;
}

static void keep_position(struct lane *lane, const struct position *at)
{
    uint32_t *floor = stack_floor(lane);
    lane->depth = at->top_call > floor ? (uint32_t)(at->top_call - floor) : 0;
    if (lane->depth > TRACKED_CALLS) {
        lane->depth = TRACKED_CALLS / 2;
        memmove(floor + 1, at->top_call + 1 - lane->depth, lane->depth * sizeof *floor);
    }
    lane->last_word = at->last_word;
    lane->conditionals += at->conditionals;
    lane->instructions += at->instructions;
}

static void write_chunk(struct lane *lane, const uint32_t *words, size_t count)
{
    if (!lane->thread)
        tracer_begin_lane(lane);
    uint32_t *floor = stack_floor(lane), sites[MAX_STORED_CALLS];
    uint32_t stored = lane->depth < MAX_STORED_CALLS ? lane->depth : MAX_STORED_CALLS;
    for (uint32_t i = 0; i < stored; i++)
        sites[i] = call_site_of(floor[lane->depth - stored + 1 + i]);
    uint32_t first_node = moves_node(lane->last_word);
    struct position at = {codes, floor + lane->depth, .last_word = lane->last_word};
    at = take_words(at, words, count, floor);
    moves_write();

    struct bytes *out = section_begin();
    const uint64_t fields[] = {lane->thread,    lane->conditionals, lane->instructions,
                               at.conditionals, at.instructions,    first_node,
                               stored};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        bytes_number(out, fields[i]);
    for (uint32_t i = 0; i < stored; i++)
        bytes_number(out, sites[i]);
    bytes_number(out, PACKED_RAW);
    bytes_add(out, codes, (size_t)(at.next_code - codes));
    section_end(SECTION_CHUNK);
    sections_flush();
    keep_position(lane, &at);
}

static size_t close_buffer(struct buffer *buffer)
{
    uint64_t count = __atomic_exchange_n(&buffer->used, BUFFER_WORDS, __ATOMIC_SEQ_CST);
    count = count < BUFFER_WORDS ? count : BUFFER_WORDS;
    while (count > 0 && buffer->words[count - 1] == 0)
        count--;
    return count;
}

void tracer_drain(struct lane *lane)
{
    size_t count = close_buffer(&lane->buffer);
    if (count > 0)
        write_chunk(lane, lane->buffer.words, count);
    memset(lane->buffer.words, 0, count * sizeof *lane->buffer.words);
}

void tracer_end_lane(struct lane *lane)
{
    tracer_drain(lane);
    if (lane->thread && ends_at_return(lane->last_word))
        write_chunk(lane, &(uint32_t){OUTSIDE_WORD}, 1);
    lane->thread = 0;
}

void tracer_finish(void)
{
    moves_count();
    definitions_finish();
    sections_finish();
    tracer_forget();
}

void tracer_forget_lane(struct lane *lane)
{
    memset(lane->buffer.words, 0, close_buffer(&lane->buffer) * sizeof *lane->buffer.words);
    lane->thread = 0;
}

void tracer_forget(void)
{
    moves_forget();
    definitions_forget();
    sections_forget();
    thread_count = 0;
}
