#include "report/export/export.h"

/* The instructions that a fragment ran, or its branches if the trace has no instructions. */
static uint64_t fragment_weight(const struct program *program, uint32_t id)
{
    const struct fragment *fragment = &program->fragments.list.items[id];
    bool has_instructions =
        bough_reader_summary(program->subject->reader)->facts & BOUGH_INSTRUCTIONS;
    return fragment->count * (has_instructions ? fragment->instructions : fragment->is_last);
}

static bool choose_module(const struct program *program, uint32_t *module,
                          struct bough_error *error)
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

/* Finds, in a later trace, the module that the first was about. */
static bool find_module(const struct compiler_profile *profile, const struct subject *subject,
                        uint32_t *index, struct bough_error *error)
{
    const struct bough_module *module;
    for (*index = 0; (module = bough_reader_module(subject->reader, *index)); ++*index)
        if (*profile->build_id && strcmp(module->build_id, profile->build_id) == 0)
            return true;
    return fail(error,
                "%s: did not run the same build of %s, by its build id; leave that trace out",
                subject->name, profile->path);
}

static bool check_lines(const struct compiler_profile *profile, const struct symbolizer *symbolizer,
                        uint64_t mapped, struct bough_error *error)
{
    if (!*profile->build_id)
        return fail(error,
                    "%s: has no build id to show that it is the file that ran; link it with "
                    "-Wl,--build-id and record again",
                    profile->path);
    if (!symbolizer)
        return fail(error, "%s: is gone or was rebuilt, and its lines are needed; record again",
                    profile->path);
    return mapped > 0 ||
           fail(error, "%s: none of the run has source lines; build with -g%s and record again",
                profile->path,
                profile->format == &gcc_afdo_format ? "" : " -fdebug-info-for-profiling");
}

static bool add_module(struct compiler_profile *profile, const struct program *program,
                       uint32_t module, struct bough_error *error)
{
    struct subject *subject = program->subject;
    bool needs_lines = profile->format->needs_lines;
    uint64_t mapped = 0, base = bough_reader_module(subject->reader, module)->base;
    struct symbolizer *symbolizer = NULL;
    for (uint32_t id = 0; id < program->fragments.list.count; id++) {
        const struct fragment *fragment = &program->fragments.list.items[id];
        profile->coverage.total += fragment_weight(program, id);
        if (subject_site(subject, fragment->site)->module != module ||
            !subject_selects(subject, fragment->site))
            continue;
        symbolizer = needs_lines ? locator_symbolizer(subject->locator, fragment->site) : NULL;
        if (!needs_lines || (symbolizer && origins_are_usable(symbolizer_origins(
                                               symbolizer, fragment->start - base))))
            mapped += fragment_weight(program, id);
    }
    profile->coverage.mapped += mapped;
    return (!needs_lines || check_lines(profile, symbolizer, mapped, error)) &&
           profile->format->add(profile, program, module, symbolizer, error);
}

bool compiler_profile_add(struct compiler_profile *profile, struct subject *subject,
                          struct bough_error *error)
{
    struct program program;
    uint32_t module = 0;
    bool done = program_build(&program, subject, profile->format->counts_misses, error) &&
                (profile->path ? find_module(profile, subject, &module, error)
                               : choose_module(&program, &module, error));
    if (done && !profile->path) {
        profile->coverage.module = profile->path =
            copy_string(bough_reader_module(subject->reader, module)->path);
        profile->build_id = copy_string(bough_reader_module(subject->reader, module)->build_id);
    }
    done = done && add_module(profile, &program, module, error);
    program_free(&program);
    return done;
}

void compiler_profile_write(struct compiler_profile *profile)
{
    if (profile->format->write)
        profile->format->write(profile);
}

void compiler_profile_free(struct compiler_profile *profile)
{
    free(profile->path);
    free(profile->build_id);
    sample_tree_free(&profile->tree);
    interner_free(&profile->contexts);
    counted_keys_free(&profile->spans);
}
