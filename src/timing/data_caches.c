#include "timing/data_caches.h"

#include "base/interner.h"

enum {
    PAGE_LINE_BITS = 12 - CACHE_LINE_BITS,
    TLB_WAYS = 8,
    RECENT_PAGES = 1 << 10,
    STREAMS = 64,
    STREAM_REACH = 2, /* In lines. */
    LONGEST_STRIDE = 2048,
};

/* Each set lists its tags, the most recently used first. 0 is none. */
struct level {
    uint32_t *tags;
    uint32_t sets, ways;
};

/* `last_use` is out of date while the line has its place among the residents. */
struct first_level {
    struct resident *ways;
    uint32_t sets, way_count;
};

struct page {
    uint64_t address;
    uint32_t number; /* From 1. */
};

struct stride {
    uint64_t last_miss, step;
};

struct hierarchy {
    struct first_level first;
    struct level outer[CACHE_LEVELS - 1], tlb;
    struct interner pages;
    ARRAY(uint32_t) page_numbers; /* By `pages`; 0 for one that has moved away. */
    uint32_t last_number;
    struct page recent_pages[RECENT_PAGES];
    bool prefetches;
    uint32_t streams[STREAMS]; /* By page: the line that missed last. */
    struct stride strides[UINT8_MAX + 1];
};

static uint32_t sets_of(struct cache_geometry geometry)
{
    return geometry.ways ? (geometry.kibibytes << (10 - CACHE_LINE_BITS)) / geometry.ways : 0;
}

static struct level level_of(uint32_t sets, uint32_t ways)
{
    return (struct level){
        .tags = allocate((size_t)sets * ways, sizeof(uint32_t)), .sets = sets, .ways = ways};
}

struct data_caches *data_caches_create(const struct cache_setup *setup)
{
    struct data_caches *caches = allocate(1, sizeof *caches);
    struct hierarchy *rest = caches->rest = allocate(1, sizeof *rest);
    rest->first.sets = sets_of(setup->levels[0]);
    rest->first.way_count = setup->levels[0].ways;
    rest->first.ways =
        allocate((size_t)rest->first.sets * rest->first.way_count, sizeof *rest->first.ways);
    for (size_t i = 1; i < CACHE_LEVELS; i++)
        rest->outer[i - 1] = level_of(sets_of(setup->levels[i]), setup->levels[i].ways);
    rest->tlb = level_of(setup->tlb_entries / TLB_WAYS, TLB_WAYS);
    rest->prefetches = setup->prefetches;
    return caches;
}

void data_caches_free(struct data_caches *caches)
{
    if (!caches)
        return;
    struct hierarchy *rest = caches->rest;
    free(rest->first.ways);
    for (size_t i = 0; i < COUNT_OF(rest->outer); i++)
        free(rest->outer[i].tags);
    free(rest->tlb.tags);
    interner_free(&rest->pages);
    free(rest->page_numbers.items);
    free(rest);
    free(caches);
}

static uint32_t *number_of(struct hierarchy *rest, uint64_t address)
{
    uint32_t index = intern(&rest->pages, &address, sizeof address, NULL);
    return &array_extend(&rest->page_numbers, index + 1)[index];
}

static uint32_t page_number(struct hierarchy *rest, uint64_t address)
{
    struct page *page = &rest->recent_pages[address % RECENT_PAGES];
    if (page->address != address || page->number == 0) {
        uint32_t *number = number_of(rest, address);
        *number = *number ? *number : ++rest->last_number;
        *page = (struct page){.address = address, .number = *number};
    }
    return page->number;
}

void data_caches_move_pages(struct data_caches *caches, uint64_t from, uint64_t to, size_t count)
{
    struct hierarchy *rest = caches->rest;
    for (uint64_t page = from; page < from + count; page++) {
        uint32_t index = interner_find(&rest->pages, &page, sizeof page);
        if (index == INTERNER_ABSENT)
            continue;
        uint32_t number = rest->page_numbers.items[index];
        rest->page_numbers.items[index] = 0;
        *number_of(rest, page - from + to) = number;
    }
    memset(rest->recent_pages, 0, sizeof rest->recent_pages);
}

static uint32_t set_for(uint32_t key, uint32_t sets)
{
    return sets & (sets - 1) ? key % sets : key & (sets - 1);
}

/* Returns whether it was there. It is afterwards. */
static bool touch(const struct level *level, uint32_t tag)
{
    if (level->sets == 0)
        return false;
    uint32_t *set = level->tags + (size_t)set_for(tag, level->sets) * level->ways, carried = tag;
    for (uint32_t way = 0; way < level->ways; way++) {
        uint32_t displaced = set[way];
        set[way] = carried;
        if (displaced == tag)
            return true;
        carried = displaced;
    }
    return false;
}

static struct resident *first_set(struct hierarchy *rest, uint64_t line)
{
    uint32_t key = (uint32_t)line;
    if ((1 << PAGE_LINE_BITS) % rest->first.sets != 0) /* Otherwise the page does not matter. */
        key = page_number(rest, line >> PAGE_LINE_BITS) << PAGE_LINE_BITS |
              key % (1 << PAGE_LINE_BITS);
    return rest->first.ways + (size_t)set_for(key, rest->first.sets) * rest->first.way_count;
}

/* Hands a line's time back to its way, since another wants its place among the residents. */
static void displace(struct hierarchy *rest, struct resident resident)
{
    struct resident *set = first_set(rest, resident.line);
    for (uint32_t way = 0; way < rest->first.way_count; way++)
        if (set[way].line == resident.line)
            set[way].last_use = resident.last_use;
}

