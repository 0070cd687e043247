#include "base/programs.h"
#include "record/front.h"
#include "record/generated_names.h"
#include "record/notes.h"
#include "record/processes.h"
#include "record/recorder.h"
#include "record/x86/features.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

enum {
    /* How often to look for processes that were killed, and to flush the trace. */
    SWEEP_MILLISECONDS = 50,
    /* Higher levels save little here, and this one keeps up with the program. */
    COMPRESSION_LEVEL = 1,
};

static void look_for_ended_processes(struct recorder *recorder)
{
    uint32_t last = UINT32_MAX;
    for (size_t i = 0; i < recorder->streams.count; i++) {
        const struct stream *stream = recorder->streams.items[i];
        struct process *process = &recorder->processes.items[stream->process];
        if (process->pid == 0)
            process->pid = recorder->host.channel->slots[stream->ring].pid;
        if (stream->process != last && process->pid != 0 && !process->has_ended)
            process->has_ended = process_has_exited((pid_t)process->pid);
        last = stream->process;
    }
}

/* Reads a segment from each stream, and closes those that are over. Returns whether it did any. */
static bool read_streams(struct recorder *recorder)
{
    bool is_read = drains_share_backlog(recorder), progressed = is_read;
    for (size_t i = 0; i < recorder->streams.count && recorder->phase != STOPPED;) {
        struct stream *stream = recorder->streams.items[i];
        const struct slot *slot = &recorder->host.channel->slots[stream->ring];
        struct process *process = &recorder->processes.items[stream->process];
        if (slot->state == SLOT_DONE || stream->was_replaced || process->has_ended) {
            process->is_ending |= slot->ends_process;
            stream_close(recorder, stream, false);
            progressed = true;
        } else {
            if (is_read && stream->space)
                space_read_log(recorder, stream->space);
            else
                progressed |= stream_read(recorder, stream);
            i++;
        }
    }
    return progressed;
}

static void publish(struct recorder *recorder, bool is_whole)
{
    struct encoder *encoder = &recorder->encoder;
    recorder->has_started = true;
    encoder_flush(encoder);
    if (!is_whole) /* Before it has a name, so that no reader finds it unlocked. */
        control_open(&recorder->control, encoder->output.fd);
    int fd = encoder->output.fd;
    if (!encoder->failed)
        encoder->failed =
            !(is_whole ? output_publish : output_publish_early)(&encoder->output, &encoder->error);
    if (is_whole || encoder->output.fd != fd)
        control_close(&recorder->control, encoder->output.fd);
    if (!is_whole && encoder->output.fd != fd) /* It had to be copied to get its name. */
        control_open(&recorder->control, encoder->output.fd);
}

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* After `bough control stop`. Lines are left for the end: until then a reader has the files. */
static void make_readable(struct recorder *recorder)
{
    if (recorder->code.has_changed) {
        struct code code = {0};
        code_image_copy(&recorder->code, &code);
        code_write(&code, &recorder->encoder);
        code_free(&code);
    }
    periods_write(&recorder->periods, &recorder->encoder);
    encoder_flush(&recorder->encoder);
}

/* Returns whether the trace is to be finished now. */
static bool serve_control(struct recorder *recorder)
{
    enum control_request request = recorder->control.request;
    if (request == CONTROL_NONE || !switching_has_taken_effect(recorder, milliseconds_now()))
        return false;
    if (request == CONTROL_FINISH)
        return true;
    if (request == CONTROL_STOP)
        make_readable(recorder);
    control_answer(&recorder->control,
                   recorder->encoder.failed ? recorder->encoder.error.message : NULL);
    return false;
}

static void sweep(struct recorder *recorder)
{
    child_follow_front(&recorder->child);
    look_for_ended_processes(recorder);
    encoder_flush(&recorder->encoder);
    switching_take_request(recorder, milliseconds_now());
}

/* Returns whether the program has ended; if not, `bough control finish` has come. */
static bool follow_child(struct recorder *recorder)
{
    for (int64_t next_sweep = milliseconds_now() + SWEEP_MILLISECONDS;;) {
        uint32_t doorbell = recorder->host.channel->doorbell;
        if (child_poll(&recorder->child, &recorder->host.channel->job))
            return true;
        read_notices(recorder);
        if (milliseconds_now() >= next_sweep) {
            sweep(recorder);
            next_sweep = milliseconds_now() + SWEEP_MILLISECONDS;
        }
        bool progressed = read_streams(recorder);
        if (!recorder->has_started && recorder->modules.list.count > 0)
            publish(recorder, false);
        if (recorder->encoder.failed && recorder->phase != STOPPED)
            phase_begin(recorder, STOPPED);
        if (serve_control(recorder))
            return false;
        if (!progressed)
            host_wait(&recorder->host, doorbell,
                      recorder->control.request ? 1 : SWEEP_MILLISECONDS);
    }
}

