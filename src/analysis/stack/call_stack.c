/* A call opens a frame at once, but which function it holds is settled only at the next event,
 * since that event's site names it. Whenever an event's function is not the top frame's, `settle`
 * works out from the event before how control got there. */
#include "analysis/stack/call_stack.h"

#include "base/vectors.h"
#include "trace/batch.h"

enum {
    /* No frame deeper than this is looked for. */
    UNWIND_REACH = 4096,
    /* Coroutines switch inside common helpers, whose frames are open on every stack alike. */
    SWITCH_REACH = 6,
    MOST_PARKED = 1 << 14,
    /* Some runtimes return all the time to places that no call expects. So searches that find no
     * such call may look at only so many frames, at first and for each event; past that, only at
     * the nearest frames and parked stacks. */
    FIRST_SEARCH_CREDIT = 1 << 26,
    SEARCH_CREDIT_PER_EVENT = 1,
    THRIFTY_REACH = 4,
    MOST_FRAMES = 1 << 22,
    /* Code that is threaded by tail calls never returns in between, so a chain ends somewhere. */
    LONGEST_TAIL_CHAIN = 4,
    LONGEST_CALL = 15,
    /* Between a call's target and the first branch there. */
    LONGEST_STRAIGHT_CODE = 1 << 20,
};

/* Frame 0 lies under every stack. */
enum { NO_FRAME = 0 };

/* In place of a function: nothing has run in the frame yet; the site was not met before. */
#define UNSETTLED (NO_FUNCTION - 1)
#define UNMET (NO_FUNCTION - 2)

/* How control left the last event. */
struct departure {
    uint64_t target; /* 0 if unknown. */
    uint32_t site;   /* Never a stub's; NO_SITE if the stream starts or goes on here. */
    bool is_indirect, is_stray_return;
};

struct frame {
    uint64_t return_to; /* With a call of unknown length, the call's own address. */
    uint32_t below, context, function;
    uint32_t caller_context;
    uint8_t tail_calls;
    bool is_new, is_within, is_handler, lacks_length;
};

struct site_role {
    uint32_t function; /* NO_FUNCTION for marks and stubs, which always need settling. */
    uint32_t
        goes_on_in; /* Its function, if it is a jump in one; else UNSETTLED, which no site has. */
};

struct interruption {
    uint32_t frame;
    struct departure last;
};

struct call_stack {
    struct function_table *functions;
    bool (*starts_region)(void *context, uint32_t function);
    void *region_context;
    ARRAY(uint8_t) regions; /* By function: 1 + whether it starts one. */

    struct context_tree tree;
    ARRAY(struct site_role) roles;
    ARRAY(uint32_t) run_ends;
    ARRAY(struct frame) frames;
    uint32_t top, first_free;
    ARRAY(uint32_t) parked; /* The tops of stacks that were switched away from, latest last. */
    ARRAY(struct interruption) interruptions;
    int64_t search_credit;
    struct departure last;
    bool needs_settling;
};

ALWAYS_INLINE struct frame *top_of(const struct call_stack *stack)
{
    return &stack->frames.items[stack->top];
}

ALWAYS_INLINE void pop(struct call_stack *stack)
{
    uint32_t id = stack->top;
    struct frame *frame = top_of(stack);
    stack->top = frame->below;
    *frame = (struct frame){.below = stack->first_free};
    stack->first_free = id;
}

static void pop_to(struct call_stack *stack, uint32_t frame)
{
    while (stack->top != frame)
        pop(stack);
}

static void discard(struct call_stack *stack, uint32_t top)
{
    uint32_t current = stack->top;
    stack->top = top;
    pop_to(stack, NO_FRAME);
    stack->top = current;
}

static void discard_parked(struct call_stack *stack, size_t count)
{
    for (size_t i = 0; i < count; i++)
        discard(stack, stack->parked.items[i]);
    stack->parked.count -= count;
    if (count > 0)
        memmove(stack->parked.items, stack->parked.items + count,
                stack->parked.count * sizeof *stack->parked.items);
}

/* Past the limit, all but the top frame are forgotten. */
static __attribute__((noinline)) void add_free_frame(struct call_stack *stack)
{
    if (stack->frames.count >= MOST_FRAMES) {
        discard_parked(stack, stack->parked.count);
        discard(stack, top_of(stack)->below);
        top_of(stack)->below = NO_FRAME;
    } else {
        (void)array_push(&stack->frames);
        stack->first_free = (uint32_t)stack->frames.count - 1;
    }
}

