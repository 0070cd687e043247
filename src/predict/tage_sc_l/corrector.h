/* TAGE-SC-L's statistical corrector: groups of tables that vote on whether to overrule TAGE. */
#ifndef BOUGH_PREDICT_TAGE_SC_L_CORRECTOR_H
#define BOUGH_PREDICT_TAGE_SC_L_CORRECTOR_H

#include "predict/tage_sc_l/tables.h"

enum { MAX_GROUPS = 8, GROUP_TABLES = 3, GROUP_WEIGHTS = 8 };
/* No power of two, so that the tables start in different sets of the cache. */
enum { VOTER_ROOM = (1 << 12) + 448 };
enum { VOTE_BITS = 6, THRESHOLD_BITS = 12, LOCAL_THRESHOLD_BITS = 8, DOUBT_BITS = 7 };
enum { LOCAL_THRESHOLDS = 64, FIRST_THRESHOLD = 280, THRESHOLD_PER_GROUP = 12, MAX_IMLI = 255 };

/* The history that a group reads. IMLI counts the iterations of the innermost loop. */
enum source { BIAS, BACKWARD, PATH, GLOBAL, LOCAL_1, LOCAL_2, LOCAL_3, IMLI_OUTCOMES, IMLI };

struct group {
    enum source source;
    unsigned tables;
    uint8_t lengths[GROUP_TABLES], index_bits[GROUP_TABLES];
    uint8_t register_bits; /* log2 of its histories. */
};

static const struct group groups[BUDGETS][MAX_GROUPS] = {
    {
        {BIAS, 3, {0}, {7, 7, 7}, 0},
        {GLOBAL, 2, {6, 3}, {7, 7}, 0},
        {BACKWARD, 2, {16, 8}, {7, 7}, 0},
        {LOCAL_1, 2, {6, 3}, {7, 7}, 6},
        {IMLI, 1, {8}, {7}, 0},
    },
    {
        {BIAS, 3, {0}, {8, 8, 8}, 0},
        {BACKWARD, 3, {8, 24, 10}, {10, 9, 9}, 0}, /* The contest program meant 40, not 8. */
        {PATH, 3, {25, 16, 9}, {9, 8, 8}, 0},
        {LOCAL_1, 3, {11, 6, 3}, {10, 9, 9}, 8},
        {LOCAL_2, 3, {16, 11, 6}, {9, 8, 8}, 4},
        {LOCAL_3, 2, {9, 4}, {9, 9}, 4},
        {IMLI_OUTCOMES, 2, {10, 4}, {8, 8}, 8},
        {IMLI, 1, {8}, {7}, 0},
    },
    {
        {BIAS, 3, {0}, {11, 11, 11}, 0},
        {BACKWARD, 3, {8, 24, 10}, {12, 11, 11}, 0},
        {PATH, 3, {25, 16, 9}, {11, 10, 10}, 0},
        {LOCAL_1, 3, {11, 6, 3}, {11, 10, 10}, 9},
        {LOCAL_2, 3, {16, 11, 6}, {10, 9, 9}, 5},
        {LOCAL_3, 2, {9, 4}, {10, 10}, 5},
        {IMLI_OUTCOMES, 2, {10, 4}, {10, 10}, 8},
        {IMLI, 1, {8}, {9}, 0},
    },
};

enum { LOCAL_1_GROUP = 3, LOCAL_2_GROUP, LOCAL_3_GROUP };

/* A group's vote counts twice while its weight is not negative. */
struct weights {
    int8_t counters[MAX_GROUPS];
    int factors[MAX_GROUPS];
    int threshold; /* What the doubled groups add to it. */
};

struct corrector {
    uint32_t backward, global, imli;
    uint32_t local_1[512], local_2[32], local_3[32], imli_outcomes[MAX_IMLI + 1];
    int threshold;
    int8_t local_thresholds[LOCAL_THRESHOLDS];
    int8_t trusts_medium, trusts_high; /* Whether TAGE, that confident, beats a narrow vote. */
    struct weights weights[GROUP_WEIGHTS];
    int8_t voters[MAX_GROUPS][GROUP_TABLES][VOTER_ROOM];
};