/* With the trace closed, bough still stands in for the program. */
static void wait_for_child(struct recorder *recorder)
{
    for (;;) {
        uint32_t doorbell = recorder->host.channel->doorbell;
        if (child_poll(&recorder->child, &recorder->host.channel->job))
            return;
        child_follow_front(&recorder->child);
        host_wait(&recorder->host, doorbell, SWEEP_MILLISECONDS);
    }
}

/* Closing a stream can announce more, and a parent tells its child's pid, so parents go first. */
static void close_streams(struct recorder *recorder, bool has_ended)
{
    uint32_t outliving = 0;
    recorder->processes.items[0].has_ended |= recorder->child.has_ended;
    while (recorder->streams.count > 0) {
        struct stream *stream = recorder->streams.items[0];
        const struct slot *slot = &recorder->host.channel->slots[stream->ring];
        struct process *process = &recorder->processes.items[stream->process];
        uint32_t pid = process->pid ? process->pid : slot->pid;
        bool is_running = !(slot->state == SLOT_DONE || stream->was_replaced ||
                            process->has_ended || (pid != 0 && process_has_exited((pid_t)pid)));
        process->is_ending |= slot->ends_process;
        if (is_running && !process->is_ending && !process->outlives && slot->untraced == TRACED) {
            process->outlives = true;
            outliving++;
        }
        stream_close(recorder, stream, is_running);
    }
    if (outliving == 0 || !has_ended || recorder->phase == STOPPED)
        return;
    recorder->encoder.catalog.summary.complete = false;
    recorder->encoder.catalog.summary.untraced_processes += outliving;
    recorder_warn(
        recorder, "untraced",
        format_string("%u %s outlived the program and ran on unrecorded; --wait-all would follow",
                      outliving, outliving == 1 ? "process" : "processes"));
}

static void store_code_and_positions(struct recorder *recorder)
{
    struct code code = {0};
    code_image_copy(&recorder->code, &code);
    modules_locate_sites(&recorder->modules, &recorder->memory.catalog, &code);
    code_write(&code, &recorder->encoder);
    code_free(&code);
}

/* Of the engine's own page faults, only those of its start can be told from the program's. */
static void note_kernel_work(struct recorder *recorder)
{
    uint64_t faults = front_page_faults();
    uint64_t engine_faults = recorder->host.channel->engine_page_faults;
    note_count(&recorder->encoder, "system_calls", recorder->system_calls);
    const struct selection *selection = &recorder->options->selection;
    if (!selection->within.count && !selection->paused && !selection->markers &&
        recorder->control.switches <= SWITCHED_ON)
        note_count(&recorder->encoder, "page_faults", faults - MIN(faults, engine_faults));
}

static void finish_memory(struct recorder *recorder)
{
    memory_writer_finish(&recorder->memory);
    note_count(&recorder->encoder, "memory_accesses", recorder->memory.accesses);
    note_count(&recorder->encoder, "unrecorded_accesses", recorder->unrecorded_accesses);
}

static bool fail_to_start(const char *name, int cause, struct record_result *result,
                          struct bough_error *error)
{
    result->failure = cause == ENOENT ? RECORD_NOT_FOUND : RECORD_CANNOT_RUN;
    const char *advice = cause != ENOENT ? "check that it is an executable file"
                         : !strchr(name, '/')
                             ? "check PATH, or write ./ before a program in this folder"
                         : access(name, F_OK) == 0 ? "its interpreter is missing"
                                                   : "check the path";
    return fail(error, "%s: cannot run: %s; %s", name, strerror(cause), advice);
}

static void finish_trace(struct recorder *recorder, bool has_ended)
{
    struct encoder *encoder = &recorder->encoder;
    drains_settle(recorder);
    note_shortfalls(recorder);
    note_miss_cost(encoder);
    if (has_ended)
        note_end(encoder, recorder->child.wait_status);
    else
        encoder_note(encoder, "ended", "bough control finish");
    note_kernel_work(recorder);
    note_count(encoder, "superblocks", interner_count(&recorder->superblocks));
    note_count(encoder, "stocked_runs", recorder->stocked_runs);
    name_generated_code(recorder);
    store_code_and_positions(recorder);
    periods_write(&recorder->periods, encoder);
    if (recorder->options->memory)
        finish_memory(recorder);
    encoder_finish(encoder);
    if (recorder->options->analysis && !encoder->failed)
        live_finish(&recorder->live);
    publish(recorder, true);
    control_answer(&recorder->control, encoder->failed ? encoder->error.message : NULL);
}

