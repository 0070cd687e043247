#include "timing/branchless.h"

#include "base/memory.h"

enum { LONGEST_SIDES = 48, MOST_SELECTS = 4 };

typedef ARRAY(struct planned_operation) operation_list;

/* A vote as Boyer and Moore's, on the first two blocks. */
void conversion_study(struct if_conversion *conversion, const struct timed_event *events,
                      size_t count)
{
    for (size_t i = 0; i + SIDE_EVENTS < count; i++) {
        if (bough_event_site(events[i].event) != conversion->site)
            continue;
        bool taken = bough_event_taken(events[i].event);
        struct timed_event *side = conversion->sides[taken];
        if (conversion->votes[taken] == 0)
            memcpy(side, &events[i + 1], sizeof conversion->sides[0]);
        conversion->votes[taken] += side[1].block == events[i + 2].block ? 1 : UINT32_MAX;
    }
}

/* Sets how many whole blocks each side has before the one in which they join. */
static bool find_join(struct if_conversion *conversion, size_t lengths[static 2])
{
    for (size_t sum = 0; sum < 2 * SIDE_EVENTS - 1; sum++) {
        for (lengths[0] = sum - MIN(sum, SIDE_EVENTS - 1); lengths[0] <= MIN(sum, SIDE_EVENTS - 1);
             lengths[0]++) {
            lengths[1] = sum - lengths[0];
            conversion->join = bough_event_site(conversion->sides[0][lengths[0]].event);
            if (conversion->join == bough_event_site(conversion->sides[1][lengths[1]].event))
                return true;
        }
    }
    return false;
}

/* Registers, by bit. */
struct register_use {
    uint64_t written, read_first;
    bool stores;
};

_Static_assert(REGISTER_COUNT <= 64, "a bit for each");

static uint64_t bit_of(uint8_t value)
{
    return value != NO_REGISTER && value != FLAGS_REGISTER && value < REGISTER_COUNT
               ? UINT64_C(1) << value
               : 0;
}

static void append(operation_list *list, const struct timed_block *block, uint32_t from_instruction,
                   uint32_t to_instruction, struct register_use *use)
{
    for (uint32_t i = 0; i < block->count; i++) {
        struct planned_operation planned = block->plan[i];
        struct operation operation = planned.operation;
        if (operation.instruction < from_instruction || operation.instruction >= to_instruction)
            continue;
        for (size_t k = 0; k < MOST_SOURCES; k++)
            use->read_first |= bit_of(operation.sources[k]) & ~use->written;
        for (size_t k = 0; k < MOST_RESULTS; k++)
            use->written |= bit_of(operation.results[k]);
        use->stores |= planned.unit == UNIT_STORE;
        *array_push(list) = planned;
    }
}

static void add_select(operation_list *list, const struct cpu *cpu, uint8_t value)
{
    struct planned_operation select = simple_operation(cpu);
    select.operation.sources[0] = CONDITION_VALUE;
    select.operation.sources[1] = value == DISCARDED_VALUE ? NO_REGISTER : value;
    select.operation.results[0] = value;
    *array_push(list) = select;
}

/* A register needs a select if its old value may be wanted: a side or the code after them reads it,
 * or both sides set it. A store needs one for its address. */
static void add_selects(operation_list *list, const struct cpu *cpu,
                        const struct register_use uses[static 3])
{
    uint64_t chosen = (uses[0].written & uses[1].written) |
                      ((uses[0].written | uses[1].written) &
                       (uses[0].read_first | uses[1].read_first | uses[2].read_first));
    for (int i = 0; i < MOST_SELECTS && chosen; i++, chosen &= chosen - 1)
        add_select(list, cpu, (uint8_t)__builtin_ctzll(chosen));
    if (uses[0].stores || uses[1].stores)
        add_select(list, cpu, DISCARDED_VALUE);
}

bool conversion_plan(struct if_conversion *conversion, const struct cpu *cpu)
{
    size_t lengths[2];
    if (!conversion->sides[0][0].block || !conversion->sides[1][0].block ||
        !find_join(conversion, lengths))
        return false;
    const struct timed_block *lasts[] = {conversion->sides[0][lengths[0]].block,
                                         conversion->sides[1][lengths[1]].block};
    const struct timed_block *shared = lasts[lasts[1]->instructions < lasts[0]->instructions];
    operation_list list = {0}, rest = {0};
    struct planned_operation *condition = array_push(&list);
    *condition = simple_operation(cpu);
    condition->operation.sources[0] = FLAGS_REGISTER;
    condition->operation.results[0] = CONDITION_VALUE;
    struct register_use uses[3] = {{0}};
    bool calls = false;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < lengths[side]; i++) {
            calls |= conversion->sides[side][i].kind % SELECT != BOUGH_JUMP;
            append(&list, conversion->sides[side][i].block, 0, UINT32_MAX, &uses[side]);
        }
        append(&list, lasts[side], 0, lasts[side]->instructions - shared->instructions,
               &uses[side]);
    }
    append(&rest, shared, 0, UINT32_MAX, &uses[2]);
    if (!calls && list.count <= LONGEST_SIDES) {
        add_selects(&list, cpu, uses);
        append(&list, shared, 0, UINT32_MAX, &uses[2]);
        conversion->merged = timed_block_like(shared, list.items, list.count);
    }
    free(list.items);
    free(rest.items);
    return conversion->merged != NULL;
}

size_t conversion_apply(const struct if_conversion *conversion, const struct timed_event *events,
                        size_t count, struct timed_event *changed)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        changed[kept++] = events[i];
        /* Where the sides join at the branch itself, the next is converted at once. */
        while (bough_event_site(events[i].event) == conversion->site) {
            size_t join = i + 1, end = MIN(join + SIDE_EVENTS, count);
            while (join < end && bough_event_site(events[join].event) != conversion->join)
                join++;
            if (join == end)
                break;
            changed[kept - 1].event = bough_event(conversion->site, false);
            changed[kept - 1].missed = false;
            changed[kept] = events[i = join];
            changed[kept++].block = conversion->merged;
        }
    }
    return kept;
}
