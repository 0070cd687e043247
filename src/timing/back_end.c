/* Operations are taken in program order, a small group at a time:
 *
 *     renamed = the last group's + its share of the width, but not before there is room for it
 *     started = the later of renamed and the operation's sources
 *     done    = started + latency
 *     retired = the latest of done, the last one's, and the time that the units need for all so far
 *
 * So in `load x; compare x; jump`, mispredicted, renaming goes on at done + penalty: 4 + 1 + 17
 * cycles after the load was renamed if its address was ready, and 300 more if it missed the caches.
 * If older work retires later than that anyway, the misprediction has cost nothing. */
#include "timing/back_end.h"

#include "base/memory.h"
#include "base/vectors.h"

enum {
    /* The window and the scheduler are rings of times, with an entry for this many operations. */
    RING_GRAIN = 2,
    RING = 512,
    STORE_RING = 256,
    CALL_RING = 64,
    FETCH_WIDTH = 8,
    LINE_BYTES = 64,
    /* How far fetching may run ahead of renaming. */
    QUEUE_TICKS = 12 * TICKS_PER_CYCLE,
    /* An operation that waits less takes no room in the scheduler to speak of. */
    SHORT_WAIT = 6 * TICKS_PER_CYCLE,
    MISS_BUFFERS = 12,
    /* From a store's retiring until a load that it could not feed starts again. */
    FAILED_FORWARD = 9 * TICKS_PER_CYCLE,
    MOST_TIMED_LINES = 1 << 19, /* Of one string instruction, so that the clock cannot wrap. */
    DEBT_EVENTS = 12,
    /* Time starts here, so that a ring's zeros lie in the past. */
    FIRST_TICK = 1024,
};

/* A stretch is cut before its clock could wrap. */
#define LAST_TICK (UINT32_C(1) << 31)

/* The entries after the last that was written are written too, as a group may reach them. */
enum { RING_REACH = GROUP_SIZE / RING_GRAIN };
typedef uint32_t ring_entries __attribute__((vector_size(4 * RING_REACH), aligned(4)));

struct core {
    uint32_t ready[FIRST_SLOT + SLOT_COUNT];
    uint32_t retired[RING + RING_REACH], started[RING + RING_REACH];
    uint16_t values[VALUE_COUNT];
    register_values callers[CALL_RING];

    /* By instruction: when it can feed a load, with its size_bits as the last three bits; and when
     * it could retire. */
    struct recent_store {
        uint32_t ready, retired;
    } stores[STORE_RING];
    uint32_t replayed;
    uint32_t misses[MISS_BUFFERS], miss_count, bus;
    /* By base register: its last load that missed. Others from that line count as hits, but wait.
     */
    struct line_on_its_way {
        uint32_t address, arrival;
    } lines[INTEGER_REGISTERS];
};

/* What the loop keeps in registers. */
struct clocks {
    unit_times units; /* When each will have started all that was renamed. */
    uint32_t renamed, retired, done;
    uint32_t operations, waiters; /* Places in the rings. */
    uint32_t memory;              /* Of this block's stalls, those at accesses that missed. */
};