ALWAYS_INLINE struct frame *push(struct call_stack *stack, uint64_t return_to)
{
    if (stack->first_free == NO_FRAME)
        add_free_frame(stack);
    const struct frame *caller = top_of(stack);
    struct frame *frame = &stack->frames.items[stack->first_free];
    uint32_t id = stack->first_free;
    stack->first_free = frame->below;
    *frame = (struct frame){.return_to = return_to,
                            .below = stack->top,
                            .context = caller->context,
                            .function = UNSETTLED,
                            .caller_context = caller->context,
                            .is_new = true,
                            .is_within = caller->is_within};
    stack->top = id;
    return frame;
}

ALWAYS_INLINE void push_call(struct call_stack *stack, const struct bough_site *call)
{
    push(stack, call->pc + call->length)->lacks_length = call->length == 0;
}

/* Keeps the current stack for a later switch back, and leaves none. */
static void park(struct call_stack *stack)
{
    if (stack->parked.count == MOST_PARKED)
        discard_parked(stack, MOST_PARKED / 2);
    if (stack->top != NO_FRAME)
        *array_push(&stack->parked) = stack->top;
    stack->top = NO_FRAME;
}

static bool is_region(struct call_stack *stack, uint32_t function)
{
    uint8_t *known = &array_extend(&stack->regions, function + 1)[function];
    if (!*known)
        *known = 1 + stack->starts_region(stack->region_context, function);
    return *known - 1;
}

ALWAYS_INLINE void become(struct call_stack *stack, uint32_t parent, uint32_t call,
                          uint32_t function)
{
    struct frame *frame = top_of(stack);
    frame->function = function;
    frame->context = context_child(&stack->tree, parent, parent ? call : NO_SITE, function);
    frame->is_within |= stack->starts_region && is_region(stack, function);
}

static bool expects(const struct frame *frame, uint64_t target)
{
    return frame->lacks_length ? target - frame->return_to - 1 < LONGEST_CALL || !target
                               : frame->return_to == target && target;
}

/* The frame that stays on top if control has come to `target`, within `reach` of `top`: the caller
 * that expects it, or if that is 0, the innermost call of `function`. UINT32_MAX if there is none.
 */
static uint32_t find_frame(struct call_stack *stack, uint32_t top, size_t reach, uint64_t target,
                           uint32_t function)
{
    for (uint32_t id = top; id != NO_FRAME && reach-- > 0; id = stack->frames.items[id].below) {
        const struct frame *frame = &stack->frames.items[id];
        stack->search_credit--;
        if (target ? expects(frame, target) : frame->function == function)
            return target ? frame->below : id;
    }
    return UINT32_MAX;
}

/* Unwinds the current stack to such a frame, or switches to a parked one that has it. */
static bool resume(struct call_stack *stack, uint64_t target, uint32_t function)
{
    int64_t credit = stack->search_credit;
    size_t oldest = credit > 0 ? 0 : stack->parked.count - MIN(stack->parked.count, THRIFTY_REACH);
    uint32_t frame =
        find_frame(stack, stack->top, credit > 0 ? UNWIND_REACH : THRIFTY_REACH, target, function);
    for (size_t i = stack->parked.count; frame == UINT32_MAX && i-- > oldest;) {
        uint32_t *parked = &stack->parked.items[i], top = *parked;
        frame = find_frame(stack, top, SWITCH_REACH, target, function);
        if (frame == UINT32_MAX)
            continue;
        memmove(parked, parked + 1, (--stack->parked.count - i) * sizeof *parked);
        park(stack);
        stack->top = top;
    }
    if (credit <= 0 || (target && frame != UINT32_MAX))
        stack->search_credit = credit;
    if (frame != UINT32_MAX)
        pop_to(stack, frame);
    return frame != UINT32_MAX && frame != NO_FRAME;
}

/* Whether the straight code from the last event's target ran through a function's start. */
static bool passed_entry(const struct call_stack *stack, uint32_t function, uint64_t pc)
{
    uint64_t start = stack->functions->list.items[function].start, from = stack->last.target;
    return !from || (from <= start && start <= pc);
}

static bool begin_stack(struct call_stack *stack, uint32_t function, uint64_t pc)
{
    park(stack);
    push(stack, 0);
    become(stack, ROOT_CONTEXT, NO_SITE, function);
    return passed_entry(stack, function, pc);
}

