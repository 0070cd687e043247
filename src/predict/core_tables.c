/* Events are taken a stretch at a time, in loops that each do one thing. One loop for all would
 * branch on every event's kind, which is as hard to predict as the trace. */
#include "predict/core_tables.h"

#include "base/vectors.h"
#include "trace/catalog.h"

enum {
    TABLES = MOST_TAGGED_TABLES,
    TAG_BITS = 11,
    LONGEST_PATH = 256,
    STRETCH = 512,
    PATH_ROOM = LONGEST_PATH + 4 * STRETCH,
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
    STATE_MASK = COUNTER_MASK | USEFUL_MASK,
    /* Beside the next state, in a transition. */
    MISSES = 1 << TAG_SHIFT,
    ALLOCATES = 2 << TAG_SHIFT,
};

struct target_entry {
    uint32_t target;
    uint16_t tag;
    uint8_t confidence;
    bool useful;
};

enum role { ROLE_UNMET, ROLE_CONDITIONAL, ROLE_JUMP, ROLE_CALL, ROLE_RETURN, ROLE_MARK };

/* What an event calls for. A conditional move is predicted, but extends no path. */
enum duty { EXTENDS_PATH = 1, NEEDS_DIRECTION = 2, NEEDS_TARGET = 4, HAS_TARGET = 8 };

/* Outcomes seen. For an indirect branch, the first is set by one target and both by a second. */
enum { SEEN_NOT_TAKEN = 1, SEEN_TAKEN = 2, SEEN_BOTH = 3 };

struct site_state {
    uint64_t hash;
    uint32_t last; /* Its target; if conditional, its outcome plus twice that outcome's streak. */
    uint8_t duties[2]; /* By outcome. */
    uint8_t counter, role : 3, seen : 2;
};

struct core_tables {
    struct predictor_geometry geometry;
    unsigned table_mask; /* Bit 0 stands for a site's own entry, and bit N + 1 for table N. */
    struct site_state *sites;
    size_t site_room;
    /* The jumps after a branch that is not taken would show in the path. If the trace has none,
     * the branch must stand in for them. */
    bool lacks_jumps;

    /* A polynomial hash of the whole path, at each of the last taken branches. That of the last N
     * is a difference of two of these, so no history needs shifting or folding. */
    uint64_t path[PATH_ROOM + 2], *path_end;
    /* By an entry's state, its rival's vote and the outcome. */
    uint8_t transitions[STATE_MASK + 1][2][2];
    uint64_t powers[TABLES]; /* The multiplier to each path length. */
    uint16_t *directions[TABLES];
    struct target_entry *targets[TABLES];
    uint32_t noise;
    int top_call;
    uint32_t calls[]; /* A ring of site ids, plus 1. */
};

static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Its lists hold events' places in it. */
struct stretch {
    const uint32_t *events;
    const uint64_t *targets;
    size_t count, direction_count, target_count;
    const uint64_t *path;         /* As it was before them. */
    uint16_t path_steps[STRETCH]; /* Those taken before each event. */
    uint16_t need_direction[STRETCH], need_target[STRETCH];
    uint64_t missed[STRETCH / 64]; /* By bit. */
};

ALWAYS_INLINE uint64_t context_hash(const struct core_tables *core, const uint64_t *path,
                                    const struct site_state *site, int table)
{
    return path[0] + (site->hash << 7) -
           path[-core->geometry.path_lengths[table]] * core->powers[table];
}

static inline uint16_t tag_of(uint64_t hash)
{
    return (uint16_t)(hash >> 32) & (uint16_t)(0xffff << TAG_SHIFT);
}

static inline int highest_bit(unsigned bits)
{
    return 31 ^ __builtin_clz(bits);
}

static inline unsigned count_towards(unsigned counter, bool taken)
{
    return counter + (taken & (counter < COUNTER_MASK)) - (!taken & (counter > 0));
}

