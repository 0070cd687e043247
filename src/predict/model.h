/* What a family of predictors implements. All of them learn a branch's outcome at once, with no
 * pipeline delay and no wrong-path history. */
#ifndef BOUGH_PREDICT_MODEL_H
#define BOUGH_PREDICT_MODEL_H

#include "base/vectors.h"
#include "predict/predictor.h"
#include "predict/view.h"

#include <bough/predictor_parts.h>
#include <string.h>

enum { MAX_KEYS = 10, MAX_TABLE_BITS = 28, MAX_SHIFT = 32, MAX_INSTRUCTION_LENGTH = 15 };
enum { WEAKLY_NOT_TAKEN = 1, WEAKLY_TAKEN = 2 };

/* As a key's default: `settle` works it out from the other keys. */
enum { DERIVED = -1 };

struct key {
    const char *name;
    int fallback, least, most;
    const char *help;
    const char *words; /* "first|second": the names of the values from 0, if they have names. */
    bool is_text;      /* Its value is in `texts`, and is never a sweep. */
};

#define NUMBER_KEY(key, otherwise, from, to, text)                                                 \
    {                                                                                              \
        .name = (key), .fallback = (otherwise), .least = (from), .most = (to), .help = (text)      \
    }
#define WORD_KEY(key, choices, text)                                                               \
    {                                                                                              \
        .name = (key), .words = (choices), .help = (text)                                          \
    }
#define BITS_KEY(otherwise) NUMBER_KEY("bits", otherwise, 0, MAX_TABLE_BITS, "log2 of the counters")
#define HISTORY_KEY NUMBER_KEY("history", DERIVED, 0, 64, "bits of history; by default, bits")
#define SHIFT_KEY NUMBER_KEY("shift", 0, 0, MAX_SHIFT, "low address bits dropped")
#define WIDTH_KEY NUMBER_KEY("width", 2, 1, 8, "bits of a counter")
#define INIT_KEY(text) NUMBER_KEY("init", DERIVED, 0, UINT8_MAX, text "; by default, weakly taken")
#define SEES_KEY WORD_KEY("sees", "conditionals|all", "the branches that enter the history")

struct tally {
    uint64_t conditionals, misses;
};

struct design {
    const struct model *model;
    char *name;
    int values[MAX_KEYS]; /* In the order of the model's keys. */
    char *texts[MAX_KEYS];

    /* These are set by `settle`. */
    uint64_t storage_bits;
    enum scope scope;               /* The model's, unless it changes that. */
    unsigned facts, required_facts; /* Those it reads if the trace has them; those it must have. */
    bool hides_storage, uses_hindsight;
    bool ignores_histories; /* It does not read the view's `histories`. */
    bool reads_only_batch;  /* Nor anything else of the view but its `batch`. */
    bool can_run_alone;
    void *shared; /* The model's own. */
};

struct model {
    const char *name, *summary;
    struct key keys[MAX_KEYS + 1]; /* Up to the first without a name. */
    enum scope scope;
    /* Completes a design, or fails with a cause that the caller puts after its name. */
    bool (*settle)(struct design *design, struct bough_error *error);
    void (*release)(void *shared); /* May be NULL. */
    void *(*create)(const struct design *design, struct bough_error *error);
    void (*destroy)(void *state); /* NULL if the state is one allocation. */
    void (*begin)(void *state, const struct stream_start *start); /* May be NULL. */
    /* As predictor_run. There are marks only if the design asked for them. */
    size_t (*run)(void *state, const struct view *view, uint32_t *misses);
    /* In place of `run`, for all of a stream that has only the facts that the design asked for. */
    struct tally (*run_alone)(void *state, const struct bough_batch *batch);
};

/* A name for a model with some defaults changed. */
struct preset {
    const char *name;
    const struct model *model;
    const char *settings, *summary;
};

extern const struct model always_model, never_model, backward_model, profile_model, bimodal_model,
    gshare_model, two_level_model, hybrid_model, tournament_model, ncsu_hybrid_model, agree_model,
    bimode_model, yags_model, perceptron_model, hashed_perceptron_model, tage_model,
    tage_sc_l_model, champsim_bimodal_model, champsim_gshare_model, btb_model, ras_model,
    indirect_model, ittage_model, core_model, plugin_model;

/* Both end with NULL, or a NULL name. */
extern const struct model *const models[];
extern const struct preset presets[];

/* For predictors that share a view. */
size_t predictor_run_view(struct predictor *predictor, const struct view *view, uint32_t *misses);

/* The events from `first` on, up to `most`, before the next mark. */
size_t events_before_mark(const struct bough_batch *batch, size_t first, size_t most);
/* For a design that `can_run_alone`. */
struct tally predictor_run_alone(struct predictor *predictor, const struct bough_batch *batch);

/* Defines a model's `run` from an ALWAYS_INLINE `call`. */
#define VECTORISED_RUN(name, call)                                                                 \
    VECTORISED(size_t, name, (void *state, const struct view *view, uint32_t *misses),             \
               (state, view, misses), call)

static inline size_t table_size(int bits)
{
    return (size_t)1 << bits;
}

static inline uint64_t low_mask(int bits)
{
    return bough_low(UINT64_MAX, (unsigned)bits);
}

static inline bool says_taken(uint8_t counter)
{
    return counter >= WEAKLY_TAKEN;
}

static inline void train(uint8_t *counter, bool up)
{
    static const uint8_t next[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    *counter = next[*counter][up];
}

/* Settles the first value of counters of this width. */
static inline bool settle_init(int *init, int width, struct bough_error *error)
{
    *init = *init == DERIVED ? 1 << (width - 1) : *init;
    return *init >> width == 0 ||
           fail(error, "init takes a whole number from 0 to %d when width is %d, not '%d'",
                (1 << width) - 1, width, *init);
}

/* Notes a conditional of the view as missed, or not, without a branch. */
static inline size_t note_miss(uint32_t *misses, size_t count, const struct view *view,
                               size_t index, bool missed)
{
    misses[count] = view->positions[index];
    return count + missed;
}

static inline const struct bough_site *site_at(const struct bough_batch *batch, size_t position)
{
    return &batch->sites[bough_event_site(batch->events[position])];
}

#endif