static bool tail_call(struct call_stack *stack, uint32_t function, uint64_t pc)
{
    struct frame *frame = top_of(stack);
    bool enters = passed_entry(stack, function, pc);
    const struct context_node *node = &stack->tree.nodes.items[frame->context];
    if (!enters && frame->tail_calls > 0 && frame->tail_calls < LONGEST_TAIL_CHAIN &&
        stack->tree.nodes.items[node->parent].function == function) {
        /* Back from a piece that two functions share. */
        frame->tail_calls--;
        frame->context = node->parent;
        frame->function = function;
        return false;
    }
    bool is_long = frame->tail_calls == LONGEST_TAIL_CHAIN;
    frame->tail_calls += !is_long;
    become(stack, is_long && frame->caller_context ? frame->caller_context : frame->context,
           stack->last.site, function);
    return enters;
}

/* Each `settle_` function returns whether a call of the function begins here. */
static bool settle_jump(struct call_stack *stack, uint32_t function, uint64_t pc)
{
    const struct departure *last = &stack->last;
    bool at_entry = passed_entry(stack, function, pc);
    /* An indirect jump into the middle of a function unwinds, as longjmp and exceptions do. */
    bool resumed = (last->is_stray_return || (last->is_indirect && !at_entry)) &&
                   ((last->target && resume(stack, last->target, function)) ||
                    (!(at_entry && last->target) && resume(stack, 0, function)));
    if (resumed && top_of(stack)->function == function)
        return false;
    if (stack->top == NO_FRAME || (last->is_stray_return && !resumed))
        return begin_stack(stack, function, pc);
    return tail_call(stack, function, pc);
}

ALWAYS_INLINE bool settle_call(struct call_stack *stack, uint32_t function, uint64_t pc)
{
    struct frame *frame = top_of(stack);
    struct known_function *callee = &stack->functions->list.items[function];
    uint64_t target = stack->last.target;
    bool arrived = !target || pc - target < LONGEST_STRAIGHT_CODE;
    if (arrived && !callee->start)
        callee->start = target;
    if (stack->frames.items[frame->below].function != function || frame->is_handler ||
        target == callee->start || !target) {
        become(stack, frame->caller_context, stack->last.site, function);
        return stack->last.site != NO_SITE || frame->is_handler;
    }
    /* Still in the caller: the call was to a label of its own, or to code that was not recorded. */
    if (arrived && target > callee->start)
        frame->function = function;
    else
        pop(stack);
    return false;
}

static void take_signal(struct call_stack *stack, uint64_t handler)
{
    struct frame *frame = push(stack, 0);
    frame->is_handler = true;
    frame->is_within = false;
    frame->context = frame->caller_context = ROOT_CONTEXT;
    /* Handlers that leave by longjmp never come back for theirs. */
    if (stack->interruptions.count == UNWIND_REACH)
        stack->interruptions.count = 0;
    *array_push(&stack->interruptions) = (struct interruption){stack->top, stack->last};
    stack->last = (struct departure){.target = handler, .site = NO_SITE};
}

/* A handler may have changed where the thread goes on, so the way back counts as indirect. */
static void end_signal(struct call_stack *stack, uint64_t target)
{
    uint32_t id = stack->top;
    while (id != NO_FRAME && !stack->frames.items[id].is_handler)
        id = stack->frames.items[id].below;
    stack->last = (struct departure){target, NO_SITE, .is_indirect = true};
    if (id == NO_FRAME)
        return;
    pop_to(stack, stack->frames.items[id].below);
    while (stack->interruptions.count > 0) {
        const struct interruption *saved =
            &stack->interruptions.items[--stack->interruptions.count];
        if (saved->frame != id)
            continue;
        if (target - saved->last.target < LONGEST_STRAIGHT_CODE || !target)
            stack->last = saved->last;
        break;
    }
}

static void start_afresh(struct call_stack *stack, uint64_t target)
{
    pop_to(stack, NO_FRAME);
    discard_parked(stack, stack->parked.count);
    stack->interruptions.count = 0;
    stack->last = (struct departure){.target = target, .site = NO_SITE};
    stack->needs_settling = true;
}

static void take_mark(struct call_stack *stack, enum bough_kind kind, uint64_t target)
{
    if (kind == BOUGH_SIGNAL)
        take_signal(stack, target);
    else if (kind == BOUGH_SIGNAL_RETURN)
        end_signal(stack, target);
    else
        start_afresh(stack, target);
}

