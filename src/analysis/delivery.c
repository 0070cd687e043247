#include "analysis/delivery.h"

/* A context takes some 400 bytes with its costs, while it is being pruned. */
enum { MOST_CONTEXTS = 1 << 17, PRUNED_CONTEXTS = MOST_CONTEXTS / 4 };

static void prune_contexts(struct pass *pass)
{
    struct context_tree old;
    struct pruning pruning = call_stack_prune(pass->stack, PRUNED_CONTEXTS, &old);
    for (size_t i = 0; i < pass->consumers.count; i++)
        if (pass->consumers.items[i].renumber)
            pass->consumers.items[i].renumber(pass->consumers.items[i].context, &old, &pruning);
    free(pruning.ids);
    free(pruning.survives);
    context_tree_free(&old);
}

static const struct whereabouts *follow_stack(struct delivery *delivery, const struct slice *whole)
{
    struct call_stack *stack = delivery->pass->stack;
    /* The open calls alone may be many, so the limit rises with what is left. */
    if (call_stack_tree(stack)->link_count >= MOST_CONTEXTS + 2 * delivery->contexts_kept) {
        prune_contexts(delivery->pass);
        delivery->contexts_kept = call_stack_tree(stack)->link_count;
    }
    if (whole->follows_gap || delivery->stack_is_behind)
        call_stack_restart(stack, &whole->batch);
    call_stack_follow(stack, &whole->batch, array_extend(&delivery->places, whole->batch.count));
    return delivery->places.items;
}

static bool is_aside(const struct pass *pass, const struct consumer *consumer)
{
    return consumer->needs & KEEPS_TO_ITSELF && !subject_is_cut(pass->subject);
}

void deliver_aside(struct delivery *delivery, struct slice whole)
{
    const struct pass *pass = delivery->pass;
    whole.batch.starts_stream = whole.batch.thread != delivery->thread_delivered_aside;
    delivery->thread_delivered_aside = whole.batch.thread;
    for (size_t i = 0; i < pass->consumers.count; i++)
        if (is_aside(pass, &pass->consumers.items[i]))
            pass->consumers.items[i].take(pass->consumers.items[i].context, &whole);
}

static bool hand_over(struct delivery *delivery, struct slice slice)
{
    const unsigned kinds = BOUGH_UNCONDITIONALS | BOUGH_MARKS;
    struct pass *pass = delivery->pass;
    slice.batch.starts_stream = slice.batch.thread != delivery->delivered_thread;
    slice.follows_gap = delivery->has_gap;
    slice.resumes_at = delivery->resumes_at;
    delivery->delivered_thread = slice.batch.thread;
    delivery->has_gap = false;
    bool goes_on = true;
    for (size_t i = 0; i < pass->consumers.count; i++) {
        const struct consumer *consumer = &pass->consumers.items[i];
        if (is_aside(pass, consumer))
            continue;
        if (consumer->needs & (TAKES_ANY_EVENTS | NEEDS_MISSES | NEEDS_STACK | NEEDS_CYCLES) ||
            !(delivery->facts & kinds & ~consumer->needs)) {
            goes_on &= consumer->take(consumer->context, &slice);
            continue;
        }
        struct batch_copy *copy = &array_extend(&delivery->narrowed, i + 1)[i];
        batch_copy_narrow(copy, &slice.batch, consumer->needs);
        struct slice narrow = {.batch = copy->batch, .follows_gap = slice.follows_gap};
        goes_on &= consumer->take(consumer->context, &narrow);
    }
    return goes_on;
}

/* The span that holds an instruction of a thread, or NULL. Times never go back. */
static const struct stream_span *span_at(struct delivery *delivery, uint32_t thread, uint64_t time)
{
    const struct subject *subject = delivery->pass->subject;
    for (; delivery->span < subject->spans.count; delivery->span++) {
        const struct stream_span *span = &subject->spans.items[delivery->span];
        if (span->thread > thread || (span->thread == thread && time <= span->to))
            return span->thread == thread && (time > span->from || span->from == 0) ? span : NULL;
    }
    return NULL;
}

/* Advances the clock over the first events that are selected, or that are not. */
static size_t run_length(struct delivery *delivery, const struct slice *whole, bool selected)
{
    const struct subject *subject = delivery->pass->subject;
    const struct bough_batch *batch = &whole->batch;
    bool has_regions = subject->filter.regions.count > 0, has_spans = subject->has_spans;
    uint64_t clock = delivery->clock;
    size_t end = 0;
    for (; end < batch->count; end++) {
        uint64_t time = clock + (batch->distances ? batch->distances[end] : 0);
        if (((!has_regions || whole->places[end].is_within) &&
             (!has_spans || span_at(delivery, batch->thread, time))) != selected)
            break;
        clock = time;
    }
    delivery->clock = clock;
    return end;
}

static bool deliver_cut(struct delivery *delivery, struct slice rest)
{
    if (rest.batch.starts_chunk && rest.follows_gap)
        delivery->clock = rest.batch.instructions_before;
    for (bool selected = false; rest.batch.count > 0; selected = !selected) {
        uint64_t start = delivery->clock;
        size_t count = run_length(delivery, &rest, selected);
        if (count == 0)
            continue;
        struct slice slice = slice_part(&rest, 0, count);
        slice.batch.instructions = delivery->clock - start;
        if (!selected) {
            delivery->has_gap = true;
            delivery->resumes_at = batch_successor(&rest.batch, count - 1);
        } else if (!hand_over(delivery, slice)) {
            return false;
        }
        rest = slice_part(&rest, count, rest.batch.count - count);
    }
    return true;
}

bool deliver(struct delivery *delivery, struct slice whole, bool is_measured)
{
    const struct pass *pass = delivery->pass;
    bool skips =
        !is_measured && pass->skips_unused_stack && pass->subject->filter.regions.count == 0;
    if (pass->stack && !skips)
        whole.places = follow_stack(delivery, &whole);
    delivery->stack_is_behind = skips;
    if (whole.follows_gap) {
        delivery->has_gap = true;
        delivery->resumes_at = delivery->clock = 0;
    }
    return subject_is_cut(delivery->pass->subject) ? deliver_cut(delivery, whole)
                                                   : hand_over(delivery, whole);
}

void delivery_free(struct delivery *delivery)
{
    for (size_t i = 0; i < delivery->narrowed.count; i++)
        batch_copy_free(&delivery->narrowed.items[i]);
    free(delivery->narrowed.items);
    free(delivery->places.items);
}
