#include "analysis/subject.h"
#include "base/task.h"
#include "symbols/source_files.h"

#include <string.h>

enum verdict { UNJUDGED, SELECTED, REJECTED };

void subject_init(struct subject *subject, const char *name, struct bough_reader *reader,
                  const struct filter *filter)
{
    unsigned cores = available_cores();
    *subject = (struct subject){.name = name,
                                .reader = reader,
                                .locator = locator_open(reader),
                                .filter = *filter,
                                .workers = cores > 1 ? cores : 0};
    subject->functions = (struct function_table){.reader = reader, .locator = subject->locator};
}

void subject_close(struct subject *subject)
{
    locator_close(subject->locator);
    bough_reader_close(subject->reader);
    free(subject->verdicts.items);
    free(subject->spans.items);
    design_free(subject->core);
    if (subject->code)
        code_free(subject->code);
    free(subject->code);
    function_table_free(&subject->functions);
    free(subject->census.counts);
    free(subject->census.instructions);
    free(subject->census.chunk_conditionals.items);
    free(subject->census.by_event.items);
    free(subject->census.by_site.items);
    *subject = (struct subject){0};
}

const struct design *subject_core(struct subject *subject)
{
    if (!subject->core)
        subject->core = design_parse_core(NULL, NULL, &(struct bough_error){0});
    return subject->core;
}

bool subject_load_code(struct subject *subject, struct bough_error *error)
{
    if (subject->code)
        return true;
    subject->code = allocate(1, sizeof *subject->code);
    return code_load(subject->code, subject->reader, error);
}

bool subject_is_timed(const struct subject *subject)
{
    const unsigned needed = BOUGH_UNCONDITIONALS | BOUGH_TARGETS | BOUGH_INSTRUCTIONS;
    return subject->code && subject->code->ranges.count > 0 &&
           (bough_reader_summary(subject->reader)->facts & needed) == needed;
}

bool subject_has_caches(const struct subject *subject)
{
    return subject_note(subject, "caches") != NULL;
}

/* Also where it has no branch. */
static bool ran_inlined(struct subject *subject, const char *glob)
{
    if (!subject_load_code(subject, &(struct bough_error){0}))
        return false;
    for (size_t i = 0; i < subject->code->lines.count; i++)
        for (const struct bough_frame *frame = subject->code->lines.items[i].frame;
             frame && frame->inlined_at; frame = frame->inlined_at)
            if (symbol_matches(glob, frame->function))
                return true;
    return false;
}

char *advise_on_absent_function(struct subject *subject, const char *glob)
{
    char *advice = advise_on_function(subject->locator, glob);
    if (!advice)
        return NULL;
    char *text = strstr(advice, "inlined") ? format_string("never ran as a function: %s", advice)
                 : ran_inlined(subject, glob)
                     ? copy_string("was inlined everywhere; name its caller, or mark it noinline")
                     : format_string("never ran; %s", advice);
    free(advice);
    return text;
}

bool subject_selects(struct subject *subject, uint32_t site)
{
    if (!filter_picks_sites(&subject->filter))
        return true;
    if (site >= subject->verdicts.count)
        array_extend(&subject->verdicts, site + 1);
    uint8_t *verdict = &subject->verdicts.items[site];
    if (*verdict == UNJUDGED)
        *verdict =
            filter_selects_site(&subject->filter, subject->locator, site) ? SELECTED : REJECTED;
    return *verdict == SELECTED;
}

bool subject_selects_any(struct subject *subject)
{
    for (uint32_t site = 0; site < subject_site_count(subject); site++)
        if (subject_selects(subject, site))
            return true;
    return !filter_picks_sites(&subject->filter);
}

bool subject_selects_stream(const struct subject *subject, const struct bough_stream *stream)
{
    const struct filter *filter = &subject->filter;
    return (!filter->thread || filter->thread == stream->thread) &&
           (!filter->process || filter->process == stream->process);
}

const struct bough_site *subject_site(const struct subject *subject, uint32_t site)
{
    uint32_t count;
    return &bough_reader_sites(subject->reader, &count)[site];
}

bool site_is_in_library(const struct subject *subject, uint32_t site)
{
    const char *module = locator_address(subject->locator, site).module;
    return is_library_module(module) || strcmp(module, "[vdso]") == 0;
}

uint32_t subject_site_count(const struct subject *subject)
{
    uint32_t count;
    bough_reader_sites(subject->reader, &count);
    return count;
}

const char *subject_note(const struct subject *subject, const char *key)
{
    const char *text, *found;
    for (size_t i = 0; (text = bough_reader_note(subject->reader, i, &found)); i++)
        if (strcmp(found, key) == 0)
            return text;
    return NULL;
}

static struct bough_stream selected_totals(const struct subject *subject)
{
    const struct bough_summary *summary = bough_reader_summary(subject->reader);
    if (subject_is_cut(subject))
        return subject->census.totals;
    if ((!subject->filter.thread && !subject->filter.process) || summary->threads <= 1)
        return (struct bough_stream){.instructions = summary->instructions,
                                     .conditionals = summary->conditionals};
    struct bough_stream totals = {0};
    const struct bough_stream *stream;
    for (uint32_t i = 0; (stream = bough_reader_stream(subject->reader, i)); i++) {
        if (subject_selects_stream(subject, stream)) {
            totals.instructions += stream->instructions;
            totals.conditionals += stream->conditionals;
        }
    }
    return totals;
}

uint64_t subject_instructions(const struct subject *subject)
{
    return selected_totals(subject).instructions;
}

uint64_t subject_conditionals(const struct subject *subject)
{
    return selected_totals(subject).conditionals;
}

int subject_compare_sites(const struct subject *subject, uint32_t a, uint32_t b)
{
    uint64_t left = subject_site(subject, a)->pc, right = subject_site(subject, b)->pc;
    if (left != right)
        return left < right ? -1 : 1;
    return (a > b) - (a < b);
}
