#include "record/notes.h"
#include "record/recorder.h"
#include "record/unmatched.h"
#include "record/within.h"

void recorder_warn(struct recorder *recorder, const char *key, char *message)
{
    bool is_new;
    intern(&recorder->warnings, message, strlen(message), &is_new);
    if (is_new) {
        encoder_note(&recorder->encoder, key, message);
        recorder->options->warn(message);
    }
    free(message);
}

void recorder_distrust(struct recorder *recorder)
{
    if (recorder->phase == STOPPED)
        return;
    recorder_warn(
        recorder, "warning",
        copy_string("the program overwrote the recorder's memory, so the trace ends early"));
    recorder->encoder.catalog.summary.complete = false;
    phase_begin(recorder, STOPPED);
}

static void warn_of(struct recorder *recorder, const struct notice *notice, enum notice_kind kind)
{
    static const char *const links[NOTICE_KINDS] = {
        [NOTICE_WARNING] = " ",
        [NOTICE_WENT_NATIVE] = " ran on unrecorded, with its descendants, after it ",
        [NOTICE_ENGINE_FAILED] = " was ended by the engine: ",
    };
    recorder_warn(recorder, kind == NOTICE_WENT_NATIVE ? "untraced" : "warning",
                  format_string("%.*s%s%.*s", (int)sizeof notice->program,
                                *notice->program ? notice->program : "a program", links[kind],
                                (int)sizeof notice->text, notice->text));
}

void read_notices(struct recorder *recorder)
{
    for (; recorder->notices_read < MAX_NOTICES; recorder->notices_read++) {
        const struct notice *notice = &recorder->host.channel->notices[recorder->notices_read];
        uint32_t kind = notice->kind;
        if (kind == NOTICE_UNWRITTEN || kind >= NOTICE_KINDS)
            return;
        warn_of(recorder, notice, kind);
    }
}

static void count_notices(struct recorder *recorder)
{
    struct bough_summary *summary = &recorder->encoder.catalog.summary;
    const struct channel *channel = recorder->host.channel;
    uint32_t gone_native = channel->notice_counts[NOTICE_WENT_NATIVE];
    summary->untraced_processes += gone_native;
    summary->complete &= gone_native == 0 && channel->notice_counts[NOTICE_ENGINE_FAILED] == 0;
}

static void warn_of_steering(struct recorder *recorder)
{
    const struct selection *selection = &recorder->options->selection;
    bool saw_marker = recorder->host.channel->steering.saw_marker;
    if (selection->markers && !saw_marker)
        recorder_warn(recorder, "warning",
                      copy_string("--markers: the program made no request of callgrind.h or "
                                  "cachegrind.h; check that it was built without NVALGRIND"));
    else if (selection->paused && !saw_marker && recorder->shape_uses.count == 0 &&
             selection->within.count == 0)
        recorder_warn(recorder, "warning",
                      copy_string("--paused: nothing ran while recording was on, so the trace is "
                                  "empty; switch it on with `bough control start`"));
    warn_of_unentered_functions(recorder);
}

void note_shortfalls(struct recorder *recorder)
{
    const struct selection *selection = &recorder->options->selection;
    count_notices(recorder);
    uint32_t unrecorded = recorder->host.channel->unrecorded_threads;
    if (unrecorded > 0 && recorder->phase != STOPPED) {
        recorder->encoder.catalog.summary.complete = false;
        recorder_warn(recorder, "warning",
                      format_string("%u threads went unrecorded: at most %d threads and "
                                    "processes together can be recorded at once",
                                    unrecorded, SPARE_SLOT));
    }
    if (recorder->cut_threads > 0)
        note_count(&recorder->encoder, "threads_killed_mid_block", recorder->cut_threads);
    if (recorder->shape_uses.count > 0 && !recorder->selected_any)
        recorder_warn(
            recorder, "warning",
            copy_string("no code that ran matches --module and --function, so the trace "
                        "is empty; `bough branches` on a whole recording shows the names"));
    else if (recorder->phase == AWAITING_FUNCTION)
        recorder_warn(recorder, "warning",
                      format_string("--start-at %s: no such function ran, so the trace is empty; "
                                    "it needs a symbol, and must not be inlined",
                                    selection->start_at));
    else if (recorder->phase == SKIPPING)
        recorder_warn(
            recorder, "warning",
            copy_string("the program ended before --skip had passed, so the trace is empty"));
    warn_of_unmatched_globs(recorder);
    warn_of_steering(recorder);
}
