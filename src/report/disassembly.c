#include "report/disassembly.h"

#include "analysis/profile/views.h"
#include "report/annotate.h"
#include "symbols/names.h"

#include <inttypes.h>

static uint32_t function_of(const struct cost_profile *profile, size_t instruction)
{
    return function_of_site(&profile->subject->functions,
                            profile->code.instructions.items[instruction].site);
}

size_t instruction_from(const struct cost_profile *profile, uint64_t pc)
{
    size_t low = 0, high = profile->code.instructions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (profile->code.instructions.items[middle].pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t function_at(const struct cost_profile *profile, uint64_t pc)
{
    size_t index = instruction_from(profile, pc);
    return index < profile->code.instructions.count &&
                   profile->code.instructions.items[index].pc == pc
               ? function_of(profile, index)
               : NO_FUNCTION;
}

static int by_function(const void *left, const void *right, void *context)
{
    const struct cost_profile *profile = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right, x = function_of(profile, a),
             y = function_of(profile, b);
    if (x == y)
        return (a > b) - (a < b);
    double first = profile->by_function.items[x].of[METRIC_CYCLES],
           second = profile->by_function.items[y].of[METRIC_CYCLES];
    return first != second ? (first < second) - (first > second) : (x > y) - (x < y);
}

void disassembly_init(struct disassembly *listing, const struct cost_profile *profile)
{
    *listing = (struct disassembly){.profile = profile};
    struct subject *subject = profile->subject;
    for (uint32_t id = 0; id < profile->code.instructions.count; id++)
        if (subject_selects(subject, profile->code.instructions.items[id].site))
            *array_push(&listing->order) = id;
    qsort_r(array_extend(&listing->order, 0), listing->order.count, sizeof(uint32_t), by_function,
            (void *)profile);
    for (size_t i = 0; i < listing->order.count; i++) {
        uint32_t function = function_of(profile, listing->order.items[i]);
        if (i == 0 || function != listing->functions.items[listing->functions.count - 1].function)
            *array_push(&listing->functions) = (struct listed_function){function, i, 0};
        listing->functions.items[listing->functions.count - 1].count++;
    }
    for (uint32_t id = 0; id < profile->site_count; id++) {
        const struct bough_site *site = subject_site(subject, id);
        if (site->kind == BOUGH_JUMP && subject->census.counts[id].taken > 0)
            intern(&listing->jump_targets, &site->target, sizeof site->target, NULL);
    }
}

void disassembly_free(struct disassembly *listing)
{
    free(listing->functions.items);
    free(listing->order.items);
    interner_free(&listing->jump_targets);
}

/* A branch to another function names it. */
static char *with_target(const struct cost_profile *profile, const char *text, uint32_t site)
{
    struct subject *subject = profile->subject;
    uint32_t target = function_at(profile, subject_site(subject, site)->target);
    if (target == NO_FUNCTION || (target == function_of_site(&subject->functions, site) &&
                                  subject_site(subject, site)->kind != BOUGH_CALL))
        return copy_string(text);
    char *name = short_name(subject->functions.list.items[target].name),
         *named = format_string("%s <%s>", text, name);
    free(name);
    return named;
}

struct spelled_instruction spell_instruction(const struct disassembly *listing, size_t place)
{
    const struct cost_profile *profile = listing->profile;
    const struct subject *subject = profile->subject;
    const struct profiled_instruction *instruction =
        &profile->code.instructions.items[listing->order.items[place]];
    const struct bough_site *site = subject_site(subject, instruction->site);
    uint64_t base = site->pc - locator_address(subject->locator, instruction->site).address;
    struct bough_counts counts = subject->census.counts[instruction->site];
    struct spelled_instruction spelled = {
        instruction, instruction->pc - base,
        instruction->is_branch && site->target ? site->target - base : 0,
        .is_target = interner_find(&listing->jump_targets, &instruction->pc,
                                   sizeof instruction->pc) != INTERNER_ABSENT,
        .taken_share = instruction->is_branch && site_is_conditional(site)
                           ? (double)counts.taken / (double)counts.executed
                           : NAN};
    char text[256];
    size_t size = 0;
    const uint8_t *bytes = code_at(subject->code, instruction->pc, &size);
    spelled.length = bytes ? disassemble(bytes, size, spelled.address, text, sizeof text) : 0;
    spelled.text = !spelled.length  ? copy_string("(unknown)")
                   : spelled.target ? with_target(profile, text, instruction->site)
                                    : copy_string(text);
    return spelled;
}

struct place_in_listing {
    uint64_t next_address;
    const struct bough_frame *frame;
};

static void add_instruction(const struct disassembly *listing, size_t place,
                            struct place_in_listing *last, struct table *table)
{
    const struct cost_profile *profile = listing->profile;
    struct spelled_instruction spelled = spell_instruction(listing, place);
    const struct profiled_instruction *instruction = spelled.profiled;
    const struct costs *costs = &instruction->costs;
    const struct bough_frame *frame = instruction_frame(profile->subject, instruction);
    bool is_new_line = frame && frame->line &&
                       !(last->frame && last->frame->line == frame->line &&
                         strcmp(last->frame->file, frame->file) == 0);
    char *where = is_new_line ? format_string("%s:%u", base_name(frame->file), frame->line) : NULL;
    const char *mark = spelled.address != last->next_address ? "⋮" : spelled.is_target ? "›" : NULL;
    table_row(table,
              (struct cell[]){
                  cell_text(frame ? frame->file : NULL), cell_nonzero(frame ? frame->line : 0),
                  cell_share(costs->of[METRIC_CYCLES], profile->run_cycles),
                  cell_cost(costs, METRIC_INSTRUCTIONS),
                  table->for_people ? cell_nonzero(cost_of(costs, METRIC_MISPREDICTS))
                                    : cell_cost(costs, METRIC_MISPREDICTS),
                  cell_cost(costs, METRIC_CYCLES), DETAIL_CELLS(costs),
                  isnan(spelled.taken_share) ? cell_none() : cell_share(spelled.taken_share, 1),
                  cell_text(mark), cell_address(spelled.address), cell_text(spelled.text),
                  spelled.target ? cell_address(spelled.target) : cell_none(),
                  cell_text(locator_address(profile->subject->locator, instruction->site).module),
                  cell_text(locator_function(profile->subject->locator, instruction->site).name),
                  cell_text(where)});
    *last = (struct place_in_listing){spelled.address + spelled.length, frame};
    free(spelled.text);
    free(where);
}

bool tabulate_disassembly(const struct cost_profile *profile, struct table *table,
                          struct bough_error *error)
{
    static struct column columns[] = {{"file", COLUMN_FOR_PROGRAMS, NULL},
                                      {"line", COLUMN_FOR_PROGRAMS, NULL},
                                      {"time", COLUMN_FOR_PEOPLE, NULL},
                                      {"instructions", 0, "executed"},
                                      {"mispredicts", 0, "misses"},
                                      {"cycles", COLUMN_FOR_PROGRAMS, NULL},
                                      DETAIL_COLUMNS,
                                      {"taken_share", 0, "taken"},
                                      {"mark", COLUMN_FOR_PEOPLE, ""},
                                      {"address", 0, NULL},
                                      {"text", COLUMN_ELASTIC, "instruction"},
                                      {"target", COLUMN_FOR_PROGRAMS, NULL},
                                      {"module", COLUMN_FOR_PROGRAMS, NULL},
                                      {"function", COLUMN_FOR_PROGRAMS, NULL},
                                      {"where", COLUMN_FOR_PEOPLE, NULL}};
    struct subject *subject = profile->subject;
    if (!profile->is_timed)
        return fail(
            error,
            "%s: does not hold the code that ran; record it again with this bough, or drop --asm",
            subject->name);
    struct disassembly listing;
    disassembly_init(&listing, profile);
    size_t count = listing.functions.count, shown = table->limit ? MIN(table->limit, count) : count;
    table->limit = 0;
    summarise_profile(profile, table);
    use_cost_columns(profile, columns, COUNT_OF(columns), table);
    for (const struct listed_function *listed = listing.functions.items;
         listed < listing.functions.items + shown; listed++) {
        table_remark(table, "%s in %s: %.1f%% of the time",
                     subject->functions.list.items[listed->function].name,
                     function_module(&subject->functions, listed->function),
                     100 * profile->by_function.items[listed->function].of[METRIC_CYCLES] /
                         profile->run_cycles);
        struct place_in_listing last = {0};
        for (size_t i = 0; i < listed->count; i++)
            add_instruction(&listing, listed->first + i, &last, table);
        table_end_group(table);
    }
    table_remark(table, "› is a jump's target, and ⋮ follows code that did not run.%s",
                 shown < count ? " --function chooses other functions, and --top N shows more."
                               : "");
    remark_on_model(profile, table);
    disassembly_free(&listing);
    return true;
}
