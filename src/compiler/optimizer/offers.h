/* The ways to copy one function's blocks, each with its gain on the training run and its cost. */
#ifndef BOUGH_COMPILER_OPTIMIZER_OFFERS_H
#define BOUGH_COMPILER_OPTIMIZER_OFFERS_H

#include "compiler/optimizer/guide.h"

/* What a jump back to a loop's head costs, in mispredictions. */
#define JUMP_COST 0.01

struct offer {
    struct copy_graph graph;
    const char *purpose;
    double gain; /* In static mispredictions. */
    uint64_t growth;
    double saved_jumps; /* By unrolling. Their worth, JUMP_COST each, is part of the gain. */
};

/* Must stay in place. The first offer copies nothing. */
struct offers {
    struct cfg cfg;
    ARRAY(struct offer) list;
    const char *obstacle; /* Why its blocks cannot be copied, or NULL. */
    double cycles;        /* Of its work in training, roughly. */
    bool has_weak_offer;  /* One was dropped because it saves too little of those. */
    uint64_t misses;      /* Without copies. */
};

/* Looks only for offers that may save `price` mispredictions for each instruction. */
void find_offers(struct offers *offers, const struct guide *guide,
                 const struct guided_function *guided, double price);
void offers_free(struct offers *offers);

/* The offer with the most gain left once its growth is paid for. At no price, the boldest. */
const struct offer *best_offer(const struct offers *offers, double price);

#endif
