#include "predict/core_tables.h"

#include "base/vectors.h"
#include "trace/catalog.h"

enum {
    TABLES = MOST_TAGGED_TABLES,
    TAG_BITS = 11,
    PATH_RING = 256, /* Indexed by a byte. */
    LONGEST_CALL = 15,
    BYPASS_STREAK = 128,
};

#define PATH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* A direction entry is 16 bits, so that all four tables fit a first-level cache. */
enum {
    COUNTER_MASK = 7,
    WEAKLY_NOT_TAKEN = 3,
    WEAKLY_TAKEN = 4,
    USEFUL_ONE = 1 << 3,
    USEFUL_MASK = 3 << 3,
    TAG_SHIFT = 16 - TAG_BITS,
};

struct target_entry {
    uint32_t target;
    uint16_t tag;
    uint8_t confidence;
    bool useful;
};

enum role { ROLE_UNMET, ROLE_CONDITIONAL, ROLE_JUMP, ROLE_CALL, ROLE_RETURN, ROLE_MARK };

/* Outcomes seen. For an indirect branch, the first is set by one target and both by a second. */
enum { SEEN_NOT_TAKEN = 1, SEEN_TAKEN = 2, SEEN_BOTH = 3 };

struct site_state {
    uint64_t hash;
    uint32_t last; /* Its target; if conditional, its outcome plus twice that outcome's streak. */
    uint8_t role, seen, counter;
    bool indirect : 1, is_branch : 1; /* A conditional move is predicted, but is in no path. */
};

/* A polynomial hash of the whole path, at each of the last taken branches. That of the last N is
 * a difference of two of these, so no history needs shifting or folding. */
struct path {
    uint64_t now;
    uint8_t position;
};

struct core_tables {
    struct predictor_geometry geometry;
    unsigned table_mask; /* Bit 0 stands for a site's own entry, and bit N + 1 for table N. */
    struct site_state *sites;
    size_t site_room;
    /* The jumps after a branch that is not taken would show in the path. If the trace has none,
     * the branch must stand in for them. */
    bool lacks_jumps;

    struct path path;
    uint64_t ring[PATH_RING];
    uint64_t powers[TABLES]; /* The multiplier to each path length. */
    uint16_t *directions[TABLES];
    struct target_entry *targets[TABLES];
    int top_call;
    uint32_t calls[]; /* A ring of site ids, plus 1. */
};

static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

ALWAYS_INLINE uint64_t context_hash(const struct core_tables *core, struct path path,
                                    const struct site_state *site, int table)
{
    uint64_t before = core->ring[(uint8_t)(path.position - core->geometry.path_lengths[table])];
    return path.now - before * core->powers[table] + (site->hash << 7);
}

static inline uint16_t tag_of(uint64_t hash)
{
    return (uint16_t)(hash >> 32) & (uint16_t)(0xffff << TAG_SHIFT);
}

static inline int highest_bit(unsigned bits)
{
    return 31 - __builtin_clz(bits);
}

static inline unsigned count_towards(unsigned counter, bool taken)
{
    return counter + (taken & (counter < COUNTER_MASK)) - (!taken & (counter > 0));
}

static void allocate_direction(uint16_t *const *entries, const uint64_t *hashes, int first, int end,
                               bool taken)
{
    for (int table = first; table < end; table++) {
        if (!(*entries[table] & USEFUL_MASK)) {
            *entries[table] = tag_of(hashes[table]) | (taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN);
            return;
        }
    }
    for (int table = first; table < end; table++)
        *entries[table] -= USEFUL_ONE;
}

ALWAYS_INLINE bool misses_direction(struct core_tables *core, struct path path,
                                    struct site_state *site, bool taken)
{
    uint16_t *entries[TABLES];
    uint64_t hashes[TABLES];
    /* Bit 0 stands for the site's own counter, and bit N + 1 for table N. */
    unsigned matches = 1, votes = site->counter >= WEAKLY_TAKEN;
#pragma GCC unroll 4
    for (int table = 0; table < TABLES; table++) {
        hashes[table] = context_hash(core, path, site, table);
        entries[table] =
            &core->directions[table][hashes[table] >> (64 - core->geometry.direction_bits)];
        matches |= (unsigned)((*entries[table] ^ tag_of(hashes[table])) < 1 << TAG_SHIFT)
                   << (table + 1);
        votes |= (unsigned)(*entries[table] >> 2 & 1) << (table + 1);
    }
    matches &= core->table_mask;
    int provider = highest_bit(matches);
    bool wrong = (votes >> provider & 1) != taken, missed = wrong;
    site->counter = (uint8_t)count_towards(site->counter, taken);
    if (provider > 0) {
        unsigned entry = *entries[provider - 1], counter = entry & COUNTER_MASK;
        bool rival_wrong = (votes >> highest_bit(matches ^ 1u << provider) & 1) != taken;
        unsigned useful = entry & USEFUL_MASK;
        /* A new entry has seen one outcome, which on a noisy branch means little. */
        bool unproven = !useful & (counter - WEAKLY_NOT_TAKEN <= 1);
        missed = unproven ? rival_wrong : wrong;
        useful += USEFUL_ONE * (rival_wrong & !wrong & (useful < USEFUL_MASK));
        useful -= USEFUL_ONE * (wrong & !rival_wrong & (useful > 0));
        *entries[provider - 1] =
            (uint16_t)((entry >> TAG_SHIFT << TAG_SHIFT) | useful | count_towards(counter, taken));
    }
    if (wrong & missed)
        allocate_direction(entries, hashes, provider, core->geometry.tables, taken);
    return missed;
}

