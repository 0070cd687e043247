/* What the recorder does about `bough control`. It sets the channel's switch, and answers once
 * every thread has seen that or is in a system call, on whose return it will. */
#include "record/recorder.h"

/* A thread that is stopped, or waits for a page, obeys a moment after it goes on. */
enum { PATIENCE_MILLISECONDS = 3000 };

static const char *refusal_of(const struct recorder *recorder, enum control_request request)
{
    bool is_on = recorder->control.switches & SWITCHED_ON;
    if (request == CONTROL_FINISH)
        return NULL;
    if (recorder->phase == STOPPED)
        return "recording has ended, by --limit or a failure; only `finish` is left";
    if (recorder->options->selection.markers) /* They may have switched it since. */
        return NULL;
    if (request == CONTROL_START && is_on)
        return "is already being recorded; nothing was changed";
    return request == CONTROL_STOP && !is_on ? "recording is already stopped; nothing was changed"
                                             : NULL;
}

void switching_take_request(struct recorder *recorder, int64_t now)
{
    struct control *control = &recorder->control;
    if (!control_receive(control))
        return;
    const char *refusal = refusal_of(recorder, control->request);
    if (refusal) {
        control_answer(control, refusal);
        return;
    }
    control->switches = ((control->switches | SWITCHED_ON) + 1) |
                        (control->request == CONTROL_START ? SWITCHED_ON : 0);
    control->deadline = now + PATIENCE_MILLISECONDS;
    recorder->host.channel->steering.switches = control->switches;
}

static bool all_have_obeyed(const struct recorder *recorder)
{
    for (size_t i = 0; i < recorder->streams.count; i++) {
        const struct slot *slot = &recorder->host.channel->slots[recorder->streams.items[i]->ring];
        if (slot->switches_obeyed != recorder->control.switches && !slot->in_system_call &&
            slot->state != SLOT_DONE)
            return false;
    }
    return true;
}

/* Returns false if that told of more threads. */
static bool catch_up(struct recorder *recorder, bool is_stopping)
{
    size_t known = recorder->streams.count;
    for (size_t i = 0; i < known; i++)
        stream_catch_up(recorder, recorder->streams.items[i], is_stopping);
    return recorder->streams.count == known;
}

bool switching_has_taken_effect(struct recorder *recorder, int64_t now)
{
    const struct control *control = &recorder->control;
    if (recorder->phase == STOPPED)
        return true;
    bool is_late = now >= control->deadline;
    return (is_late || all_have_obeyed(recorder)) &&
           (catch_up(recorder, control->request != CONTROL_START) || is_late);
}