/* For each conditional of a block, the histories that it met and the voters that those pick. */
struct ballots {
    uint32_t histories[MAX_GROUPS][BLOCK];
    uint32_t indices[MAX_GROUPS][GROUP_TABLES][BLOCK];
};

struct vote {
    const struct ballots *ballots;
    size_t branch;
    struct weights *weights, *backward_weights;
    uint32_t biases[GROUP_TABLES], proposal;
    int total, threshold;
    int8_t *referee; /* The counter that settled a narrow disagreement, or NULL. */
    bool guess;
};

ALWAYS_INLINE unsigned group_count(enum budget budget)
{
    return budget != KB_8 ? 8 : 5;
}

static inline void apply_weights(struct weights *weights, enum budget budget)
{
    weights->threshold = 0;
    for (unsigned number = 0; number < group_count(budget); number++) {
        bool doubled = weights->counters[number] >= 0;
        weights->factors[number] = 1 + doubled;
        if (doubled && budget != KB_8 && groups[budget][number].source != IMLI_OUTCOMES)
            weights->threshold += THRESHOLD_PER_GROUP;
    }
}

static inline void corrector_start(struct corrector *corrector, enum budget budget)
{
    static const int8_t biases[GROUP_TABLES][4] = {
        {-32, 31, -1, 0}, {-8, 7, -32, 31}, {-32, 31, -1, 0}};
    static const int8_t others[4] = {-1, 0, -1, 0};
    corrector->threshold = FIRST_THRESHOLD;
    for (unsigned group = 0; group < group_count(budget); group++) {
        enum source source = groups[budget][group].source;
        for (unsigned i = 0; i < GROUP_WEIGHTS; i++)
            corrector->weights[i].counters[group] = (int8_t)(source == BIAS            ? 4
                                                             : source == IMLI_OUTCOMES ? 0
                                                                                       : 7);
        for (unsigned table = 0; table < GROUP_TABLES; table++)
            for (unsigned i = 0; i + 4 <= 1u << groups[budget][group].index_bits[table]; i += 4)
                memcpy(&corrector->voters[group][table][i], source == BIAS ? biases[table] : others,
                       4);
    }
    for (unsigned i = 0; i < GROUP_WEIGHTS; i++)
        apply_weights(&corrector->weights[i], budget);
}

ALWAYS_INLINE uint32_t *history_of(struct corrector *corrector, enum budget budget,
                                   enum source source, uint64_t pc)
{
    const struct group *group = groups[budget];
    switch (source) {
    case BACKWARD:
        return &corrector->backward;
    case GLOBAL:
        return &corrector->global;
    case LOCAL_1:
        return &corrector->local_1[bough_low(spread(pc), group[LOCAL_1_GROUP].register_bits)];
    case LOCAL_2:
        return &corrector->local_2[bough_low(pc ^ pc >> 5, group[LOCAL_2_GROUP].register_bits)];
    case LOCAL_3:
        return &corrector->local_3[bough_low(pc ^ pc >> (group[LOCAL_3_GROUP].index_bits[0] + 1),
                                             group[LOCAL_3_GROUP].register_bits)];
    case IMLI_OUTCOMES:
        return &corrector->imli_outcomes[corrector->imli];
    default:
        return &corrector->imli;
    }
}

ALWAYS_INLINE uint64_t bias_index(enum budget budget, unsigned table, uint64_t pc,
                                  const struct lookup *found, bool proposal)
{
    if (table == 0)
        return 4 * spread(pc) +
               2 * ((found->strength == WEAK) & (found->by_longest != found->by_alternate)) +
               proposal;
    if (table == 1)
        return 4 * (pc ^ pc >> (groups[budget][0].index_bits[1] - 2)) +
               2 * (found->strength == SURE) + proposal;
    return proposal + 2 * (found->strength == SURE) + 4 * (found->strength == WEAK) +
           8 * (found->alternate != NULL) + 16 * ((found->hit_table + 1) / 4) +
           (budget != KB_8 ? 128 * spread(pc) : 0);
}

