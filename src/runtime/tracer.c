#include "runtime/tracer.h"

#include "runtime/pairs.h"
#include "runtime/sections.h"

#include <string.h>
#include <unistd.h>

/* A word makes at most two pairs. */
static uint8_t codes[(BUFFER_WORDS + 1) * 2 * sizeof(uint64_t)];
static uint32_t thread_count;

/* What each pair changes. */
struct position {
    uint8_t *next_code;
    uint32_t *top_call;
    uint64_t conditionals, instructions;
    uint32_t last_word;
};

static uint32_t *stack_floor(struct traced_thread *thread)
{
    return thread->calls + BUFFER_WORDS + 1;
}

static inline void take_pair(struct position *at, struct word_pair *pair, uint32_t word)
{
    pair->executed++;
    memcpy(at->next_code, &pair->codes, sizeof pair->codes);
    at->next_code += pair->size;
    at->conditionals += pair->conditionals;
    at->instructions += pair->instructions;
    at->top_call[1] = at->last_word;
    at->top_call += pair->depth_change;
    at->last_word = word;
}

static __attribute__((noinline)) struct position take_slowly(struct position at, uint32_t word,
                                                             uint32_t *floor)
{
    if (word == 0)
        return at;
    struct word_pair *pair = pairs_find(at.last_word, word);
    if (pair->irregular_link == LINK_CALLBACK) {
        uint32_t call = at.top_call > floor ? staying_word(*at.top_call) : OUTSIDE_WORD;
        take_pair(&at, pairs_find(at.last_word, call), call);
        pair = pairs_find(call, word);
    } else if (pair->irregular_link == LINK_UNWIND && !in_same_function(at.last_word, word)) {
        uint32_t *call = at.top_call;
        while (call > floor && !in_same_function(*call, word))
            call--;
        at.top_call = call > floor ? call - 1 : at.top_call;
    }
    take_pair(&at, pair, word);
    return at;
}

/* Stops at the first word that needs more. It makes no call, so the position stays in registers. */
static __attribute__((noinline)) const uint32_t *
take_quickly(struct position *position, const uint32_t *next, const uint32_t *end)
{
    struct position at = *position;
    struct pair_table table = pairs_table();
    for (; next < end; next++) {
        uint64_t key = pair_key(at.last_word, *next);
        struct word_pair *pair = pair_home(table, key);
        if (__builtin_expect(pair->key != key || pair->irregular_link, 0))
            break;
        take_pair(&at, pair, *next);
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

void tracer_begin_thread(struct traced_thread *thread)
{
    struct bytes *out = section_begin();
    bytes_number(out, 1);
    bytes_number(out, (uint64_t)getpid());
    bytes_number(out, (uint64_t)thread->tid);
    section_end(SECTION_THREAD);
    thread->number = ++thread_count;
    if (thread->number == 1)
        sections_flush(); /* Claims the destination before any child can. */
    thread->last_word = OUTSIDE_WORD;
    thread->depth = 0;
    thread->conditionals = thread->instructions = 0;
}

static void keep_position(struct traced_thread *thread, const struct position *at)
{
    uint32_t *floor = stack_floor(thread);
    thread->depth = at->top_call > floor ? (uint32_t)(at->top_call - floor) : 0;
    if (thread->depth > TRACKED_CALLS) {
        thread->depth = TRACKED_CALLS / 2;
        memmove(floor + 1, at->top_call + 1 - thread->depth, thread->depth * sizeof *floor);
    }
    thread->last_word = at->last_word;
    thread->conditionals += at->conditionals;
    thread->instructions += at->instructions;
}

void tracer_write(struct traced_thread *thread, const uint32_t *words, size_t count)
{
    if (count == 0)
        return;
    if (!thread->number)
        tracer_begin_thread(thread);
    uint32_t *floor = stack_floor(thread), sites[MAX_STORED_CALLS];
    uint32_t stored = thread->depth < MAX_STORED_CALLS ? thread->depth : MAX_STORED_CALLS;
    for (uint32_t i = 0; i < stored; i++)
        sites[i] = call_site_of(floor[thread->depth - stored + 1 + i]);
    uint32_t first_node = pairs_node(thread->last_word);
    struct position at = {codes, floor + thread->depth, .last_word = thread->last_word};
    at = take_words(at, words, count, floor);
    pairs_write();

    struct bytes *out = section_begin();
    const uint64_t fields[] = {thread->number,  thread->conditionals, thread->instructions,
                               at.conditionals, at.instructions,      first_node,
                               stored};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        bytes_number(out, fields[i]);
    for (uint32_t i = 0; i < stored; i++)
        bytes_number(out, sites[i]);
    bytes_number(out, PACKED_RAW);
    bytes_add(out, codes, (size_t)(at.next_code - codes));
    section_end(SECTION_CHUNK);
    sections_flush();
    keep_position(thread, &at);
}

static size_t close_buffer(struct buffer *buffer)
{
    uint64_t count = __atomic_exchange_n(&buffer->used, BUFFER_WORDS, __ATOMIC_SEQ_CST);
    count = count < BUFFER_WORDS ? count : BUFFER_WORDS;
    while (count > 0 && buffer->words[count - 1] == 0)
        count--;
    return count;
}

void tracer_drain(struct traced_thread *thread)
{
    size_t count = close_buffer(&thread->buffer);
    tracer_write(thread, thread->buffer.words, count);
    memset(thread->buffer.words, 0, count * sizeof *thread->buffer.words);
}

size_t tracer_move_words(struct traced_thread *thread, uint32_t *words)
{
    size_t count = close_buffer(&thread->buffer);
    memcpy(words, thread->buffer.words, count * sizeof *words);
    memset(thread->buffer.words, 0, count * sizeof *words);
    return count;
}

void tracer_end_thread(struct traced_thread *thread)
{
    tracer_drain(thread);
    if (thread->number && ends_at_return(thread->last_word))
        tracer_write(thread, &(uint32_t){OUTSIDE_WORD}, 1);
    thread->number = 0;
}

void tracer_finish(void)
{
    pairs_count();
    definitions_finish();
    sections_finish();
    tracer_forget();
}

void tracer_forget_thread(struct traced_thread *thread)
{
    memset(thread->buffer.words, 0, close_buffer(&thread->buffer) * sizeof *thread->buffer.words);
    thread->number = 0;
}

void tracer_forget(void)
{
    pairs_forget();
    definitions_forget();
    sections_forget();
    thread_count = 0;
}