static bool record_child(struct recorder *recorder, struct record_result *result,
                         struct bough_error *error)
{
    struct encoder *encoder = &recorder->encoder;
    const char *name = recorder->options->command[0];
    bool has_ended = follow_child(recorder);
    read_notices(recorder);
    int launch_error = (int)recorder->host.channel->launch_error;
    close_streams(recorder, has_ended);
    host_stop(&recorder->host);
    if (!recorder->has_started && launch_error != 0)
        return fail_to_start(name, launch_error, result, error);
    if (encoder->catalog.summary.threads == 0)
        return fail(error, "%s: ended before its first instruction; nothing was recorded", name);
    finish_trace(recorder, has_ended);
    wait_for_child(recorder);
    result->wait_status = recorder->child.wait_status;
    if (encoder->failed)
        *error = encoder->error;
    return !encoder->failed;
}

static bool instruct_engines(struct recorder *recorder, struct bough_error *error)
{
    const struct selection *selection = &recorder->options->selection;
    struct channel *channel = recorder->host.channel;
    channel->forbids_leaps = selects_blocks(selection);
    channel->forms_superblocks = allows_superblocks(recorder->options);
    channel->forms_again = recorder->options->forming == FORMING_PHASED;
    channel->records_memory = recorder->options->memory;
    channel->records_addresses = recorder->options->caches;
    channel->records_selects = recorder->options->selects;
    channel->steering.has_entries = selection->within.count > 0;
    channel->steering.obeys_markers = selection->markers;
    channel->steering.switches = recorder->control.switches = selection->paused ? 0 : SWITCHED_ON;
    channel->slots[FIRST_RING].inheritance.steering =
        (struct inherited_steering){.switches = recorder->control.switches,
                                    .is_on = !selection->paused,
                                    .collects = !selection->collects_nothing};
    return !recorder->options->feature_level ||
           fix_features(&channel->fixed_cpu, recorder->options->feature_level, error);
}

static bool record_with(struct recorder *recorder, const char *path, struct record_result *result,
                        struct bough_error *error)
{
    recorder->modules.encoder = &recorder->encoder;
    recorder->encoder.aligns_chunks = true;
    recorder->encoder.drops_chunks = !recorder->options->output;
    if (recorder->options->analysis)
        live_begin(&recorder->live, recorder->options->analysis, &recorder->encoder);
    note_start(&recorder->encoder, recorder->options);
    drains_open(recorder);
    phase_begin(recorder, AWAITING_FUNCTION);
    recorder->child.adopts_orphans = recorder->options->waits_for_all;
    if (recorder->options->memory)
        memory_writer_begin(&recorder->memory, &recorder->encoder);
    array_extend(&recorder->processes, 1);
    struct stream *first = stream_open(recorder, FIRST_RING, 0, NULL);

    bool started = child_start(&recorder->child, &recorder->host, FIRST_RING, path,
                               recorder->options->command, error);
    give_up_stream(STDIN_FILENO);
    if (!recorder->options->analysis)
        give_up_stream(STDOUT_FILENO);
    if (!started)
        stream_close(recorder, first, false);
    bool recorded = started && record_child(recorder, result, error);

    drains_close(recorder);
    stocks_free(&recorder->stocks);
    code_image_free(&recorder->code);
    periods_free(&recorder->periods);
    live_free(&recorder->live);
    memory_writer_free(&recorder->memory);
    modules_free(&recorder->modules);
    interner_free(&recorder->shapes);
    interner_free(&recorder->superblocks);
    interner_free(&recorder->nodes);
    interner_free(&recorder->warnings);
    free(recorder->shape_uses.items);
    free(recorder->streams.items);
    free(recorder->processes.items);
    return recorded;
}

static bool record_at(const char *path, const struct record_options *options,
                      struct record_result *result, struct bough_error *error)
{
    struct bough_writer_options writing = {
        .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS | BOUGH_MARKS,
        .compression_level = COMPRESSION_LEVEL,
    };
    struct recorder recorder = {.options = options, .start_time = time(NULL)};
    bool recorded = false;
    if (encoder_open(&recorder.encoder, options->output ? options->output : "/dev/null", &writing,
                     error)) {
        /* Only now, since opening a pipe can wait, and Ctrl-C should end that. */
        if (front_split(options->waits_for_all, error)) {
            if (host_open(&recorder.host, error)) {
                recorded = instruct_engines(&recorder, error) &&
                           record_with(&recorder, path, result, error);
                host_close(&recorder.host);
            }
            front_release();
        }
        encoder_free(&recorder.encoder);
    }
    return recorded;
}

bool record_program(const struct record_options *options, struct record_result *result,
                    struct bough_error *error)
{
    *result = (struct record_result){.failure = RECORD_FAILED};
    char *path = find_program(options->command[0]);
    if (!path)
        return fail_to_start(options->command[0], errno, result, error);
    bool recorded = record_at(path, options, result, error);
    free(path);
    return recorded;
}