/* Returns whether it was there. It is afterwards. */
static bool touch_first(struct data_caches *caches, uint64_t line, uint64_t now)
{
    struct resident *own = resident_for(caches, line);
    struct resident before = *own;
    *own = (struct resident){.line = line, .last_use = now};
    if (before.line == line)
        return true;
    if (before.line != 0)
        displace(caches->rest, before);
    struct resident *set = first_set(caches->rest, line);
    uint64_t oldest = UINT64_MAX;
    for (uint32_t way = 0; way < caches->rest->first.way_count; way++) {
        if (set[way].line == line)
            return true;
        const struct resident *resident = resident_for(caches, set[way].line);
        const struct resident *current = resident->line == set[way].line ? resident : &set[way];
        oldest = MIN(oldest, (current->line ? current->last_use + 1 : 0) * MOST_WAYS + way);
    }
    struct resident *victim = &set[oldest % MOST_WAYS],
                    *evicted = resident_for(caches, victim->line);
    if (evicted->line == victim->line)
        *evicted = (struct resident){0};
    *victim = (struct resident){.line = line, .last_use = now};
    return false;
}

/* A miss near the last one in its page is taken to have been foreseen. */
static bool continues_stream(struct hierarchy *rest, uint32_t physical_line)
{
    uint32_t *last = &rest->streams[(physical_line >> PAGE_LINE_BITS) % STREAMS];
    bool continues =
        *last != physical_line && physical_line - *last + STREAM_REACH <= 2 * STREAM_REACH;
    *last = physical_line;
    return continues;
}

/* So is one that is as far from its instruction's last as that was from the one before. */
static bool continues_stride(struct hierarchy *rest, uint64_t address, uint8_t source)
{
    struct stride *stride = &rest->strides[source];
    uint64_t step = address - stride->last_miss;
    bool continues =
        step == stride->step && step != 0 && step + LONGEST_STRIDE <= 2 * LONGEST_STRIDE;
    *stride = (struct stride){.last_miss = address, .step = step};
    return continues;
}

static struct cache_outcome touch_line(struct data_caches *caches, uint64_t line, uint64_t now)
{
    if (touch_first(caches, line, now))
        return (struct cache_outcome){0};
    struct hierarchy *rest = caches->rest;
    uint32_t page = page_number(rest, line >> PAGE_LINE_BITS);
    uint32_t physical = page << PAGE_LINE_BITS | (uint32_t)line % (1 << PAGE_LINE_BITS);
    unsigned level = 1;
    while (level < CACHE_LEVELS && !touch(&rest->outer[level - 1], physical))
        level++;
    return (struct cache_outcome){.level = level,
                                  .was_prefetched =
                                      rest->prefetches && continues_stream(rest, physical),
                                  .missed_tlb = !touch(&rest->tlb, page)};
}

static bool is_worse(struct cache_outcome a, struct cache_outcome b)
{
    return outcome_missed(a) != outcome_missed(b) ? outcome_missed(a) : a.level > b.level;
}

struct cache_outcome data_caches_access(struct data_caches *caches, uint64_t first, uint64_t last,
                                        uint8_t source, uint64_t now)
{
    struct cache_outcome outcome = touch_line(caches, first >> CACHE_LINE_BITS, now);
    if (last >> CACHE_LINE_BITS != first >> CACHE_LINE_BITS) {
        struct cache_outcome second = touch_line(caches, last >> CACHE_LINE_BITS, now);
        outcome = is_worse(second, outcome) ? second : outcome;
    }
    if (outcome.level > 0 && caches->rest->prefetches)
        outcome.was_prefetched |= continues_stride(caches->rest, first, source);
    return outcome;
}

static struct cache_outcome with_lines(struct cache_outcome outcome, uint64_t lines)
{
    outcome.is_coarse = lines - 1 > UINT16_MAX;
    outcome.more_lines =
        (uint16_t)MIN(outcome.is_coarse ? lines / COARSE_LINES : lines - 1, UINT16_MAX);
    return outcome;
}

struct cache_outcome data_caches_sweep(struct data_caches *caches, uint64_t first, uint64_t last,
                                       uint64_t now)
{
    uint64_t by_level[CACHE_LEVELS + 1] = {0}, misses = 0;
    for (uint64_t line = first >> CACHE_LINE_BITS; line <= last >> CACHE_LINE_BITS; line++)
        by_level[touch_line(caches, line, now).level]++;
    unsigned commonest = 1;
    for (unsigned level = 1; level <= CACHE_LEVELS; level++) {
        misses += by_level[level];
        commonest = by_level[level] > by_level[commonest] ? level : commonest;
    }
    struct cache_outcome outcome = {
        .level = commonest, .was_prefetched = caches->rest->prefetches && misses > STREAM_REACH};
    return misses > 0 ? with_lines(outcome, misses) : (struct cache_outcome){0};
}

struct cache_outcome join_outcomes(struct cache_outcome a, struct cache_outcome b)
{
    struct cache_outcome worse = is_worse(b, a) ? b : a;
    worse.missed_tlb = a.missed_tlb | b.missed_tlb;
    bool are_alike = a.level > 0 && b.level > 0 && a.was_prefetched == b.was_prefetched;
    return are_alike ? with_lines(worse, outcome_lines(a) + outcome_lines(b)) : worse;
}
