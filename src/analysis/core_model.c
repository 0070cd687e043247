/* The default model: a TAGE with four tagged tables that, as in Intel's cores, are indexed by the
 * path of taken branches; the same again for indirect targets; and a stack for returns. A branch
 * that keeps going one way, or has had only one target, bypasses the tables.
 *
 * Left out: the capacity of target buffers, the wrong path, and any delay before an update. */
#include "analysis/miss_model.h"

#include "base/memory.h"
#include "trace/catalog.h"

#include <string.h>

enum {
    TABLES = 4,
    DIRECTION_BITS = 12,
    TARGET_BITS = 10,
    TAG_BITS = 11,
    PATH_RING = 256, /* Indexed by a byte. */
    RETURN_STACK = 32,
    LONGEST_CALL = 15,
    BYPASS_STREAK = 128,
};

/* In taken branches. */
static const uint8_t path_lengths[TABLES] = {5, 14, 38, 100};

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

enum role { ROLE_CONDITIONAL, ROLE_JUMP, ROLE_CALL, ROLE_RETURN, ROLE_MARK };

/* Outcomes seen. For an indirect branch, the first is set by one target and both by a second. */
enum { SEEN_NOT_TAKEN = 1, SEEN_TAKEN = 2, SEEN_BOTH = 3 };

struct site_state {
    uint64_t hash;
    uint32_t last; /* Its target; if conditional, its outcome plus twice that outcome's streak. */
    uint8_t role, seen, counter;
    bool indirect;
};

/* A polynomial hash of the whole path, at each of the last taken branches. That of the last N is
 * a difference of two of these, so no history needs shifting or folding. */
struct path {
    uint64_t now;
    uint8_t position;
};

struct core_model {
    struct miss_model base;
    ARRAY(struct site_state) sites;
    /* The jumps after a branch that is not taken would show in the path. If the trace has none,
     * the branch must stand in for them. */
    bool lacks_jumps;
    struct path path;
    uint64_t ring[PATH_RING];
    uint64_t powers[TABLES]; /* The multiplier to each path length. */
    uint16_t directions[TABLES][1 << DIRECTION_BITS];
    struct target_entry targets[TABLES][1 << TARGET_BITS];
    uint32_t calls[RETURN_STACK]; /* Site ids, plus 1. */
    unsigned call_depth;
    uint64_t instructions; /* In the stream so far. */
};

static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline uint64_t context_hash(const struct core_model *model, struct path path,
                                    const struct site_state *site, int table)
{
    uint64_t before = model->ring[(uint8_t)(path.position - path_lengths[table])];
    return path.now - before * model->powers[table] + (site->hash << 7);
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

static void allocate_direction(uint16_t *const *entries, const uint64_t *hashes, int first,
                               bool taken)
{
    for (int table = first; table < TABLES; table++) {
        if (!(*entries[table] & USEFUL_MASK)) {
            *entries[table] = tag_of(hashes[table]) | (taken ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN);
            return;
        }
    }
    for (int table = first; table < TABLES; table++)
        *entries[table] -= USEFUL_ONE;
}

static inline bool misses_direction(struct core_model *model, struct path path,
                                    struct site_state *site, bool taken)
{
    uint16_t *entries[TABLES];
    uint64_t hashes[TABLES];
    /* Bit 0 stands for the site's own counter, and bit N + 1 for table N. */
    unsigned matches = 1, votes = site->counter >= WEAKLY_TAKEN;
#pragma GCC unroll 4
    for (int table = 0; table < TABLES; table++) {
        hashes[table] = context_hash(model, path, site, table);
        entries[table] = &model->directions[table][hashes[table] >> (64 - DIRECTION_BITS)];
        matches |= (unsigned)((*entries[table] ^ tag_of(hashes[table])) < 1 << TAG_SHIFT)
                   << (table + 1);
        votes |= (unsigned)(*entries[table] >> 2 & 1) << (table + 1);
    }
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
        allocate_direction(entries, hashes, provider, taken);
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
                            uint32_t target)
{
    for (int table = first; table < TABLES; table++) {
        if (!entries[table]->useful) {
            *entries[table] = (struct target_entry){target, tag_of(hashes[table]) | 1, 0, false};
            return;
        }
    }
    for (int table = first; table < TABLES; table++)
        entries[table]->useful = false;
}

static bool misses_target(struct core_model *model, struct path path, struct site_state *site,
                          uint32_t target)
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
        hashes[table] = context_hash(model, path, site, table);
        entries[table] = &model->targets[table][hashes[table] >> (64 - TARGET_BITS)];
        matches |= (unsigned)(entries[table]->tag == (tag_of(hashes[table]) | 1)) << (table + 1);
    }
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
        allocate_target(entries, hashes, provider, target);
    return missed;
}

static void push_call(struct core_model *model, uint32_t site)
{
    model->calls[model->call_depth++ % RETURN_STACK] = site + 1;
}