static uint8_t transition(unsigned state, bool rival_vote, bool taken)
{
    unsigned counter = state & COUNTER_MASK, useful = state & USEFUL_MASK;
    bool wrong = (counter >= WEAKLY_TAKEN) != taken, rival_wrong = rival_vote != taken;
    /* A new entry has seen one outcome, which on a noisy branch means little. */
    bool unproven = !useful && counter - WEAKLY_NOT_TAKEN <= 1;
    bool missed = unproven ? rival_wrong : wrong;
    useful += USEFUL_ONE * (rival_wrong && !wrong && useful < USEFUL_MASK);
    useful -= USEFUL_ONE * (wrong && !rival_wrong && useful > 0);
    return (uint8_t)(useful | count_towards(counter, taken) | (missed ? MISSES : 0) |
                     (wrong && missed ? ALLOCATES : 0));
}

/* A new entry goes to a longer table than the provider's: now and then, not the next one. Two paths
 * that share an entry there would otherwise evict each other for ever. */
static int first_to_allocate(struct core_tables *core, int provider)
{
    core->noise = core->noise * 1664525 + 1013904223;
    return provider + (core->noise >> 30 == 0 && provider + 1 < core->geometry.tables);
}

/* Each entry that is passed over ages, so those of an earlier phase do not hold their places. */
static void allocate_direction(uint16_t *const *entries, const uint16_t *tags, int first, int end,
                               bool taken)
{
    for (int table = first; table < end; table++) {
        if (!(*entries[table] & USEFUL_MASK)) {
            *entries[table] = tags[table] | (taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN);
            return;
        }
        *entries[table] -= USEFUL_ONE;
    }
}

ALWAYS_INLINE bool misses_direction(struct core_tables *core, const uint64_t *path,
                                    struct site_state *site, bool taken)
{
    /* The site's own counter comes first, as an entry that always matches and is never new. */
    uint16_t own = site->counter | USEFUL_MASK, *entries[TABLES + 1] = {&own}, tags[TABLES];
    unsigned matches = 0;
#pragma GCC unroll 4
    for (int table = TABLES - 1; table >= 0; table--) {
        uint64_t hash = context_hash(core, path, site, table);
        entries[table + 1] = &core->directions[table][hash >> (64 - core->geometry.direction_bits)];
        tags[table] = tag_of(hash);
        matches += matches + ((unsigned)(*entries[table + 1] ^ tags[table]) < 1 << TAG_SHIFT);
    }
    matches = (2 * matches + 1) & core->table_mask;
    int provider = highest_bit(matches), rival = highest_bit((matches ^ 1u << provider) | 1);
    unsigned entry = *entries[provider];
    unsigned next = core->transitions[entry & STATE_MASK][*entries[rival] >> 2 & 1][taken];
    site->counter = core->transitions[site->counter][0][taken] & COUNTER_MASK;
    *entries[provider] = (uint16_t)((entry & ~STATE_MASK) | (next & STATE_MASK));
    if (next & ALLOCATES)
        allocate_direction(entries + 1, tags, first_to_allocate(core, provider),
                           core->geometry.tables, taken);
    return next & MISSES;
}

static void bypass_tables(struct site_state *site, bool taken)
{
    site->seen = (uint8_t)(1 << taken);
    site->duties[taken] &= ~NEEDS_DIRECTION;
}

/* A branch that keeps one way for longer than the longest path goes back to bypassing the tables.
 */
static inline void follow_streak(struct site_state *site, bool taken)
{
    uint32_t continues = (site->last & 1) == taken;
    site->last = ((site->last + 2) & -continues & ~1u) | taken;
    if (site->last >= 2 * BYPASS_STREAK)
        bypass_tables(site, taken);
}

/* An unknown branch is predicted not taken. */
static bool misses_new_direction(struct site_state *site, bool taken)
{
    site->last = taken;
    if (!site->seen) {
        site->counter = taken ? COUNTER_MASK : 0;
        bypass_tables(site, taken);
        return taken;
    }
    site->seen = SEEN_BOTH;
    site->duties[!taken] |= NEEDS_DIRECTION;
    return true;
}

static void allocate_target(struct target_entry *const *entries, const uint64_t *hashes, int first,
                            int end, uint32_t target)
{
    for (int table = first; table < end; table++) {
        if (!entries[table]->useful) {
            *entries[table] = (struct target_entry){target, tag_of(hashes[table]) | 1, 0, false};
            return;
        }
        entries[table]->useful = false;
    }
}