/* A handler's frame lasts until the kernel is asked to end it, and a retpoline's return is a jump.
 */
static __attribute__((noinline)) void return_elsewhere(struct call_stack *stack, bool follows_call)
{
    const struct frame *frame = top_of(stack);
    if (frame->is_handler)
        return;
    if (!stack->last.target || (follows_call && frame->context == frame->caller_context)) {
        if (frame->below != NO_FRAME)
            pop(stack);
        stack->last.is_indirect = true;
    } else {
        stack->last.is_stray_return = true;
    }
    stack->needs_settling = true;
}

static void meet_site(struct call_stack *stack, const struct bough_site *site, uint32_t id)
{
    uint32_t function = function_of_site(stack->functions, id);
    bool is_stub = function != NO_FUNCTION && stack->functions->list.items[function].is_stub;
    function = is_stub ? NO_FUNCTION : function;
    stack->roles.items[id] = (struct site_role){
        function, site->kind == BOUGH_JUMP && function != NO_FUNCTION ? function : UNSETTLED};
}

ALWAYS_INLINE struct whereabouts whereabouts_of(struct call_stack *stack, bool enters)
{
    struct frame *frame = top_of(stack);
    struct whereabouts place = {frame->context, stack->top, frame->is_new, enters,
                                frame->is_within};
    frame->is_new = false;
    return place;
}

/* A stub counts as its caller's, and the call goes on through it. */
static __attribute__((noinline)) struct whereabouts
settle(struct call_stack *stack, const struct bough_batch *batch, size_t index)
{
    uint32_t id = bough_event_site(batch->events[index]);
    const struct bough_site *site = &batch->sites[id];
    if (stack->roles.items[id].function == UNMET)
        meet_site(stack, site, id);
    uint32_t function = stack->roles.items[id].function;
    if (function == NO_FUNCTION) {
        struct whereabouts place = whereabouts_of(stack, false);
        if (site_is_mark(site))
            take_mark(stack, site->kind, batch_successor(batch, index));
        else
            stack->last.target = batch_successor(batch, index);
        stack->needs_settling = true;
        return place;
    }
    stack->needs_settling = false;
    bool enters = top_of(stack)->function == UNSETTLED && !stack->last.is_stray_return
                      ? settle_call(stack, function, site->pc)
                  : top_of(stack)->function != function || stack->last.is_stray_return
                      ? settle_jump(stack, function, site->pc)
                      : false;
    return whereabouts_of(stack, enters);
}

ALWAYS_INLINE void note_departure(struct call_stack *stack, const struct bough_batch *batch,
                                  size_t index)
{
    uint32_t id = bough_event_site(batch->events[index]);
    const struct bough_site *site = &batch->sites[id];
    stack->last =
        (struct departure){batch_successor(batch, index), id,
                           site->kind == BOUGH_JUMP && site->flags & BOUGH_INDIRECT, false};
}

/* Follows a run whose first event is settled, and the call or return that may end it. */
ALWAYS_INLINE void follow_run(struct call_stack *stack, const struct bough_batch *batch,
                              size_t first, size_t last, struct whereabouts place,
                              struct whereabouts *places)
{
    enum { AT_ONCE = 8 };
    bool follows_call = first == last && place.opens_frame;
    places[first] = place;
    place.opens_frame = place.enters = false;
    /* Most runs are short, and writing past one saves a branch on its length. */
    size_t next = first + 1;
    if (next + AT_ONCE <= batch->count) {
#pragma GCC unroll 8
        for (size_t i = 0; i < AT_ONCE; i++)
            places[next + i] = place;
        next += AT_ONCE;
    }
    for (; next <= last; next++)
        places[next] = place;
    stack->tree.nodes.items[place.context].weight += last + 1 - first;
    note_departure(stack, batch, last);
    enum bough_kind kind = batch->sites[stack->last.site].kind;
    if (kind == BOUGH_JUMP || !bough_event_taken(batch->events[last]))
        return;
    if (kind == BOUGH_CALL)
        push_call(stack, &batch->sites[stack->last.site]);
    else if (expects(top_of(stack), stack->last.target))
        pop(stack);
    else
        return_elsewhere(stack, follows_call);
}

/* A run is the events that stay in one function, up to a call or a return. Lists the last of each,
 * without a branch. */
