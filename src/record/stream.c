#include "record/recorder.h"

#include <signal.h>

enum { ESCAPE_WORDS = sizeof(struct escape) / sizeof(uint32_t) };

static struct slot *slot_of(const struct recorder *recorder, const struct stream *stream)
{
    return &recorder->host.channel->slots[stream->ring];
}

struct stream *stream_open(struct recorder *recorder, uint32_t ring, uint32_t process,
                           struct space *space)
{
    if (space)
        space->users++;
    if (!host_hold_slot(&recorder->host, ring)) {
        space_release(recorder, space, false);
        return NULL;
    }
    struct stream *stream = allocate(1, sizeof *stream);
    *stream = (struct stream){
        .ring = ring, .process = process, .space = space, .drain = recorder->drains.list.items};
    return *array_push(&recorder->streams) = stream;
}

static void give_number(struct recorder *recorder, struct stream *stream)
{
    const struct slot *slot = slot_of(recorder, stream);
    struct process *process = &recorder->processes.items[stream->process];
    if (process->number == 0)
        process->number = recorder->encoder.catalog.summary.processes + 1;
    walk_begin(&stream->walk, &recorder->encoder,
               encoder_thread(&recorder->encoder, process->number, slot->pid, slot->tid));
}

/* Threads are numbered in the order that they were announced, leaving out those that never began.
 */
static void number_through(struct recorder *recorder, struct stream *last)
{
    for (size_t i = 0; !last->walk.encoder; i++) {
        struct stream *stream = recorder->streams.items[i];
        if (!stream->walk.encoder && (stream == last || slot_of(recorder, stream)->tid != 0))
            give_number(recorder, stream);
    }
}

static bool open_child(struct recorder *recorder, struct stream *parent,
                       const struct escape *escape, enum escape_kind kind)
{
    struct space *space =
        kind == ESCAPE_FORK ? space_fork(recorder, parent->space, escape) : parent->space;
    uint32_t process = parent->process;
    if (kind != ESCAPE_THREAD) {
        process = parent->last_child = (uint32_t)recorder->processes.count;
        array_extend(&recorder->processes, process + 1);
    }
    return space && stream_open(recorder, escape->first, process, space);
}

static bool enter_program(struct recorder *recorder, struct stream *stream, uint32_t log)
{
    if (stream->space) {
        passage_cut(recorder, stream, WHOLE_BLOCK);
        passage_mark(recorder, stream, BOUGH_EXEC, 0);
    }
    /* A thread that the old program announced, but that has not been read of yet, is found when
     * the process ends. */
    for (size_t i = 0; i < recorder->streams.count; i++) {
        struct stream *other = recorder->streams.items[i];
        other->was_replaced |=
            other != stream && other->process == stream->process && other->space == stream->space;
    }
    space_release(recorder, stream->space, true);
    stream->space = space_open(recorder, log);
    if (stream->space)
        stream->space->users++;
    return stream->space || log == SPARE_SLOT;
}

static bool take_exit(struct recorder *recorder, struct stream *stream, const struct escape *exit)
{
    if (stream->block == NO_BLOCK)
        return true;
    if (exit->first >= stream->space->mappings.count)
        space_read_log(recorder, stream->space);
    if (exit->first >= stream->space->mappings.count)
        return false;
    uint64_t pc = (uint64_t)exit->third << 32 | exit->second;
    passage_exit(recorder, stream, pc, (uint8_t)exit->fourth,
                 place_of(recorder, stream->space, exit->first, pc).pc);
    return true;
}

/* Gives its period what the stream has run since this was last called. */
static void settle_period(struct recorder *recorder, struct stream *stream)
{
    uint64_t now = stream->walk.head.instructions;
    periods_add_share(&recorder->periods, stream->period,
                      (struct stream_span){
                          .thread = stream->walk.thread, .from = stream->period_start, .to = now});
    stream->period_start = now;
}

