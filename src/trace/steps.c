#include "trace/steps.h"

#include "trace/native_reader.h"

const struct step *reader_steps(const struct bough_reader *reader, size_t *count)
{
    *count = 0;
    if (reader->operations->open_pass != native_open_pass)
        return NULL;
    const struct graph *graph = &((const struct native_reader *)reader)->graph;
    *count = graph->steps.count;
    return graph->steps.items;
}

struct bough_pass *open_pass_of_steps(struct bough_reader *reader,
                                      const struct bough_pass_options *options,
                                      struct bough_error *error)
{
    struct bough_pass_options numbered = *options;
    numbered.facts = (options->facts & reader->catalog.summary.facts) | STEP_NUMBERS;
    struct bough_pass *pass = native_open_pass(reader, &numbered, error);
    if (pass)
        pass->reader = reader;
    return pass;
}