/* A branch that keeps one way for longer than the longest path goes back to bypassing the tables.
 */
static inline void follow_streak(struct site_state *site, bool taken)
{
    uint32_t continues = (site->last & 1) == taken;
    site->last = ((site->last + 2) & -continues & ~1u) | taken;
    if (site->last >= 2 * BYPASS_STREAK)
        site->seen = (uint8_t)(1 << taken);
}

/* An unknown branch is predicted not taken. */
static bool misses_new_direction(struct site_state *site, bool taken)
{
    bool missed = site->seen || taken;
    if (!site->seen)
        site->counter = taken ? COUNTER_MASK : 0;
    site->seen |= 1 << taken;
    site->last = taken;
    return missed;
}

static void allocate_target(struct target_entry *const *entries, const uint64_t *hashes, int first,
                            int end, uint32_t target)
{
    for (int table = first; table < end; table++) {
        if (!entries[table]->useful) {
            *entries[table] = (struct target_entry){target, tag_of(hashes[table]) | 1, 0, false};
            return;
        }
    }
    for (int table = first; table < end; table++)
        entries[table]->useful = false;
}

ALWAYS_INLINE bool misses_target(struct core_tables *core, struct path path,
                                 struct site_state *site, uint32_t target)
{
    uint32_t last = site->last;
    site->last = target;
    if (site->seen != SEEN_BOTH) {
        if (site->seen && last == target)
            return false;
        site->seen = site->seen ? SEEN_BOTH : SEEN_NOT_TAKEN;
        return true;
    }
    struct target_entry *entries[TABLES];
    uint64_t hashes[TABLES];
    unsigned matches = 1;
#pragma GCC unroll 4
    for (int table = 0; table < TABLES; table++) {
        hashes[table] = context_hash(core, path, site, table);
        entries[table] = &core->targets[table][hashes[table] >> (64 - core->geometry.target_bits)];
        matches |= (unsigned)(entries[table]->tag == (tag_of(hashes[table]) | 1)) << (table + 1);
    }
    matches &= core->table_mask;
    int provider = highest_bit(matches);
    struct target_entry *entry = provider > 0 ? entries[provider - 1] : NULL;
    bool missed = (entry ? entry->target : last) != target;
    if (entry && !missed) {
        entry->confidence += entry->confidence < 3;
        entry->useful |= last != target;
    } else if (entry && entry->confidence > 0) {
        entry->confidence--;
    } else if (entry) {
        *entry = (struct target_entry){target, entry->tag, 0, false};
    }
    if (missed)
        allocate_target(entries, hashes, provider, core->geometry.tables, target);
    return missed;
}

ALWAYS_INLINE void push_call(struct core_tables *core, uint32_t site)
{
    core->top_call = core->top_call + 1 == core->geometry.return_stack ? 0 : core->top_call + 1;
    core->calls[core->top_call] = site + 1;
}

/* The stack is a ring, so deep recursion through one call site still predicts well. */
ALWAYS_INLINE bool misses_return(struct core_tables *core, const struct bough_site *sites,
                                 uint64_t target)
{
    uint32_t entry = core->calls[core->top_call];
    core->top_call = (core->top_call ? core->top_call : core->geometry.return_stack) - 1;
    if (!target || !entry)
        return target != 0;
    const struct bough_site *call = &sites[entry - 1];
    return call->length ? target != call->pc + call->length : target - call->pc > LONGEST_CALL;
}

static void meet(struct site_state *state, const struct bough_site *site)
{
    state->hash = scramble(site->pc + 1);
    state->indirect = site->flags & BOUGH_INDIRECT;
    state->is_branch = !site_is_select(site);
    state->role = site_is_mark(site)           ? ROLE_MARK
                  : site_is_conditional(site)  ? ROLE_CONDITIONAL
                  : site->kind == BOUGH_CALL   ? ROLE_CALL
                  : site->kind == BOUGH_RETURN ? ROLE_RETURN
                                               : ROLE_JUMP;
}

