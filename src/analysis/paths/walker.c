/* A choice is added to a frame's code only while the frame stands at the branch that makes it.
 * Whatever breaks that (unwinding, a switch of stacks, a gap) cuts the path short instead, so every
 * code decodes to a real path of its graph.
 *
 * In `while (a) { if (b) f(); }`, a turn in which both hold is these actions:
 *
 *     a holds    plain    the code 1 becomes 11; the leading 1 marks its length
 *     b holds    plain    111
 *     call f     call     a new frame, with the code 1
 *     f returns  return   f's path is counted, and the frame below goes on with 111
 *     jump back  jump     111 is counted, and a path begins at the loop's head
 *
 * docs/internals.md explains arcs, fragments, links and actions. */
#include "analysis/paths/walker.h"

#include "analysis/paths/actions.h"
#include "base/vectors.h"

enum {
    /* A frame that lies deeper than this is not looked for, and counts as lost. */
    UNWIND_REACH = 4096,
    MOST_FRAMES = 1 << 22,
};

struct frame {
    uint64_t code;
    uint32_t start, at;  /* Fragments; `start` is NO_FRAGMENT between paths. */
    uint32_t first_code; /* In the walker's full codes. */
    uint32_t before;     /* The path before this one. */
    bool lacks_start, is_handler;
};

struct walker {
    struct program *program;
    const struct walk_options *options;
    const struct fragment *fragments;
    struct action *actions;
    size_t action_count;
    struct path_table table;
    /* The bottom frame is never on a path. */
    struct frame *frames, *top, *last_frame;
    ARRAY(uint64_t) codes;
    bool changed;
};

static __attribute__((noinline)) void spill(struct walker *walker, struct frame *frame)
{
    *array_push(&walker->codes) = frame->code;
    frame->code = EMPTY_CODE;
}

/* Takes the frame's codes off the stack. They last until the next spill. */
static struct coded_path take_codes(struct walker *walker, struct frame *frame)
{
    spill(walker, frame);
    struct coded_path path = {frame->start, walker->codes.items + frame->first_code,
                              walker->codes.count - frame->first_code};
    walker->codes.count = frame->first_code;
    frame->start = NO_FRAGMENT;
    return path;
}

static void cut_path(struct walker *walker, struct frame *frame)
{
    if (frame->start != NO_FRAGMENT)
        path_table_add_cut(&walker->table, take_codes(walker, frame), frame->at);
}

static __attribute__((noinline)) void end_path_slowly(struct walker *walker, struct frame *frame)
{
    uint32_t function = walker->fragments[frame->start].function, before = frame->before;
    frame->before = NO_PATH;
    if (frame->lacks_start) {
        path_table_add_cut(&walker->table, take_codes(walker, frame), NO_FRAGMENT);
        return;
    }
    frame->before = path_table_add(&walker->table, take_codes(walker, frame));
    if (walker->options->on_path && frame->before != NO_PATH)
        walker->options->on_path(walker->options->context, function, before, frame->before);
}

ALWAYS_INLINE void end_path(struct walker *walker, struct frame *frame)
{
    struct path_slot *slot = path_table_probe(&walker->table, frame->start, frame->code);
    if (slot->count == 0 || frame->lacks_start || walker->codes.count != frame->first_code ||
        walker->options->on_path) {
        end_path_slowly(walker, frame);
        return;
    }
    slot->count++;
    frame->start = NO_FRAGMENT;
}

ALWAYS_INLINE void begin_path(struct frame *frame, uint32_t fragment, bool lacks_start)
{
    frame->code = EMPTY_CODE;
    frame->start = frame->at = fragment;
    frame->lacks_start = lacks_start;
}

/* Begins a path that does not follow on from the frame's last. */
static void arrive(const struct walker *walker, struct frame *frame, uint32_t fragment)
{
    begin_path(frame, fragment, walker->fragments[fragment].entry != fragment);
    frame->before = NO_PATH;
}

