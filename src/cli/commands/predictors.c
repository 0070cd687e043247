#include "cli/command.h"
#include "predict/listing.h"

static int run(const struct arguments *arguments)
{
    if (arguments->operand_count > 1)
        usage_error("predictors describes one at a time, but '%s' is a second",
                    arguments->operands[1]);
    struct render_options whole = {.format = arguments->render.format};
    if (arguments->top_given)
        whole.top = arguments->render.top;
    struct bough_error error;
    struct table *table = render_open(stdout, &whole);
    return finish_table(table, tabulate_predictors(arguments->operands[0], table, &error), &error);
}

const struct command command_predictors = {
    .name = "predictors",
    .summary = "List the predictors, their keys and defaults",
    .operands = "[SPEC]",
    .help = "List the predictors that 'bough sim' knows or, given one, explain its keys.\v"
            "Examples:\n"
            "  bough predictors\n"
            "  bough predictors gshare\n"
            "  bough predictors tage:tables=12    # with its storage",
    .traits = TAKES_TABLE_OPTIONS,
    .run = run,
};
