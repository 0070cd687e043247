/* What each arc and each link does to the path under way, worked out before the walk. */
#ifndef BOUGH_ANALYSIS_PATHS_ACTIONS_H
#define BOUGH_ANALYSIS_PATHS_ACTIONS_H

#include "analysis/paths/program.h"

/* A link, as the walk takes it. */
struct turn {
    uint32_t choice;
    uint8_t width;
    bool ends_path, is_back;
};

enum action_kind {
    ACTION_PLAIN, /* A jump that, with the code after it, stays on the path. */
    ACTION_JUMP,
    ACTION_CALL,
    ACTION_RETURN,
    ACTION_UNWIND,
    ACTION_SIGNAL,
    ACTION_AFRESH, /* No call is known to be open. */
    ACTION_NONE,
};

struct action {
    uint32_t plain_from;     /* `from` if the action is plain, and otherwise a place where no frame
                                stands. */
    uint32_t from, to, last; /* Fragments: the branch, and both ends of the straight code. */
    struct turn turn;        /* Out of `from`. */
    uint32_t call;           /* For a return: the fragment that it expects to have called. */
    struct turn from_call;
    uint8_t kind;
    bool falls_over_end; /* A path ends between `to` and `last`. */
    bool ends_signal;
};

struct turn turn_of(const struct program *program, uint32_t link);
/* By arc plus 1, so that NO_ARC has one that does nothing. Free them. */
struct action *plan_actions(const struct program *program);

#endif