/* No history is longer than 25 bits, so the design's two further terms are always 0. */
ALWAYS_INLINE uint32_t history_index(unsigned table, uint32_t key, uint32_t history)
{
    return key ^ history ^ history >> (8 - table) ^ history >> (16 - 2 * table) ^
           history >> (24 - 3 * table);
}

/* Whether the proposal is the lowest bit of the group's key. */
ALWAYS_INLINE bool hears_proposal(enum budget budget, unsigned number)
{
    return budget != KB_8 && groups[budget][number].source == BACKWARD;
}

ALWAYS_INLINE void note_histories(struct corrector *corrector, enum budget budget, uint64_t pc,
                                  uint32_t path, struct ballots *ballots, size_t branch)
{
#pragma GCC unroll 8
    for (unsigned number = 1; number < group_count(budget); number++) {
        enum source source = groups[budget][number].source;
        ballots->histories[number][branch] =
            source == PATH ? path : *history_of(corrector, budget, source, pc);
    }
}

/* For all groups but the first, as if each proposal were "not taken". */
ALWAYS_INLINE void pick_voters(struct ballots *ballots, enum budget budget, uint32_t pc,
                               size_t branch)
{
#pragma GCC unroll 8
    for (unsigned number = 1; number < group_count(budget); number++) {
        const struct group *group = &groups[budget][number];
        uint32_t key = hears_proposal(budget, number) ? 2 * pc : pc;
#pragma GCC unroll 3
        for (unsigned table = 0; table < group->tables; table++) {
            uint32_t history =
                ballots->histories[number][branch] & ((1u << group->lengths[table]) - 1);
            ballots->indices[number][table][branch] =
                history_index(table, key, history) & ((1u << group->index_bits[table]) - 1);
        }
    }
}

ALWAYS_INLINE int8_t *voter(struct corrector *corrector, enum budget budget,
                            const struct vote *vote, unsigned number, unsigned table)
{
    uint32_t index =
        number == 0 ? vote->biases[table] : vote->ballots->indices[number][table][vote->branch];
    return &corrector->voters[number][table]
                             [hears_proposal(budget, number) ? index ^ vote->proposal : index];
}

ALWAYS_INLINE int group_sum(struct corrector *corrector, enum budget budget,
                            const struct vote *vote, unsigned number)
{
    int sum = 0;
#pragma GCC unroll 3
    for (unsigned table = 0; table < groups[budget][number].tables; table++)
        sum += *voter(corrector, budget, vote, number, table);
    return 2 * sum + (int)groups[budget][number].tables;
}

ALWAYS_INLINE struct weights *weights_of(const struct vote *vote, enum budget budget,
                                         unsigned number)
{
    return hears_proposal(budget, number) ? vote->backward_weights : vote->weights;
}

ALWAYS_INLINE void settle_vote(struct corrector *corrector, const struct lookup *found,
                               bool proposal, struct vote *vote)
{
    int margin = abs(vote->total);
    vote->referee = NULL;
    vote->guess = vote->total >= 0;
    if (vote->guess == proposal)
        return;
    if (found->strength == SURE && margin < vote->threshold / 4)
        vote->guess = proposal;
    else if (found->strength == SURE && margin < vote->threshold / 2)
        vote->referee = &corrector->trusts_high;
    else if (found->strength == FAIRLY_SURE && margin < vote->threshold / 4)
        vote->referee = &corrector->trusts_medium;
    if (vote->referee && *vote->referee >= 0)
        vote->guess = proposal;
}

