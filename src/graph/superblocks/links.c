/* Phase-aware linking, after Figure 2c of Rajagopalan and Malloy: each hot path of a loop gets a
 * chain, and side exits lead from one into another. The chain that runs remembers the phase. */
#include "graph/superblocks/chains.h"

enum { UNLINKED = MOST_LINKED, ENTERING };

struct candidates {
    uint32_t pieces[MOST_LINKED], count;
    uint64_t iterations;
};

static struct candidates *find_candidates(const struct cfg *cfg, const struct pieces *pieces)
{
    struct candidates *by_head = allocate(cfg->blocks.count, sizeof *by_head);
    for (uint32_t id = 0; id < pieces->counts.count; id++)
        by_head[trail_block(cfg, piece_trail(pieces, id), 0)].iterations +=
            pieces->counts.items[id];
    for (size_t i = 0; i < pieces->counts.count; i++) {
        uint32_t id = pieces->ranking[i];
        struct trail piece = piece_trail(pieces, id);
        uint32_t head = trail_block(cfg, piece, 0);
        struct candidates *loop = &by_head[head];
        uint64_t least = MAX(loop->iterations / LINKED_SHARE_DIVISOR, LEAST_CHAIN_RUNS);
        if (cfg->edges.items[piece.edges[piece.length - 1]].to == head &&
            pieces->counts.items[id] >= least && loop->count < MOST_LINKED)
            loop->pieces[loop->count++] = id;
    }
    return by_head;
}

static void add_group(struct plan *plan, const struct pieces *pieces, uint32_t head,
                      const struct candidates *candidates)
{
    uint32_t single = plan->chain_at[head];
    struct linked_loop *group = array_push(&plan->groups);
    for (uint32_t i = 0; i < candidates->count; i++) {
        struct trail piece = piece_trail(pieces, candidates->pieces[i]);
        bool exists = single != NO_CHAIN && trails_equal(chain_trail(plan, single), piece);
        uint32_t chain = exists ? single : add_chain(plan, piece);
        plan->chains.items[chain].is_copy = !exists;
        plan->chains.items[chain].group = (uint32_t)plan->groups.count - 1;
        group->chains[group->count++] = chain;
    }
    plan->chain_at[head] = group->chains[0];
}

static uint32_t group_at(const struct plan *plan, uint32_t block)
{
    uint32_t chain = plan->chain_at[block];
    return chain == NO_CHAIN ? NO_CHAIN : plan->chains.items[chain].group;
}

/* The member of a group through all of whose blocks a piece runs; the longest, if several. */
static uint32_t member_for(const struct plan *plan, uint32_t group, struct trail piece)
{
    const struct linked_loop *loop = &plan->groups.items[group];
    uint32_t found = UNLINKED, longest = 0;
    for (uint32_t i = 0; i < loop->count; i++) {
        struct trail chain = chain_trail(plan, loop->chains[i]);
        if (chain.length > longest && chain.length <= piece.length &&
            memcmp(chain.edges, piece.edges, (chain.length - 1) * sizeof *chain.edges) == 0) {
            found = i;
            longest = chain.length;
        }
    }
    return found;
}

static uint32_t member_ending(const struct plan *plan, uint32_t group, struct trail path)
{
    const struct linked_loop *loop = &plan->groups.items[group];
    for (uint32_t i = 0; i < loop->count; i++) {
        struct trail chain = chain_trail(plan, loop->chains[i]);
        if (chain.length <= path.length &&
            trails_equal(chain,
                         (struct trail){path.edges + path.length - chain.length, chain.length}))
            return i;
    }
    return UNLINKED;
}

/* How often each member ran after each, after other code of the loop, and first. */
struct votes {
    uint64_t after[ENTERING + 1][MOST_LINKED + 1];
};

static void count_votes(const struct plan *plan, const struct path_profile *profile,
                        const struct succession *succession, struct votes *votes)
{
    struct trail path = path_trail(profile, succession->after), piece;
    for (uint32_t first = 0; first < path.length; first += piece.length) {
        piece = piece_at(plan->cfg, path, first);
        uint32_t group = group_at(plan, trail_block(plan->cfg, piece, 0));
        if (group == NO_CHAIN)
            continue;
        uint32_t before = first > 0 || succession->before == NO_PATH
                              ? ENTERING
                              : member_ending(plan, group, path_trail(profile, succession->before));
        votes[group].after[before][member_for(plan, group, piece)] += succession->count;
    }
}

static uint32_t elect(const struct linked_loop *loop, const uint64_t *votes)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < loop->count; i++)
        if (votes[i] > votes[best])
            best = i;
    return loop->chains[best];
}

void link_loops(struct plan *plan, const struct path_profile *profile, const struct pieces *pieces,
                const bool *barred)
{
    struct candidates *by_head = find_candidates(plan->cfg, pieces);
    for (uint32_t head = 0; head < plan->cfg->blocks.count; head++)
        if (by_head[head].count > 1 && !(barred && barred[head]))
            add_group(plan, pieces, head, &by_head[head]);
    free(by_head);

    struct votes *votes = allocate(plan->groups.count, sizeof *votes);
    for (size_t i = 0; plan->groups.count > 0 && i < profile->successions.count; i++)
        count_votes(plan, profile, &profile->successions.items[i], votes);
    for (size_t i = 0; i < plan->groups.count; i++) {
        struct linked_loop *loop = &plan->groups.items[i];
        loop->on_entry = elect(loop, votes[i].after[ENTERING]);
        loop->on_reentry = elect(loop, votes[i].after[UNLINKED]);
        for (size_t k = 0; k < MOST_LINKED; k++)
            memcpy(loop->followers[k], votes[i].after[k], sizeof loop->followers[k]);
    }
    free(votes);
}

uint32_t plan_link(const struct plan *plan, uint32_t chain, uint32_t position, uint32_t edge)
{
    if (plan->chains.items[chain].group == NO_CHAIN)
        return NO_CHAIN;
    const struct linked_loop *loop = &plan->groups.items[plan->chains.items[chain].group];
    uint32_t from = 0, best = UNLINKED;
    while (loop->chains[from] != chain)
        from++;
    for (uint32_t i = 0; i < loop->count; i++) {
        struct trail other = chain_trail(plan, loop->chains[i]);
        if (other.length > position && other.edges[position] == edge &&
            memcmp(other.edges, chain_trail(plan, chain).edges, position * sizeof edge) == 0 &&
            (best == UNLINKED || loop->followers[from][i] > loop->followers[from][best]))
            best = i;
    }
    return best == UNLINKED ? NO_CHAIN : loop->chains[best];
}