static size_t find_runs(struct call_stack *stack, const struct bough_batch *batch)
{
    const struct site_role *roles = stack->roles.items;
    const uint32_t *events = batch->events;
    uint32_t *ends = array_extend(&stack->run_ends, batch->count);
    size_t count = 0, last = batch->count - 1;
    uint32_t goes_on_in = roles[bough_event_site(events[0])].goes_on_in;
    for (size_t i = 0; i < last; i++) {
        const struct site_role *next = &roles[bough_event_site(events[i + 1])];
        ends[count] = (uint32_t)i;
        count += next->function != goes_on_in;
        goes_on_in = next->goes_on_in;
    }
    ends[count] = (uint32_t)last;
    return count + 1;
}

static void make_room(struct call_stack *stack, const struct bough_batch *batch)
{
    while (stack->roles.count < batch->site_count)
        *array_push(&stack->roles) = (struct site_role){.function = UNMET, .goes_on_in = UNSETTLED};
}

void call_stack_follow(struct call_stack *stack, const struct bough_batch *batch,
                       struct whereabouts *places)
{
    make_room(stack, batch);
    stack->search_credit += (int64_t)batch->count * SEARCH_CREDIT_PER_EVENT;
    size_t run_count = batch->count > 0 ? find_runs(stack, batch) : 0;
    for (size_t run = 0, first = 0; run < run_count; first = stack->run_ends.items[run++] + 1) {
        uint32_t site = bough_event_site(batch->events[first]),
                 function = stack->roles.items[site].function;
        struct whereabouts place;
        if (function == top_of(stack)->function && !stack->needs_settling)
            place = whereabouts_of(stack, false);
        else if (top_of(stack)->function == UNSETTLED && function < UNMET && !stack->needs_settling)
            place = whereabouts_of(stack, settle_call(stack, function, batch->sites[site].pc));
        else
            place = settle(stack, batch, first);
        if (stack->roles.items[site].function == NO_FUNCTION)
            places[first] = place;
        else
            follow_run(stack, batch, first, stack->run_ends.items[run], place, places);
    }
}

void call_stack_restart(struct call_stack *stack, const struct bough_batch *batch)
{
    start_afresh(stack, 0);
    for (size_t i = 0; batch->starts_chunk && i < batch->call_depth; i++) {
        uint32_t call = batch->call_stack[i], function = function_of_site(stack->functions, call);
        if (function == NO_FUNCTION)
            continue;
        if (stack->top == NO_FRAME)
            push(stack, 0);
        become(stack, top_of(stack)->caller_context, stack->last.site, function);
        push_call(stack, &batch->sites[call]);
        stack->last.site = call;
    }
}

struct context_tree *call_stack_tree(struct call_stack *stack)
{
    return &stack->tree;
}

struct pruning call_stack_prune(struct call_stack *stack, size_t wanted, struct context_tree *old)
{
    *old = stack->tree;
    bool *survives = allocate(old->nodes.count, sizeof *survives);
    struct frame *frames = stack->frames.items;
    for (size_t i = 0; i < stack->frames.count; i++)
        survives[frames[i].context] = survives[frames[i].caller_context] = true;
    struct pruning pruning = context_tree_prune(old, survives, wanted, &stack->tree);
    for (size_t i = 0; i < stack->frames.count; i++) {
        frames[i].context = pruning.ids[frames[i].context];
        frames[i].caller_context = pruning.ids[frames[i].caller_context];
    }
    return pruning;
}

struct call_stack *call_stack_create(struct function_table *functions,
                                     bool (*starts_region)(void *context, uint32_t function),
                                     void *context)
{
    struct call_stack *stack = allocate(1, sizeof *stack);
    stack->functions = functions;
    stack->starts_region = starts_region;
    stack->region_context = context;
    stack->search_credit = FIRST_SEARCH_CREDIT;
    context_tree_init(&stack->tree);
    /* No site has this function, so an event on an empty stack is always settled. */
    *array_push(&stack->frames) = (struct frame){.function = UNMET - 1};
    start_afresh(stack, 0);
    return stack;
}

void call_stack_free(struct call_stack *stack)
{
    if (!stack)
        return;
    context_tree_free(&stack->tree);
    free(stack->regions.items);
    free(stack->roles.items);
    free(stack->run_ends.items);
    free(stack->frames.items);
    free(stack->parked.items);
    free(stack->interruptions.items);
    free(stack);
}
