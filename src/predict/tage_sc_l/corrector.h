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

struct corrector {
    uint32_t backward, global, imli;
    uint32_t local_1[512], local_2[32], local_3[32], imli_outcomes[MAX_IMLI + 1];
    int threshold;
    int8_t local_thresholds[LOCAL_THRESHOLDS];
    int8_t trusts_medium, trusts_high; /* Whether TAGE, that confident, beats a narrow vote. */
    int8_t weights[MAX_GROUPS][GROUP_WEIGHTS];
    int8_t voters[MAX_GROUPS][GROUP_TABLES][VOTER_ROOM];
};

struct vote {
    uint16_t indices[MAX_GROUPS][GROUP_TABLES];
    uint8_t weight_indices[MAX_GROUPS];
    int sums[MAX_GROUPS];
    int total, threshold;
    int8_t *referee; /* The counter that settled a narrow disagreement, or NULL. */
    bool guess;
};

ALWAYS_INLINE unsigned group_count(enum budget budget)
{
    return budget != KB_8 ? 8 : 5;
}

static inline void corrector_start(struct corrector *corrector, enum budget budget)
{
    static const int8_t biases[GROUP_TABLES][4] = {
        {-32, 31, -1, 0}, {-8, 7, -32, 31}, {-32, 31, -1, 0}};
    static const int8_t others[4] = {-1, 0, -1, 0};
    corrector->threshold = FIRST_THRESHOLD;
    for (unsigned group = 0; group < group_count(budget); group++) {
        enum source source = groups[budget][group].source;
        memset(corrector->weights[group],
               source == BIAS            ? 4
               : source == IMLI_OUTCOMES ? 0
                                         : 7,
               GROUP_WEIGHTS);
        for (unsigned table = 0; table < GROUP_TABLES; table++)
            for (unsigned i = 0; i + 4 <= 1u << groups[budget][group].index_bits[table]; i += 4)
                memcpy(&corrector->voters[group][table][i], source == BIAS ? biases[table] : others,
                       4);
    }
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
        return 4 * spread(pc) + 2 * (found->low & (found->by_longest != found->by_alternate)) +
               proposal;
    if (table == 1)
        return 4 * (pc ^ pc >> (groups[budget][0].index_bits[1] - 2)) + 2 * found->high + proposal;
    return proposal + 2 * found->high + 4 * found->low + 8 * (found->alternate != NULL) +
           16 * ((found->hit_table + 1) / 4) + (budget != KB_8 ? 128 * spread(pc) : 0);
}

/* No history is longer than 25 bits, so the design's two further terms are always 0. */
ALWAYS_INLINE uint64_t history_index(unsigned table, uint64_t key, uint32_t history)
{
    return key ^ history ^ history >> (8 - table) ^ history >> (16 - 2 * table) ^
           history >> (24 - 3 * table);
}

ALWAYS_INLINE void settle_vote(struct corrector *corrector, const struct lookup *found,
                               bool proposal, struct vote *vote)
{
    int margin = abs(vote->total);
    vote->referee = NULL;
    vote->guess = vote->total >= 0;
    if (vote->guess == proposal)
        return;
    if (found->high && margin < vote->threshold / 4)
        vote->guess = proposal;
    else if (found->high && margin < vote->threshold / 2)
        vote->referee = &corrector->trusts_high;
    else if (found->medium && margin < vote->threshold / 4)
        vote->referee = &corrector->trusts_medium;
    if (vote->referee && *vote->referee >= 0)
        vote->guess = proposal;
}

/* `proposal` is what TAGE and the loop predictor say. */
ALWAYS_INLINE void corrector_vote(struct corrector *corrector, enum budget budget, uint64_t pc,
                                  uint32_t path, const struct lookup *found, bool proposal,
                                  struct vote *vote)
{
    int total = 0, threshold = (corrector->threshold >> 3) +
                               corrector->local_thresholds[spread(pc) % LOCAL_THRESHOLDS];
#pragma GCC unroll 8
    for (unsigned number = 0; number < group_count(budget); number++) {
        const struct group *group = &groups[budget][number];
        uint64_t key = budget != KB_8 && group->source == BACKWARD ? 2 * pc + proposal : pc;
        uint32_t history =
            group->source == PATH ? path : *history_of(corrector, budget, group->source, pc);
        int sum = 0;
#pragma GCC unroll 3
        for (unsigned table = 0; table < group->tables; table++) {
            uint64_t index =
                group->source == BIAS
                    ? bias_index(budget, table, pc, found, proposal)
                    : history_index(table, key,
                                    (uint32_t)bough_low(history, group->lengths[table]));
            index = bough_low(index, group->index_bits[table]);
            vote->indices[number][table] = (uint16_t)index;
            sum += corrector->voters[number][table][index];
        }
        sum = vote->sums[number] = 2 * sum + (int)group->tables;
        vote->weight_indices[number] = spread(key) % GROUP_WEIGHTS;
        total += sum * (1 + (corrector->weights[number][spread(key) % GROUP_WEIGHTS] >= 0));
        if (budget != KB_8 && group->source != IMLI_OUTCOMES)
            threshold +=
                THRESHOLD_PER_GROUP * (corrector->weights[number][spread(pc) % GROUP_WEIGHTS] >= 0);
    }
    vote->total = total;
    vote->threshold = threshold;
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
        int8_t *weight = &corrector->weights[number][vote->weight_indices[number]];
        int sum = vote->sums[number], undoubled = vote->total - (*weight >= 0 ? sum : 0);
        if ((undoubled + sum >= 0) != (undoubled >= 0))
            bough_signed_train(weight, VOTE_BITS, (sum >= 0) == taken);
        for (unsigned table = 0; table < groups[budget][number].tables; table++)
            bough_signed_train(&corrector->voters[number][table][vote->indices[number][table]],
                               VOTE_BITS, taken);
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