static bool take_escape(struct recorder *recorder, struct stream *stream,
                        const struct escape *escape)
{
    enum escape_kind kind = escape->word - FIRST_ESCAPE;
    if (kind == ESCAPE_EXEC)
        return enter_program(recorder, stream, escape->first);
    if (!stream->space)
        return kind == ESCAPE_CUT;
    switch (kind) {
    case ESCAPE_CUT:
        passage_cut(recorder, stream, escape->first);
        return true;
    case ESCAPE_SIGNAL:
        passage_mark(recorder, stream, BOUGH_SIGNAL, escape->first % NSIG);
        return stream->block == NO_BLOCK;
    case ESCAPE_SIGNAL_RETURN:
        passage_mark(recorder, stream, BOUGH_SIGNAL_RETURN, 0);
        return stream->block == NO_BLOCK;
    case ESCAPE_EXIT:
        return take_exit(recorder, stream, escape);
    case ESCAPE_GAP:
        stream->has_gap = true;
        stream->mark = 0;
        return stream->block == NO_BLOCK;
    case ESCAPE_PERIOD:
        settle_period(recorder, stream);
        stream->period =
            (struct period_key){.period = escape->first, .space = stream->space->number};
        return true;
    case ESCAPE_THREAD:
    case ESCAPE_SHARING_PROCESS:
    case ESCAPE_FORK:
        return open_child(recorder, stream, escape, kind);
    case ESCAPE_BORN:
        /* The number means the same here only if the parent's own does. */
        if (stream->last_child != 0 && slot_of(recorder, stream)->pid != 0)
            recorder->processes.items[stream->last_child].pid = escape->first;
        stream->last_child = 0;
        return true;
    default:
        return false;
    }
}

bool stream_knows(struct recorder *recorder, struct stream *stream, uint32_t id)
{
    if (stream->space && id >= stream->space->blocks.count)
        space_read_log(recorder, stream->space);
    return stream->space && id < stream->space->blocks.count;
}

size_t stream_take_words(struct recorder *recorder, struct stream *stream, const uint32_t *first,
                         size_t count)
{
    const uint32_t *words = first, *end = first + count;
    while (recorder->phase != STOPPED &&
           (words = transit_run(recorder, stream, words, end)) < end) {
        struct escape escape = {.word = __atomic_load_n(words, __ATOMIC_ACQUIRE)};
        bool taken = false;
        if (escape.word == 0)
            break;
        if (escape.word < FIRST_ESCAPE) {
            taken = stream_knows(recorder, stream, escape.word & ID_MASK) &&
                    is_known_word(stream->space, escape.word);
            if (taken)
                passage_to_block(recorder, stream, escape.word);
            if (stream->clocks)
                stream->clocks[words - stream->clocked_ids] = stream->walk.head.instructions;
            words++;
        } else if (end - words >= ESCAPE_WORDS) {
            memcpy(&escape, words, sizeof escape);
            taken = take_escape(recorder, stream, &escape);
            words += ESCAPE_WORDS;
        }
        if (!taken)
            recorder_distrust(recorder);
    }
    return (size_t)(words - first);
}

static uint8_t *next_segment(const struct recorder *recorder, const struct stream *stream)
{
    return host_slot_memory(&recorder->host, stream->ring) +
           segment_offset(stream->ring, stream->consumed);
}

/* Reads on in the next segment, which need not be finished. */
static void read_on(struct recorder *recorder, struct stream *stream)
{
    const uint8_t *segment = next_segment(recorder, stream);
    const uint8_t *first = segment + stream->read_ahead;
    const struct record_options *options = recorder->options;
    size_t size = options->memory || options->caches ? segment_stride(stream->ring)
                                                     : segment_size(stream->ring);
    /* An address may have a zero half, but does not begin a segment. */
    if (stream->read_ahead >= size ||
        (stream->read_ahead == 0 &&
         __atomic_load_n((const uint32_t *)first, __ATOMIC_ACQUIRE) == 0))
        return;
    number_through(recorder, stream);
    if (options->memory)
        stream->read_ahead += accesses_read_segment(recorder, stream, first, segment + size);
    else if (options->caches)
        stream->read_ahead += addresses_read_segment(recorder, stream, first, segment + size);
    else
        stream->read_ahead +=
            sizeof(uint32_t) * stream_take_words(recorder, stream, (const uint32_t *)first,
                                                 (size - stream->read_ahead) / sizeof(uint32_t));
}

static void read_segment(struct recorder *recorder, struct stream *stream)
{
    read_on(recorder, stream);
    drain_unlock(stream->drain);
    memset(next_segment(recorder, stream), 0, stream->read_ahead);
    drain_lock(stream->drain);
    stream->read_ahead = 0;
    stream->consumed++;
}