ALWAYS_INLINE void choose(struct walker *walker, struct frame *frame, struct turn turn)
{
    frame->code = frame->code << turn.width | turn.choice;
    if (__builtin_expect(frame->code >> FULL_CODE_BITS != 0, 0))
        spill(walker, frame);
}

ALWAYS_INLINE void take_turn(struct walker *walker, struct frame *frame, struct turn turn,
                             uint32_t to)
{
    choose(walker, frame, turn);
    if (!turn.ends_path)
        return;
    end_path(walker, frame);
    if (turn.is_back)
        begin_path(frame, to, false);
    else if (to != NO_FRAGMENT)
        arrive(walker, frame, to);
}

static void pop_to(struct walker *walker, const struct frame *frame)
{
    for (; walker->top > frame; walker->top--)
        cut_path(walker, walker->top);
}

static __attribute__((noinline)) void make_room(struct walker *walker)
{
    size_t count = (size_t)(walker->top - walker->frames) + 1;
    if (count >= MOST_FRAMES) {
        pop_to(walker, walker->frames);
        return;
    }
    size_t capacity = count;
    walker->frames = array_reserved(walker->frames, &capacity, count + 1, sizeof *walker->frames);
    walker->top = walker->frames + count - 1;
    walker->last_frame = walker->frames + capacity - 1;
}

ALWAYS_INLINE struct frame *push(struct walker *walker, uint32_t fragment)
{
    if (walker->top == walker->last_frame)
        make_room(walker);
    *++walker->top = (struct frame){EMPTY_CODE, fragment, fragment, (uint32_t)walker->codes.count,
                                    .before = NO_PATH};
    return walker->top;
}

/* The top frame is not where the action begins. */
static __attribute__((noinline)) void relocate(struct walker *walker, uint32_t fragment)
{
    if (walker->top == walker->frames)
        push(walker, fragment);
    else
        cut_path(walker, walker->top);
    arrive(walker, walker->top, fragment);
}

static const struct frame *floor_of(const struct walker *walker)
{
    return walker->top - MIN(walker->top - walker->frames, UNWIND_REACH);
}

/* The top frame has ended its path by a return that does not match the frame below. */
static __attribute__((noinline)) void return_elsewhere(struct walker *walker,
                                                       const struct action *action)
{
    if (action->call == NO_FRAGMENT) {
        arrive(walker, walker->top, action->to);
        return;
    }
    for (struct frame *frame = walker->top - 1; frame > floor_of(walker); frame--) {
        uint32_t link = find_link(&walker->program->fragments, frame->at, action->to);
        if (link != NO_LINK && frame->start != NO_FRAGMENT) {
            pop_to(walker, frame);
            take_turn(walker, frame, turn_of(walker->program, link), action->to);
            return;
        }
    }
    begin_path(walker->top, action->call, true);
    take_turn(walker, walker->top, action->from_call, action->to);
}

static void unwind(struct walker *walker, const struct action *action)
{
    if (action->from != NO_FRAGMENT)
        take_turn(walker, walker->top, action->turn, NO_FRAGMENT);
    for (struct frame *frame = walker->top; frame > floor_of(walker); frame--) {
        if (frame->start != NO_FRAGMENT &&
            walker->fragments[frame->at].entry == walker->fragments[action->to].entry) {
            pop_to(walker, frame);
            break;
        }
    }
    relocate(walker, action->to);
}

static void leave_handler(struct walker *walker)
{
    for (struct frame *frame = walker->top; frame > floor_of(walker); frame--) {
        if (frame->is_handler) {
            pop_to(walker, frame - 1);
            return;
        }
    }
}