/* The stack is a ring, so deep recursion through one call site still predicts well. */
static bool misses_return(struct core_model *model, const struct bough_site *sites, uint64_t target)
{
    uint32_t entry = model->calls[--model->call_depth % RETURN_STACK];
    if (!target || !entry)
        return target != 0;
    const struct bough_site *call = &sites[entry - 1];
    return call->length ? target != call->pc + call->length : target - call->pc > LONGEST_CALL;
}

static enum role role_of(const struct bough_site *site)
{
    return site_is_mark(site)           ? ROLE_MARK
           : site_is_conditional(site)  ? ROLE_CONDITIONAL
           : site->kind == BOUGH_CALL   ? ROLE_CALL
           : site->kind == BOUGH_RETURN ? ROLE_RETURN
                                        : ROLE_JUMP;
}

static void forget(struct core_model *model)
{
    for (size_t i = 0; i < model->sites.count; i++)
        model->sites.items[i].seen = 0;
    model->path = (struct path){0};
    memset(model->ring, 0, sizeof model->ring);
    memset(model->directions, 0, sizeof model->directions);
    memset(model->targets, 0, sizeof model->targets);
    memset(model->calls, 0, sizeof model->calls);
}

static void prepare(struct core_model *model, const struct bough_batch *batch)
{
    bool continues = !batch->starts_stream && batch->instructions_before == model->instructions;
    if (batch->starts_chunk)
        model->instructions = batch->instructions_before;
    model->instructions += batch->instructions;
    if (batch->starts_stream)
        forget(model);
    /* A window may begin in the middle of a run. */
    for (size_t i = 0; batch->starts_chunk && !continues && i < batch->call_depth; i++)
        push_call(model, batch->call_stack[i]);
    for (size_t id = model->sites.count; id < batch->site_count; id++) {
        const struct bough_site *site = &batch->sites[id];
        *array_push(&model->sites) = (struct site_state){.hash = scramble(site->pc + 1),
                                                         .role = (uint8_t)role_of(site),
                                                         .indirect = site->flags & BOUGH_INDIRECT};
    }
}

static void run_model(struct miss_model *base, const struct bough_batch *batch, uint8_t *missed)
{
    struct core_model *model = (struct core_model *)base;
    prepare(model, batch);
    struct path path = model->path;
    struct site_state *sites = model->sites.items;
    const uint32_t *events = batch->events;
    bool lacks_jumps = model->lacks_jumps;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct site_state *site = &sites[bough_event_site(events[i])];
        bool taken = bough_event_taken(events[i]), miss = false;
        uint64_t footprint = site->hash;
        if (site->role == ROLE_CONDITIONAL) {
            if (site->seen == SEEN_BOTH) {
                miss = misses_direction(model, path, site, taken);
                follow_streak(site, taken);
            } else if (site->seen != 1 << taken) {
                miss = misses_new_direction(site, taken);
            }
        } else {
            uint64_t target = site->indirect && batch->targets ? batch->targets[i] : 0;
            if (site->role == ROLE_RETURN)
                miss = misses_return(model, batch->sites, target);
            else if (target && site->role != ROLE_MARK)
                miss = misses_target(model, path, site, (uint32_t)(target ^ target >> 29));
            if (site->role == ROLE_CALL)
                push_call(model, bough_event_site(events[i]));
            footprint ^= target * PATH_MULTIPLIER;
        }
        missed[i] = miss;
        /* The same as `if (extends)`, without a branch as hard to predict as the trace's. */
        bool extends = taken | lacks_jumps;
        uint64_t extended = path.now * PATH_MULTIPLIER + (footprint << taken);
        path.now ^= (path.now ^ extended) & -(uint64_t)extends;
        path.position += extends;
        model->ring[path.position] = path.now;
    }
    model->path = path;
}

static bool begin_trace(struct miss_model *base, const struct bough_summary *trace,
                        const char *name, struct bough_error *error)
{
    (void)name, (void)error;
    struct core_model *model = (struct core_model *)base;
    model->sites.count = 0;
    model->lacks_jumps = !(trace->facts & BOUGH_UNCONDITIONALS);
    return true;
}

static void close_model(struct miss_model *base)
{
    struct core_model *model = (struct core_model *)base;
    free(model->sites.items);
    free(model);
}

struct miss_model *core_model_open(void)
{
    struct core_model *model = allocate(1, sizeof *model);
    model->base = (struct miss_model){.name = "default",
                                      .is_default = true,
                                      .predicts_targets = true,
                                      .facts = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_MARKS,
                                      .begin_trace = begin_trace,
                                      .run = run_model,
                                      .close = close_model};
    for (int table = 0; table < TABLES; table++) {
        model->powers[table] = 1;
        for (int i = 0; i < path_lengths[table]; i++)
            model->powers[table] *= PATH_MULTIPLIER;
    }
    return &model->base;
}