ALWAYS_INLINE size_t run_events(struct core_tables *core, const struct bough_batch *batch,
                                uint32_t *misses, bool lacks_jumps)
{
    struct path path = core->path;
    struct site_state *sites = core->sites;
    const uint32_t *events = batch->events;
    uint32_t *next_miss = misses;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct site_state *site = &sites[bough_event_site(events[i])];
        bool taken = bough_event_taken(events[i]), miss = false;
        if (__builtin_expect(site->role == ROLE_UNMET, 0))
            meet(site, &batch->sites[bough_event_site(events[i])]);
        uint64_t footprint = site->hash;
        if (site->role == ROLE_CONDITIONAL) {
            if (site->seen == SEEN_BOTH) {
                miss = misses_direction(core, path, site, taken);
                follow_streak(site, taken);
            } else if (site->seen != 1 << taken) {
                miss = misses_new_direction(site, taken);
            }
        } else {
            uint64_t target = site->indirect && batch->targets ? batch->targets[i] : 0;
            if (site->role == ROLE_RETURN)
                miss = misses_return(core, batch->sites, target);
            else if (target && site->role != ROLE_MARK)
                miss = misses_target(core, path, site, (uint32_t)(target ^ target >> 29));
            if (site->role == ROLE_CALL)
                push_call(core, bough_event_site(events[i]));
            footprint ^= target * PATH_MULTIPLIER;
        }
        *next_miss = (uint32_t)i;
        next_miss += miss;

        /* The same as `if (extends)`, without a branch as hard to predict as the trace's. */
        bool extends = (taken | lacks_jumps) & site->is_branch;
        uint64_t extended = path.now * PATH_MULTIPLIER + (footprint << taken);
        path.now ^= (path.now ^ extended) & -(uint64_t)extends;
        path.position += extends;
        core->ring[path.position] = path.now;
    }
    core->path = path;
    return (size_t)(next_miss - misses);
}

VECTORISED(size_t, run_best,
           (struct core_tables * core, const struct bough_batch *batch, uint32_t *misses),
           (core, batch, misses),
           core->lacks_jumps ? run_events(core, batch, misses, true)
                             : run_events(core, batch, misses, false))

size_t core_tables_run(struct core_tables *core, const struct bough_batch *batch, uint32_t *misses)
{
    /* Fresh pages cost nothing until they are touched, and most threads touch few. */
    if (batch->site_count > core->site_room) {
        size_t room = MAX(batch->site_count, 2 * core->site_room);
        struct site_state *sites = allocate(room, sizeof *sites);
        if (core->sites)
            memcpy(sites, core->sites, core->site_room * sizeof *sites);
        free(core->sites);
        core->sites = sites;
        core->site_room = room;
    }
    return run_best(core, batch, misses);
}

void core_tables_begin(struct core_tables *core, const struct stream_start *start)
{
    core->lacks_jumps = !(start->facts & BOUGH_UNCONDITIONALS);
    for (size_t i = 0; i < start->call_depth; i++)
        push_call(core, start->call_stack[i]);
}

uint64_t core_tables_bits(const struct predictor_geometry *geometry, enum scope scope)
{
    enum { DIRECTION_ENTRY = 16, TARGET_ENTRY = 32 + TAG_BITS + 3, RETURN_ENTRY = 64 };
    uint64_t tables = (uint64_t)geometry->tables;
    return scope == SCORES_DIRECTIONS ? tables * DIRECTION_ENTRY << geometry->direction_bits
           : scope == SCORES_INDIRECT ? tables * TARGET_ENTRY << geometry->target_bits
                                      : (uint64_t)geometry->return_stack * RETURN_ENTRY;
}

struct core_tables *core_tables_create(const struct predictor_geometry *geometry)
{
    struct core_tables *core =
        allocate(1, sizeof *core + (size_t)geometry->return_stack * sizeof *core->calls);
    core->geometry = *geometry;
    core->table_mask = (2u << geometry->tables) - 1;
    for (int table = 0; table < TABLES; table++) {
        core->directions[table] = allocate((size_t)1 << geometry->direction_bits, sizeof(uint16_t));
        core->targets[table] =
            allocate((size_t)1 << geometry->target_bits, sizeof(struct target_entry));
        core->powers[table] = 1;
        for (int i = 0; i < geometry->path_lengths[table]; i++)
            core->powers[table] *= PATH_MULTIPLIER;
    }
    return core;
}

void core_tables_free(struct core_tables *core)
{
    for (int table = 0; table < TABLES; table++) {
        free(core->directions[table]);
        free(core->targets[table]);
    }
    free(core->sites);
    free(core);
}
