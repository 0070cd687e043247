#include "report/annotate.h"
#include "cli/view.h"

enum { OPTION_ASM = FIRST_LONG_OPTION, LISTED_FUNCTIONS = 3 };

static const struct argp_option options[] = {
    {"asm", OPTION_ASM, NULL, 0,
     "Machine code, in place of source; --top then counts functions (3)", 0},
    {0},
};

static struct profile_request request = {.parts = PROFILE_CODE};
static bool of_machine_code, top_given;

static void take_option(int key, const char *value)
{
    (void)value;
    of_machine_code |= key == OPTION_ASM;
}

static bool tabulate(struct subject *subject, struct table *table, struct bough_error *error)
{
    if (!top_given && table->for_people)
        table->limit = subject->filter.functions.count ? 0
                       : of_machine_code               ? LISTED_FUNCTIONS
                                                       : table->limit;
    struct cost_profile profile;
    bool done = profile_costs(&profile, subject, &request, error);
    if (done && of_machine_code)
        done = tabulate_disassembly(&profile, table, error);
    else if (done)
        tabulate_source(&profile, table);
    cost_profile_free(&profile);
    return done;
}

static int run(const struct arguments *arguments)
{
    request.exact = arguments->exact;
    top_given = arguments->top_given;
    return view_trace(arguments, tabulate);
}

const struct command command_annotate = {
    .name = "annotate",
    .summary = "Show source or machine code with the cost of each line",
    .operands = "[TRACE]",
    .help = "Shows the costliest source lines among their neighbours, or all of a --function. With "
            "--asm, shows the instructions that ran, from the trace itself.\v"
            "Examples:\n"
            "  bough annotate\n"
            "  bough annotate --function inflate\n"
            "  bough annotate --asm --function inflate",
    .traits = VIEWS_TRACE | MODELS_CORE | SAMPLES_RUN,
    .options = options,
    .take_option = take_option,
    .run = run,
};