ALWAYS_INLINE uint32_t later(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* A miss waits for a free buffer, and its line takes its turn on the way in. */
static uint32_t finish_miss(struct core *core, const struct cpu *cpu, uint32_t started,
                            uint32_t renamed, struct cache_outcome outcome)
{
    static const uint8_t transfer_cycles[CACHE_LEVELS + 1] = {0, 2, 8, 14};
    unsigned level = outcome.level;
    uint32_t latency = level < CACHE_LEVELS ? cpu->caches[level].latency : cpu->memory_latency;
    latency = outcome.was_prefetched ? 0 : latency - cpu->caches[0].latency;
    started += outcome.missed_tlb ? cpu->page_walk * TICKS_PER_CYCLE : 0;
    uint32_t lines = (uint32_t)MIN(outcome_lines(outcome), MOST_TIMED_LINES);
    core->bus = later(core->bus, renamed) + lines * transfer_cycles[level] * TICKS_PER_CYCLE;
    if (latency == 0)
        return later(started, core->bus);
    uint32_t *buffer = &core->misses[core->miss_count++ % MISS_BUFFERS];
    return *buffer = later(later(started, *buffer) + latency * TICKS_PER_CYCLE, core->bus);
}

/* A store cannot feed a load that is wider. Such loads wait until it is written, and are tried
 * again one at a time. */
ALWAYS_INLINE uint32_t await_store(struct core *core, const struct operation *load, bool is_fed,
                                   struct recent_store store, uint32_t started)
{
    started = later(started, store.ready & ~PREFETCH_SIZE & -(uint32_t)is_fed);
    if (__builtin_expect(is_fed & ((store.ready & PREFETCH_SIZE) < load->size_bits), 0) &&
        started < store.retired + FAILED_FORWARD)
        started = core->replayed =
            later(later(started, store.retired), core->replayed) + FAILED_FORWARD;
    return started;
}

/* Returns when an operation can go on as a hit would. `number` counts the instructions. */
ALWAYS_INLINE uint32_t access_memory(struct core *core, const struct timing_job *job,
                                     const struct operation *access, bool loads, bool stores,
                                     uint32_t started, uint32_t renamed, uint32_t retired,
                                     size_t number)
{
    struct cache_outcome outcome = job->outcomes[number];
    started = await_store(core, access, loads & (outcome.store_distance > 0),
                          core->stores[(number - outcome.store_distance) % STORE_RING], started);
    struct recent_store *own = &core->stores[number % STORE_RING];
    *own = (struct recent_store){(started & ~PREFETCH_SIZE) |
                                     (stores ? access->size_bits : PREFETCH_SIZE),
                                 later(started, retired)};
    if (__builtin_expect(!(outcome.level | outcome.missed_tlb), 1) ||
        !(outcome.is_write ? stores : loads))
        return started;
    /* A store or a prefetch holds things up only once the buffers are full. */
    bool prefetches = access->size_bits == PREFETCH_SIZE;
    if (stores || prefetches)
        started = later(started, core->misses[core->miss_count % MISS_BUFFERS]);
    uint32_t arrived = finish_miss(core, job->cpu, started, renamed, outcome);
    if (prefetches)
        own->ready = arrived | PREFETCH_SIZE;
    return stores || prefetches ? started : arrived;
}

ALWAYS_INLINE uint32_t await_line(struct core *core, const struct operation *load, uint32_t address,
                                  bool missed, uint32_t started)
{
    struct line_on_its_way *line = &core->lines[load->base % INTEGER_REGISTERS];
    if (load->sources[1] != NO_REGISTER || load->base == ZERO_VALUE)
        return started;
    if (missed)
        *line = (struct line_on_its_way){address, started};
    bool is_near = (uint16_t)(address - line->address + LINE_BYTES - 1) < 2 * LINE_BYTES - 1;
    return later(started, is_near ? line->arrival : 0);
}

ALWAYS_INLINE uint32_t ring_at(const uint32_t *ring, uint32_t place)
{
    return ring[place / RING_GRAIN % RING];
}

ALWAYS_INLINE void fill_ring(uint32_t *ring, uint32_t place, uint32_t time)
{
    *(ring_entries *)&ring[place / RING_GRAIN % RING] = (ring_entries){0} + time;
}

ALWAYS_INLINE uint32_t occupy_units(struct clocks *now, const struct operation_group *group)
{
    uint32_t busiest = 0;
    for (int unit = 0; unit < UNIT_COUNT; unit++) {
        now->units[unit] = later(now->units[unit], now->renamed) + group->occupancy[unit];
        busiest = later(busiest, now->units[unit]);
    }
    return busiest;
}

ALWAYS_INLINE void run_group(struct core *core, struct clocks *now, const struct timing_job *job,
                             const struct operation_group *group, size_t first_instruction,
                             bool has_outcomes, bool has_stalls)
{
    now->renamed = later(
        now->renamed,
        later(ring_at(core->retired, now->operations + group->window_share - job->cpu->window),
              ring_at(core->started, now->waiters - job->cpu->scheduler)));
    uint32_t busiest = occupy_units(now, group), *ready = core->ready;
    uint32_t renamed = now->renamed += group->issue, done = 0, latest = 0, waiters = 0;
    for (unsigned i = 0; i < group->count; i++) {
        const struct operation *next = &group->operations[i];
        uint32_t slot = core->values[next->base] + next->offset;
        uint32_t started =
            later(later(ready[next->sources[0]], ready[next->sources[1]]),
                  later(ready[next->sources[2] + (slot & next->load_mask)], renamed));
        waiters += started > renamed + SHORT_WAIT;
        size_t number = first_instruction + next->instruction;
        uint32_t retired = later(now->retired, latest),
                 unhindered = later(retired, started + next->latency);
        if (has_outcomes)
            started = access_memory(core, job, next, group->loads >> i & 1, group->stores >> i & 1,
                                    started, renamed, retired, number);
        if (has_outcomes && group->loads >> i & 1)
            started = await_line(core, next, slot, job->outcomes[number].level, started);
        done = started + next->latency;
        ready[next->results[0]] = ready[next->results[1] + (slot & next->store_mask)] = done;
        if (has_outcomes && job->outcomes[number].level | job->outcomes[number].missed_tlb)
            now->memory += later(unhindered, done) - unhindered;
        if (has_stalls)
            job->stalls[number] =
                (uint16_t)MIN(job->stalls[number] + later(retired, done) - retired, UINT16_MAX);
        latest = later(latest, done);
    }
    now->done = done;
    now->retired = later(now->retired, later(latest, busiest));
    fill_ring(core->retired, now->operations, now->retired);
    now->operations += group->window_share;
    fill_ring(core->started, now->waiters + RING_GRAIN - 1, latest);
    now->waiters += waiters;
}

/* The made-up values of the registers; see operations.h. */
struct valuation {
    register_values current, drawn;
    uint32_t depth;
};

ALWAYS_INLINE void show_values(struct core *core, struct valuation *values)
{
    const register_values strides = {0x9e37, 0x79b9, 0x7f4b, 0x7c15, 0xf39d, 0xc061,
                                     0x5ced, 0xc835, 0x1083, 0x276b, 0xf3a3, 0x7251,
                                     0xf86d, 0x6a11, 0xd0c1, 0x8e95};
    values->drawn = values->drawn * 0x4e6d + strides;
    memcpy(core->values, &values->current, sizeof values->current);
    memcpy(core->values + DRAWN_VALUES, &values->drawn, sizeof values->drawn);
}

ALWAYS_INLINE void follow_values(struct core *core, struct valuation *values,
                                 const struct timed_event *event)
{
    const register_values bits = {1,   2,   4,    8,    16,   32,   64,    128,
                                  256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const register_values preserved = (register_values)((bits & PRESERVED_REGISTERS) != 0);
    register_values kept = event->block->kept;
    values->current = ((values->current & kept) | (values->drawn & ~kept)) + event->block->steps;
    if (event->kind == BOUGH_CALL) {
        register_values *saved = &core->callers[values->depth++ % CALL_RING];
        *saved = values->current;
        (*saved)[STACK_POINTER - FIRST_INTEGER_REGISTER] += sizeof(uint64_t);
    } else if (event->kind == BOUGH_RETURN && values->depth > 0) {
        values->current = (core->callers[--values->depth % CALL_RING] & preserved) |
                          (values->current & ~preserved);
    }
}

/* Each block is charged with its work, and with the time by which it retires later than that. */
struct account {
    uint32_t charged;
    /* What the last misprediction may still claim of the stalls that follow it. */
    uint32_t debt;
    struct event_time *debtor;
    /* The same for the front end: renaming that is late shows only in a later block's results. */
    uint32_t starved;
};

ALWAYS_INLINE uint32_t take(uint32_t *from, uint32_t most)
{
    uint32_t part = MIN(*from, most);
    *from -= part;
    return part;
}

ALWAYS_INLINE void charge(struct account *account, const struct clocks *clocks, uint32_t work,
                          uint32_t starved, struct event_time *time)
{
    account->charged += work;
    uint32_t stall = later(clocks->retired, account->charged) - account->charged;
    account->charged += stall;
    account->starved = MIN(account->starved + starved, starved + QUEUE_TICKS * 2);
    uint32_t memory = take(&stall, clocks->memory), front = take(&stall, account->starved);
    account->starved -= front;
    uint32_t repaid = take(&stall, time - account->debtor <= DEBT_EVENTS ? account->debt : 0);
    *time = (struct event_time){{[CYCLES_WORK] = work,
                                 [CYCLES_DEPENDENCES] = stall,
                                 [CYCLES_FRONT_END] = front,
                                 [CYCLES_MEMORY] = memory}};
    account->debt -= repaid;
    account->debtor->ticks[CYCLES_MISPREDICTION] += repaid;
}

/* If the core runs dry, the misprediction is charged with that; and, up to the time that renaming
 * lost, with the wait for its own condition and for the first results after it, which would
 * otherwise have overlapped other work. */
ALWAYS_INLINE void redirect(struct account *account, struct clocks *clocks, uint32_t penalty,
                            struct event_time *time)
{
    uint32_t resumed = clocks->done + penalty;
    if (resumed > clocks->retired) {
        uint32_t dry = later(resumed, account->charged) - account->charged;
        account->debt = resumed - MIN(clocks->renamed + dry, resumed);
        uint32_t waited = take(&time->ticks[CYCLES_DEPENDENCES], account->debt);
        account->debt -= waited;
        account->debtor = time;
        account->starved = 0;
        time->ticks[CYCLES_MISPREDICTION] = dry + waited;
        account->charged += dry;
    }
    clocks->renamed = later(clocks->renamed, resumed);
}

/* The code since the last taken branch. */
struct fetch_run {
    uint32_t operations, bytes;
};

/* Returns the ticks that the run takes, if the event ends it. A cycle fetches from one line. Its
 * ends are charged by their chance, wherever the code lies. */
ALWAYS_INLINE uint32_t fetch_block(struct fetch_run *run, const struct timed_event *event)
{
    uint32_t ends = -(uint32_t)bough_event_taken(event->event);
    uint32_t operations = run->operations + event->block->count,
             bytes = run->bytes + event->block->bytes;
    *run = (struct fetch_run){operations & ~ends, bytes & ~ends};
    return ends & later((operations + FETCH_WIDTH - 1) / FETCH_WIDTH * TICKS_PER_CYCLE,
                        TICKS_PER_CYCLE + bytes * TICKS_PER_CYCLE / LINE_BYTES);
}

/* Times events from `*first` on, as far as its clock reaches. */
ALWAYS_INLINE uint32_t run_stretch(const struct timing_job *job, size_t *first, size_t *instruction,
                                   bool has_outcomes, bool has_stalls)
{
    struct core core = {0};
    struct clocks clocks = {.renamed = FIRST_TICK, .retired = FIRST_TICK, .done = FIRST_TICK};
    struct account account = {.charged = FIRST_TICK, .debtor = &job->times[*first]};
    struct valuation values = {0};
    show_values(&core, &values);
    values.current = values.drawn;
    uint32_t penalty = job->penalty ? job->penalty : job->cpu->penalty * TICKS_PER_CYCLE;
    uint32_t fetched = FIRST_TICK;
    struct fetch_run fetching = {0};
    size_t i = *first;
    for (; i < job->count && account.charged < LAST_TICK; i++) {
        const struct timed_event *event = &job->events[i];
        const struct timed_block *block = event->block;
        uint32_t starved = later(fetched + event->fetch, clocks.renamed) - clocks.renamed;
        clocks.renamed += starved;
        clocks.memory = 0;
        show_values(&core, &values);
        for (uint32_t k = 0; k < block->group_count; k++)
            run_group(&core, &clocks, job, &block->groups[k], *instruction, has_outcomes,
                      has_stalls);
        follow_values(&core, &values, event);
        charge(&account, &clocks, block->issue, starved, &job->times[i]);
        *instruction += block->instructions;

        fetched = later(fetched + event->fetch + fetch_block(&fetching, event),
                        clocks.renamed - QUEUE_TICKS);
        if (event->missed) {
            redirect(&account, &clocks, penalty, &job->times[i]);
            fetched = clocks.renamed;
        }
    }
    *first = i;
    return account.charged - FIRST_TICK;
}

ALWAYS_INLINE uint64_t run_job(const struct timing_job *job)
{
    uint64_t ticks = 0;
    for (size_t first = 0, instruction = 0; first < job->count;)
        ticks += job->outcomes ? run_stretch(job, &first, &instruction, true, job->stalls != NULL)
                 : job->stalls ? run_stretch(job, &first, &instruction, false, true)
                               : run_stretch(job, &first, &instruction, false, false);
    return ticks;
}

VECTORISED(uint64_t, run_best, (const struct timing_job *job), (job), run_job(job))

uint64_t back_end_run(const struct timing_job *job)
{
    return run_best(job);
}
