#include "report/export/export.h"

uint64_t fragment_weight(const struct program *program, uint32_t id)
{
    const struct fragment *fragment = &program->fragments.list.items[id];
    bool has_instructions =
        bough_reader_summary(program->subject->reader)->facts & BOUGH_INSTRUCTIONS;
    return fragment->count * (has_instructions ? fragment->instructions : fragment->is_last);
}

uint64_t program_weight(const struct program *program)
{
    uint64_t total = 0;
    for (uint32_t id = 0; id < program->fragments.list.count; id++)
        total += fragment_weight(program, id);
    return total;
}

bool choose_module(const struct program *program, uint32_t *module, struct bough_error *error)
{
    struct subject *subject = program->subject;
    if (subject_note(subject, "level"))
        return fail(error,
                    "%s: is from 'bough cc --instrument', whose addresses are made up; export a "
                    "recording of an ordinary build, or see 'bough correlate -o'",
                    subject->name);
    ARRAY(uint64_t) weights = {0};
    for (uint32_t id = 0; id < program->fragments.list.count; id++) {
        uint32_t site = program->fragments.list.items[id].site;
        uint32_t index = subject_site(subject, site)->module;
        if (index != BOUGH_NO_MODULE && subject_selects(subject, site) &&
            (subject->filter.modules.count > 0 || !site_is_in_library(subject, site)) &&
            *bough_reader_module(subject->reader, index)->path != '[')
            array_extend(&weights, index + 1)[index] += fragment_weight(program, id);
    }
    size_t candidates = 0;
    for (uint32_t i = 0; i < weights.count; i++)
        if (weights.items[i] > 0 &&
            (candidates++ == 0 || weights.items[i] > weights.items[*module]))
            *module = i;
    free(weights.items);
    if (candidates == 0)
        return fail(error,
                    "%s: no selected branch is in a program's file; 'bough info --modules' lists "
                    "the names for --module",
                    subject->name);
    return candidates == 1 || subject->filter.modules.count == 0 ||
           fail(error, "%s: --module matches %zu modules, and a profile is of one; name it",
                subject->name, candidates);
}
