#include "analysis/paths/program.h"

#include "analysis/paths/entries.h"

#include <inttypes.h>

static struct fragment *fragment_at(const struct program *program, uint32_t id)
{
    return &program->fragments.list.items[id];
}

/* By fragment: whether only the return from the call before leads there. */
static bool *find_continuations(const struct fragments *fragments)
{
    uint32_t *ways_in = allocate(fragments->list.count, sizeof *ways_in);
    bool *continues = allocate(fragments->list.count + 1, sizeof *continues);
    for (size_t i = 0; i < fragments->links.count; i++)
        if (fragments->links.items[i].to != NO_FRAGMENT)
            ways_in[fragments->links.items[i].to]++;
    for (uint32_t id = 1; id < fragments->list.count; id++) {
        const struct fragment *call = &fragments->list.items[id - 1];
        continues[id] = call->is_last && fragment_site(fragments, id - 1)->kind == BOUGH_CALL &&
                        call->link_count == 1 &&
                        fragments->links.items[call->first_link].to == id && ways_in[id] == 1 &&
                        call[1].entry == call->entry && call[1].entry != id;
    }
    free(ways_in);
    return continues;
}

static void place_block(struct program *program, uint32_t first, const bool *continues)
{
    uint32_t index = fragment_at(program, fragment_at(program, first)->entry)->function;
    struct function *function = &program->functions.items[index];
    uint32_t last = first;
    while (continues[last + 1])
        last++;
    for (uint32_t id = first; id <= last; id++) {
        fragment_at(program, id)->function = index;
        fragment_at(program, id)->block = (uint32_t)function->places.count;
    }
    *array_push(&function->places) = (struct block_place){first, last};
}

static void place_blocks(struct program *program)
{
    bool *continues = find_continuations(&program->fragments);
    for (uint32_t id = 0; id < program->fragments.list.count; id++) {
        if (fragment_at(program, id)->entry == id) {
            fragment_at(program, id)->function = (uint32_t)program->functions.count;
            array_extend(&program->functions, program->functions.count + 1);
            place_block(program, id, continues);
        }
    }
    for (uint32_t id = 0; id < program->fragments.list.count; id++)
        if (fragment_at(program, id)->entry != id && !continues[id])
            place_block(program, id, continues);
    free(continues);
}

static void draw_graph(struct program *program, struct function *function)
{
    for (size_t block = 0; block < function->places.count; block++) {
        struct block_place place = function->places.items[block];
        uint32_t size = 0;
        for (uint32_t id = place.first; id <= place.last; id++)
            size += fragment_at(program, id)->instructions;
        cfg_add_block(&function->cfg, size);
        const struct fragment *last = fragment_at(program, place.last);
        for (uint32_t id = last->first_link; id < last->first_link + last->link_count; id++) {
            const struct link *link = &program->fragments.links.items[id];
            const struct fragment *to =
                link->to == NO_FRAGMENT ? NULL : fragment_at(program, link->to);
            uint32_t edge =
                cfg_add_edge(&function->cfg, to && to->entry == last->entry ? to->block : CFG_EXIT);
            program->edge_of_link[id] = edge;
            array_extend(&function->edge_counts, edge + 1)[edge].executed += link->count;
        }
    }
    cfg_finish(&function->cfg);
}

bool program_build(struct program *program, struct subject *subject, bool counts_misses,
                   struct bough_error *error)
{
    *program = (struct program){.subject = subject};
    if (!count_arcs(&program->arcs, subject, counts_misses, error))
        return false;
    struct fragments *fragments = &program->fragments;
    cut_fragments(fragments, subject, &program->arcs);
    uint32_t *landings = find_entries(fragments);
    link_fragments(fragments);
    assign_functions(fragments, landings);
    free(landings);

    place_blocks(program);
    program->edge_of_link = allocate(fragments->links.count, sizeof(uint32_t));
    memset(program->edge_of_link, 0xff, fragments->links.count * sizeof(uint32_t));
    for (size_t i = 0; i < program->functions.count; i++)
        draw_graph(program, &program->functions.items[i]);
    return true;
}

void program_free(struct program *program)
{
    for (size_t i = 0; i < program->functions.count; i++) {
        struct function *function = &program->functions.items[i];
        cfg_free(&function->cfg);
        path_profile_free(&function->profile);
        free(function->places.items);
        free(function->edge_counts.items);
    }
    free(program->functions.items);
    free(program->edge_of_link);
    fragments_free(&program->fragments);
    arcs_free(&program->arcs);
}

uint64_t block_address(const struct program *program, const struct function *function,
                       uint32_t block)
{
    const struct fragment *first = fragment_at(program, function->places.items[block].first);
    uint64_t before_branch = subject_site(program->subject, first->site)->pc - first->start;
    return locator_address(program->subject->locator, first->site).address - before_branch;
}

const struct bough_frame *block_frame(const struct program *program,
                                      const struct function *function, uint32_t block)
{
    struct locator *locator = program->subject->locator;
    struct block_place place = function->places.items[block];
    for (uint32_t id = place.last + 1; id-- > place.first;)
        if (fragment_at(program, id)->is_last)
            return locator_position(locator, fragment_at(program, id)->site).frame;
    return locator_frame_near(locator, fragment_at(program, place.first)->site,
                              block_address(program, function, block));
}

uint32_t function_site(const struct program *program, const struct function *function)
{
    return fragment_at(program, function->places.items[0].first)->site;
}

char *function_label(const struct program *program, const struct function *function)
{
    struct locator *locator = program->subject->locator;
    uint32_t site = function_site(program, function);
    const char *symbol = locator_symbol(locator, site);
    const char *module = locator_address(locator, site).module;
    return *symbol ? copy_string(symbol)
                   : format_string("%s%s0x%" PRIx64, module, *module ? "+" : "",
                                   block_address(program, function, 0));
}

bool function_is_selected(const struct program *program, const struct function *function)
{
    if (subject_selects(program->subject, function_site(program, function)))
        return true;
    const struct filter *filter = &program->subject->filter;
    if (filter->functions.count == 0 ||
        *locator_symbol(program->subject->locator, function_site(program, function)))
        return false;
    char *label = function_label(program, function);
    bool is_named = false;
    for (size_t i = 0; i < filter->functions.count; i++)
        is_named |= strcmp(filter->functions.items[i], label) == 0;
    free(label);
    return is_named;
}
