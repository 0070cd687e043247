#include "analysis/profile/lines.h"

static int by_cycles(const void *left, const void *right)
{
    const struct profiled_line *a = left, *b = right;
    double x = a->costs.of[METRIC_CYCLES], y = b->costs.of[METRIC_CYCLES];
    if (x != y)
        return x > y ? -1 : 1;
    return a->site != b->site ? (a->site > b->site) - (a->site < b->site)
                              : (a->line > b->line) - (a->line < b->line);
}

line_list profile_lines(const struct cost_profile *profile, bool by_function)
{
    struct subject *subject = profile->subject;
    line_list lines = {0};
    struct interner files = {0}, keys = {0};
    ARRAY(double) heaviest = {0};
    for (size_t i = 0; i < profile->code.instructions.count; i++) {
        const struct profiled_instruction *instruction = &profile->code.instructions.items[i];
        if (!subject_selects(subject, instruction->site))
            continue;
        const struct bough_frame *frame = instruction_frame(subject, instruction);
        struct profiled_line line = {frame ? frame->file : "", frame ? frame->line : 0,
                                     .site = instruction->site};
        uint32_t key[] = {
            intern(&files, line.file, strlen(line.file), NULL), line.line,
            by_function || !*line.file ? function_of_site(&subject->functions, line.site) : 0};
        bool is_new;
        uint32_t id = intern(&keys, key, sizeof key, &is_new);
        array_extend(&lines, id + 1);
        if (is_new)
            lines.items[id] = line;
        costs_add(&lines.items[id].costs, &instruction->costs);
        if (instruction->costs.of[METRIC_CYCLES] > array_extend(&heaviest, id + 1)[id]) {
            heaviest.items[id] = instruction->costs.of[METRIC_CYCLES];
            lines.items[id].site = instruction->site;
        }
    }
    qsort(array_extend(&lines, 0), lines.count, sizeof *lines.items, by_cycles);
    interner_free(&files);
    interner_free(&keys);
    free(heaviest.items);
    return lines;
}