uint32_t stream_backlog(struct recorder *recorder, const struct stream *stream)
{
    uint32_t count = slot_of(recorder, stream)->produced - stream->consumed;
    if (count > slot_size(stream->ring) / segment_stride(stream->ring))
        recorder_distrust(recorder);
    return recorder->phase == STOPPED ? 0 : count;
}

bool stream_read(struct recorder *recorder, struct stream *stream)
{
    uint32_t finished = stream_backlog(recorder, stream);
    if (stream->space)
        space_read_log(recorder, stream->space);
    if (finished == 0)
        return false;
    read_segment(recorder, stream);
    host_consume(&recorder->host, stream->ring, stream->consumed);
    return true;
}

/* Without giving segments back, so that a running thread cannot keep this going. */
static void read_all(struct recorder *recorder, struct stream *stream)
{
    for (uint32_t left = stream_backlog(recorder, stream); left > 0; left--)
        read_segment(recorder, stream);
    read_on(recorder, stream);
}

void stream_catch_up(struct recorder *recorder, struct stream *stream, bool has_stopped)
{
    bool is_idle = slot_of(recorder, stream)->in_system_call;
    read_all(recorder, stream);
    host_consume(&recorder->host, stream->ring, stream->consumed);
    if (!has_stopped || !stream->space)
        return;
    space_read_log(recorder, stream->space);
    if (is_idle && recorder->phase != STOPPED)
        passage_cut(recorder, stream, WHOLE_BLOCK);
    settle_period(recorder, stream);
    addresses_flush(recorder, stream, false);
    if (stream->walk.encoder)
        walk_end_chunk(&stream->walk, stream->node);
}

static void note_untraced(struct recorder *recorder, const struct slot *slot)
{
    static const char *const reasons[UNTRACED_REASONS] = {
        [UNTRACED_FOREIGN] = "it is not an x86-64 program",
        [UNTRACED_PRIVILEGED] = "it is set-uid, set-gid or has capabilities",
        [UNTRACED_UNREADABLE] = "it cannot be read",
        [UNTRACED_OUT_OF_REACH] = "the user, root folder or IPC namespace had changed",
        [UNTRACED_DEBUGGED] = "a debugger started it",
        [UNTRACED_RESTRICTED] = "a seccomp filter or PR_SET_MDWE leaves the engine no way to run",
        [UNTRACED_ENGINE_FAILED] = "the engine could not be started for it",
    };
    uint32_t reason = slot->untraced;
    if (reason == TRACED || reason >= UNTRACED_REASONS)
        return;
    recorder->encoder.catalog.summary.untraced_processes++;
    recorder_warn(recorder, "untraced",
                  format_string("%.*s ran unrecorded, with its descendants: %s",
                                (int)sizeof slot->program, slot->program, reasons[reason]));
}

void stream_close(struct recorder *recorder, struct stream *stream, bool is_running)
{
    const struct slot *slot = slot_of(recorder, stream);
    read_all(recorder, stream);
    if (recorder->phase != STOPPED) {
        bool is_whole = slot->in_system_call && !is_running;
        recorder->cut_threads += stream->block != NO_BLOCK && !is_whole && !is_running;
        passage_cut(recorder, stream, is_whole ? WHOLE_BLOCK : 0);
        note_untraced(recorder, slot);
    }
    settle_period(recorder, stream);
    addresses_flush(recorder, stream, true);
    recorder->system_calls += slot->system_calls;
    if (slot->untraced != TRACED)
        number_through(recorder, stream);
    if (stream->walk.encoder)
        walk_end(&stream->walk);

    size_t index = 0;
    while (recorder->streams.items[index] != stream)
        index++;
    memmove(&recorder->streams.items[index], &recorder->streams.items[index + 1],
            (--recorder->streams.count - index) * sizeof stream);
    space_release(recorder, stream->space, !is_running);
    if (!is_running) {
        /* A thread that was killed may have staged an instruction's accesses beyond its last word.
         */
        memset(next_segment(recorder, stream), 0,
               MIN(stream->read_ahead + (size_t)PAGE, segment_stride(stream->ring)));
        host_free_slot(&recorder->host, stream->ring);
    }
    free(stream);
}