ALWAYS_INLINE bool misses_target(struct core_tables *core, const uint64_t *path,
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
        allocate_target(entries, hashes, first_to_allocate(core, provider), core->geometry.tables,
                        target);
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

static void meet(struct site_state *state, const struct bough_site *site, bool lacks_jumps)
{
    state->hash = scramble(site->pc + 1);
    state->role = site_is_mark(site)           ? ROLE_MARK
                  : site_is_conditional(site)  ? ROLE_CONDITIONAL
                  : site->kind == BOUGH_CALL   ? ROLE_CALL
                  : site->kind == BOUGH_RETURN ? ROLE_RETURN
                                               : ROLE_JUMP;
    unsigned duties = state->role == ROLE_CONDITIONAL ? NEEDS_DIRECTION
                      : site->flags & BOUGH_INDIRECT  ? NEEDS_TARGET | HAS_TARGET
                      : state->role == ROLE_CALL || state->role == ROLE_RETURN ? NEEDS_TARGET
                                                                               : 0;
    for (int taken = 0; taken < 2; taken++)
        state->duties[taken] =
            (uint8_t)(duties |
                      ((taken || lacks_jumps) && !site_is_select(site) ? EXTENDS_PATH : 0));
}

/* Lists the events that need predicting, and what each step adds to the path. Returns the steps. */
ALWAYS_INLINE size_t sort_events(struct core_tables *core, struct stretch *stretch,
                                 const struct bough_site *sites)
{
    struct site_state *states = core->sites;
    const uint32_t *events = stretch->events;
    uint64_t *footprints = core->path_end + 1;
    size_t steps = 0, directions = 0, targets = 0;
    for (size_t i = 0, count = stretch->count; i < count; i++) {
        struct site_state *site = &states[bough_event_site(events[i])];
        if (__builtin_expect(!site->hash, 0))
            meet(site, &sites[bough_event_site(events[i])], core->lacks_jumps);
        size_t duties = site->duties[bough_event_taken(events[i])];
        footprints[steps] = site->hash << bough_event_taken(events[i]);
        stretch->path_steps[i] = (uint16_t)steps;
        stretch->need_direction[directions] = stretch->need_target[targets] = (uint16_t)i;
        steps += duties & EXTENDS_PATH;
        directions += (duties & NEEDS_DIRECTION) != 0;
        targets += (duties & NEEDS_TARGET) != 0;
    }
    stretch->direction_count = directions;
    stretch->target_count = targets;
    return steps;
}

ALWAYS_INLINE void note_miss(struct stretch *stretch, size_t place, bool missed)
{
    stretch->missed[place / 64] |= (uint64_t)missed << place % 64;
}

/* Also puts targets into their steps of the path, and leaves only those listed that need the
 * target tables. */
ALWAYS_INLINE void predict_returns(struct core_tables *core, struct stretch *stretch,
                                   const struct bough_site *sites)
{
    size_t kept = 0;
    for (size_t k = 0; k < stretch->target_count; k++) {
        size_t i = stretch->need_target[k];
        uint32_t id = bough_event_site(stretch->events[i]);
        bool taken = bough_event_taken(stretch->events[i]);
        const struct site_state *site = &core->sites[id];
        uint64_t target =
            site->duties[taken] & HAS_TARGET && stretch->targets ? stretch->targets[i] : 0;
        if (site->duties[taken] & EXTENDS_PATH)
            core->path_end[1 + stretch->path_steps[i]] = (site->hash ^ target * PATH_MULTIPLIER)
                                                         << taken;
        if (site->role == ROLE_RETURN) {
            note_miss(stretch, i, misses_return(core, sites, target));
            continue;
        }
        if (site->role == ROLE_CALL)
            push_call(core, id);
        stretch->need_target[kept] = (uint16_t)i;
        kept += (target != 0) & (site->role != ROLE_MARK);
    }
    stretch->target_count = kept;
}

/* Turns footprints into hashes, two at a time, which halves the chain of multiplications. */
ALWAYS_INLINE void extend_path(struct core_tables *core, size_t steps)
{
    uint64_t *path = core->path_end, now = path[0];
    for (size_t i = 1; i <= steps; i += 2) {
        uint64_t both = path[i] * PATH_MULTIPLIER + path[i + 1];
        path[i] += now * PATH_MULTIPLIER;
        path[i + 1] = now = now * (PATH_MULTIPLIER * PATH_MULTIPLIER) + both;
    }
    core->path_end += steps;
}

ALWAYS_INLINE void predict_targets(struct core_tables *core, struct stretch *stretch)
{
    for (size_t k = 0; k < stretch->target_count; k++) {
        size_t i = stretch->need_target[k];
        uint64_t target = stretch->targets[i];
        note_miss(stretch, i,
                  misses_target(core, stretch->path + stretch->path_steps[i],
                                &core->sites[bough_event_site(stretch->events[i])],
                                (uint32_t)(target ^ target >> 29)));
    }
}

/* A branch that has stopped bypassing the tables needs them for the rest of the stretch too. */
static void list_directions_again(const struct core_tables *core, struct stretch *stretch,
                                  size_t done)
{
    const uint32_t *events = stretch->events;
    size_t first = stretch->need_direction[done - 1], same = 0, listed = done;
    for (size_t i = first + 1; i < stretch->count; i++)
        same += events[i] == (events[first] ^ 1);
    if (same == 0)
        return;
    for (size_t i = first + 1; i < stretch->count; i++) {
        stretch->need_direction[listed] = (uint16_t)i;
        listed += (core->sites[bough_event_site(events[i])].duties[bough_event_taken(events[i])] &
                   NEEDS_DIRECTION) != 0;
    }
    stretch->direction_count = listed;
}

ALWAYS_INLINE void predict_directions(struct core_tables *core, struct stretch *stretch)
{
    for (size_t k = 0; k < stretch->direction_count; k++) {
        size_t i = stretch->need_direction[k];
        struct site_state *site = &core->sites[bough_event_site(stretch->events[i])];
        bool taken = bough_event_taken(stretch->events[i]);
        if (__builtin_expect(site->seen == SEEN_BOTH, 1)) {
            note_miss(stretch, i,
                      misses_direction(core, stretch->path + stretch->path_steps[i], site, taken));
            follow_streak(site, taken);
        } else if (site->seen != 1 << taken) {
            note_miss(stretch, i, misses_new_direction(site, taken));
            if (site->seen == SEEN_BOTH)
                list_directions_again(core, stretch, k + 1);
        }
    }
}

ALWAYS_INLINE size_t run_events(struct core_tables *core, const struct bough_batch *batch,
                                uint32_t *misses)
{
    size_t count = 0;
    struct stretch stretch;
    for (size_t first = 0; first < batch->count; first += STRETCH) {
        if (core->path_end + STRETCH >= core->path + PATH_ROOM) {
            memcpy(core->path, core->path_end - LONGEST_PATH,
                   (LONGEST_PATH + 1) * sizeof *core->path);
            core->path_end = core->path + LONGEST_PATH;
        }
        stretch.events = batch->events + first;
        stretch.targets = batch->targets ? batch->targets + first : NULL;
        stretch.count = MIN(batch->count - first, STRETCH);
        stretch.path = core->path_end;
        memset(stretch.missed, 0, sizeof stretch.missed);
        size_t steps = sort_events(core, &stretch, batch->sites);
        predict_returns(core, &stretch, batch->sites);
        extend_path(core, steps);
        predict_targets(core, &stretch);
        predict_directions(core, &stretch);
        for (size_t word = 0; word < COUNT_OF(stretch.missed); word++)
            for (uint64_t bits = stretch.missed[word]; bits; bits &= bits - 1)
                misses[count++] = (uint32_t)(first + 64 * word) + (uint32_t)__builtin_ctzll(bits);
    }
    return count;
}

VECTORISED(size_t, predict_events,
           (struct core_tables * core, const struct bough_batch *batch, uint32_t *misses),
           (core, batch, misses), run_events(core, batch, misses))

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
    return predict_events(core, batch, misses);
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
    core->path_end = core->path + LONGEST_PATH;
    for (unsigned state = 0; state <= STATE_MASK; state++)
        for (unsigned ways = 0; ways < 4; ways++)
            core->transitions[state][ways / 2][ways % 2] = transition(state, ways / 2, ways % 2);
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