/* `proposal` is what TAGE and the loop predictor say. The vote must name its ballots and branch. */
ALWAYS_INLINE void corrector_vote(struct corrector *corrector, enum budget budget, uint64_t pc,
                                  const struct lookup *found, bool proposal, struct vote *vote)
{
#pragma GCC unroll 3
    for (unsigned table = 0; table < GROUP_TABLES; table++)
        vote->biases[table] = (uint32_t)bough_low(bias_index(budget, table, pc, found, proposal),
                                                  groups[budget][0].index_bits[table]);
    vote->weights = &corrector->weights[spread(pc) % GROUP_WEIGHTS];
    vote->backward_weights = &corrector->weights[spread(2 * pc + proposal) % GROUP_WEIGHTS];
    vote->proposal = proposal;
    vote->total = 0;
#pragma GCC unroll 8
    for (unsigned number = 0; number < group_count(budget); number++)
        vote->total += group_sum(corrector, budget, vote, number) *
                       weights_of(vote, budget, number)->factors[number];
    vote->threshold = (corrector->threshold >> 3) +
                      corrector->local_thresholds[spread(pc) % LOCAL_THRESHOLDS] +
                      vote->weights->threshold;
    settle_vote(corrector, found, proposal, vote);
}

ALWAYS_INLINE void corrector_update(struct corrector *corrector, enum budget budget,
                                    const struct vote *vote, uint64_t pc, bool taken)
{
    enum { THRESHOLD_LIMIT = 1 << (THRESHOLD_BITS - 1) };
    bool wrong = (vote->total >= 0) != taken;
    if (vote->referee)
        bough_signed_train(vote->referee, DOUBT_BITS, wrong);
    if (!wrong && abs(vote->total) >= vote->threshold)
        return;
    corrector->threshold += wrong ? corrector->threshold < THRESHOLD_LIMIT - 1
                                  : -(corrector->threshold > -THRESHOLD_LIMIT);
    bough_signed_train(&corrector->local_thresholds[spread(pc) % LOCAL_THRESHOLDS],
                       LOCAL_THRESHOLD_BITS, wrong);
#pragma GCC unroll 8
    for (unsigned number = 0; number < group_count(budget); number++) {
        struct weights *weights = weights_of(vote, budget, number);
        int sum = group_sum(corrector, budget, vote, number);
        int undoubled = vote->total - (weights->factors[number] - 1) * sum;
        if ((undoubled + sum >= 0) != (undoubled >= 0)) {
            bough_signed_train(&weights->counters[number], VOTE_BITS, (sum >= 0) == taken);
            apply_weights(weights, budget);
        }
#pragma GCC unroll 3
        for (unsigned table = 0; table < groups[budget][number].tables; table++)
            bough_signed_train(voter(corrector, budget, vote, number, table), VOTE_BITS, taken);
    }
}

ALWAYS_INLINE void corrector_track(struct corrector *corrector, enum budget budget, uint64_t pc,
                                   bool taken, bool backward)
{
    uint32_t *local_1 = history_of(corrector, budget, LOCAL_1, pc);
    *local_1 = 2 * *local_1 + taken;
    if (budget != KB_8) {
        uint32_t *local_2 = history_of(corrector, budget, LOCAL_2, pc);
        uint32_t *local_3 = history_of(corrector, budget, LOCAL_3, pc);
        uint32_t *outcomes = history_of(corrector, budget, IMLI_OUTCOMES, pc);
        *local_2 = (2 * *local_2 + taken) ^ (uint32_t)bough_low(pc, 4);
        *local_3 = 2 * *local_3 + taken;
        *outcomes = 2 * *outcomes + taken;
    } else {
        corrector->global = 2 * corrector->global + taken;
    }
    uint32_t counted = MIN(corrector->imli + 1, MAX_IMLI) * taken;
    corrector->imli = backward ? counted : corrector->imli;
    corrector->backward = 2 * corrector->backward + (taken & backward);
}

#endif
