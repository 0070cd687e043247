#include "record/front.h"
#include "record/generated_names.h"
#include "record/notes.h"
#include "record/processes.h"
#include "record/recorder.h"

#include <errno.h>
#include <sys/resource.h>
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
    bool progressed = false;
    for (size_t i = 0; i < recorder->streams.count && recorder->phase != STOPPED;) {
        struct stream *stream = recorder->streams.items[i];
        const struct slot *slot = &recorder->host.channel->slots[stream->ring];
        struct process *process = &recorder->processes.items[stream->process];
        if (slot->state == SLOT_DONE || stream->was_replaced || process->has_ended) {
            process->is_ending |= slot->ends_process;
            stream_close(recorder, stream, false);
            progressed = true;
        } else {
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
    if (!encoder->failed)
        encoder->failed =
            !(is_whole ? output_publish : output_publish_early)(&encoder->output, &encoder->error);
}

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void follow_child(struct recorder *recorder)
{
    for (int64_t next_sweep = milliseconds_now() + SWEEP_MILLISECONDS;;) {
        uint32_t doorbell = recorder->host.channel->doorbell;
        if (child_poll(&recorder->child, &recorder->host.channel->job))
            return;
        read_notices(recorder);
        if (milliseconds_now() >= next_sweep) {
            child_follow_front(&recorder->child);
            look_for_ended_processes(recorder);
            encoder_flush(&recorder->encoder);
            next_sweep = milliseconds_now() + SWEEP_MILLISECONDS;
        }
        bool progressed = read_streams(recorder);
        if (!recorder->has_started && recorder->modules.list.count > 0)
            publish(recorder, false);
        if (recorder->encoder.failed && recorder->phase != STOPPED)
            phase_begin(recorder, STOPPED);
        if (!progressed)
            host_wait(&recorder->host, doorbell, SWEEP_MILLISECONDS);
    }
}

/* Closing a stream can announce more, and a parent tells its child's pid, so parents go first. */
static void close_streams(struct recorder *recorder)
{
    uint32_t outliving = 0;
    recorder->processes.items[0].has_ended = true;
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
    if (outliving == 0 || recorder->phase == STOPPED)
        return;
    recorder->encoder.catalog.summary.complete = false;
    recorder->encoder.catalog.summary.untraced_processes += outliving;
    recorder_warn(recorder, "untraced",
                  format_string("%u %s outlived the program and ran on unrecorded", outliving,
                                outliving == 1 ? "process" : "processes"));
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
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    uint64_t faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
    uint64_t engine_faults = recorder->host.channel->engine_page_faults;
    note_count(&recorder->encoder, "system_calls", recorder->system_calls);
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

static bool record_child(struct recorder *recorder, struct record_result *result,
                         struct bough_error *error)
{
    struct encoder *encoder = &recorder->encoder;
    const char *name = recorder->options->command[0];
    follow_child(recorder);
    read_notices(recorder);
    result->wait_status = recorder->child.wait_status;
    int launch_error = (int)recorder->host.channel->launch_error;
    close_streams(recorder);
    host_stop(&recorder->host);
    if (!recorder->has_started && launch_error != 0)
        return fail_to_start(name, launch_error, result, error);
    if (encoder->catalog.summary.threads == 0)
        return fail(error, "%s: ended before its first instruction; nothing was recorded", name);

    note_shortfalls(recorder);
    note_miss_cost(encoder);
    note_end(encoder, result->wait_status);
    name_generated_code(recorder);
    note_kernel_work(recorder);
    store_code_and_positions(recorder);
    if (recorder->options->memory)
        finish_memory(recorder);
    encoder_finish(encoder);
    if (recorder->options->analysis && !encoder->failed)
        live_finish(&recorder->live);
    publish(recorder, true);
    if (encoder->failed)
        *error = encoder->error;
    return !encoder->failed;
}

static bool record_with(struct recorder *recorder, const char *path, struct record_result *result,
                        struct bough_error *error)
{
    recorder->modules.encoder = &recorder->encoder;
    recorder->encoder.drops_chunks = !recorder->options->output;
    if (recorder->options->analysis)
        live_begin(&recorder->live, recorder->options->analysis, &recorder->encoder);
    note_start(&recorder->encoder, recorder->options);
    phase_begin(recorder, AWAITING_FUNCTION);
    const struct selection *selection = &recorder->options->selection;
    recorder->host.channel->forbids_leaps =
        selection->functions.count || selection->start_at || selection->skip || selection->limit;
    recorder->host.channel->records_memory = recorder->options->memory;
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

    code_image_free(&recorder->code);
    live_free(&recorder->live);
    memory_writer_free(&recorder->memory);
    modules_free(&recorder->modules);
    interner_free(&recorder->shapes);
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
        if (front_split(error)) {
            if (host_open(&recorder.host, error)) {
                recorded = record_with(&recorder, path, result, error);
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