/* Returns whether straight code follows. */
static __attribute__((noinline)) bool act_rarely(struct walker *walker, const struct action *action)
{
    if (action->kind == ACTION_RETURN) {
        take_turn(walker, walker->top, action->turn, NO_FRAGMENT);
        walker->top->at = NO_FRAGMENT;
    } else if (action->kind == ACTION_UNWIND) {
        unwind(walker, action);
    } else if (action->kind == ACTION_SIGNAL) {
        push(walker, action->to)->is_handler = true;
    } else if (action->kind == ACTION_AFRESH) {
        pop_to(walker, walker->frames);
        relocate(walker, action->to);
    }
    if (action->ends_signal)
        leave_handler(walker);
    return action->to != NO_FRAGMENT;
}

ALWAYS_INLINE void take_action(struct walker *walker, const struct action *action)
{
    if (__builtin_expect(walker->top->at != action->from, 0) && action->from != NO_FRAGMENT)
        relocate(walker, action->from);
    struct frame *frame = walker->top;
    if (action->kind == ACTION_PLAIN) {
        choose(walker, frame, action->turn);
        frame->at = action->last;
        return;
    }
    if (action->kind == ACTION_CALL) {
        push(walker, action->to);
    } else if (action->kind == ACTION_JUMP) {
        take_turn(walker, frame, action->turn, action->to);
    } else if (action->kind == ACTION_RETURN && action->to != NO_FRAGMENT) {
        take_turn(walker, frame, action->turn, NO_FRAGMENT);
        if (frame[-1].at == action->call && action->call != NO_FRAGMENT)
            take_turn(walker, --walker->top, action->from_call, action->to);
        else
            return_elsewhere(walker, action);
    } else if (!act_rarely(walker, action)) {
        return;
    }
    frame = walker->top;
    for (uint32_t at = action->to; action->falls_over_end && at != action->last; at++)
        take_turn(walker, frame, turn_of(walker->program, walker->fragments[at].first_link),
                  at + 1);
    frame->at = action->last;
}

ALWAYS_INLINE bool take_actions(struct walker *walker, const uint32_t *ids, const uint32_t *end)
{
    const struct action *actions = walker->actions;
    while (ids < end) {
        /* Most actions are plain, and for those the frame stays in registers. */
        struct frame *frame = walker->top;
        uint64_t code = frame->code;
        uint32_t at = frame->at;
        const struct action *action;
        for (;;) {
            action = &actions[(uint32_t)(*ids++ + 1)];
            uint64_t longer = code << action->turn.width | action->turn.choice;
            if (action->plain_from != at || longer >> FULL_CODE_BITS || ids == end)
                break;
            code = longer;
            at = action->last;
        }
        frame->code = code;
        frame->at = at;
        take_action(walker, action);
    }
    return true;
}

VECTORISED(bool, walk_arcs, (struct walker * walker, const uint32_t *ids, const uint32_t *end),
           (walker, ids, end), take_actions(walker, ids, end))

static bool walk_batch(void *context, const uint32_t *ids, size_t count)
{
    struct walker *walker = context;
    walker->changed = walker->program->arcs.list.count != walker->action_count;
    if (walker->changed)
        return false;
    walk_arcs(walker, ids, ids + count);
    return true;
}

bool profile_paths(struct program *program, const struct walk_options *options,
                   struct bough_error *error)
{
    struct walker walker = {program,
                            options,
                            program->fragments.list.items,
                            plan_actions(program),
                            program->arcs.list.count,
                            .frames = allocate(1, sizeof(struct frame))};
    walker.top = walker.last_frame = walker.frames;
    walker.top->start = walker.top->at = NO_FRAGMENT;
    path_table_init(&walker.table, program, options->max_paths);
    bool done = scan_arcs(&program->arcs, program->subject, false, walk_batch, &walker, error);
    pop_to(&walker, walker.frames);
    path_table_finish(&walker.table);
    free(walker.frames);
    free(walker.codes.items);
    free(walker.actions);
    return done && (!walker.changed || fail(error, "%s: changed while it was read; try again",
                                            program->subject->name));
}
