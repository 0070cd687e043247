#include "analysis/correlation/correlation_view.h"
#include "analysis/correlation/profile_file.h"
#include "analysis/correlation/training.h"
#include "cli/messages.h"
#include "cli/output_stream.h"
#include "cli/view.h"

enum { OPTION_TEST = FIRST_LONG_OPTION, OPTION_WEIGHTS, OPTION_LEAST_GAIN, OPTION_PATHS };

static const struct argp_option options[] = {
    {"depth", 'k', "N", 0, "Branches of history (8)", 0},
    {"output", 'o', "PROFILE", 0, "Write a profile for 'bough cc --optimize'", 0},
    {"test", OPTION_TEST, "TRACE", 0, "Score the predictions on this other run", 0},
    {"weights", OPTION_WEIGHTS, "N,N...", 0, "Give the inputs these shares, whatever their lengths",
     0},
    {"least-gain", OPTION_LEAST_GAIN, "N", 0,
     "Misses that each step of a path must save (one in 100,000 branches)", 0},
    {"paths", OPTION_PATHS, NULL, 0, "A row per path that predicts", 0},
    {0},
};

static uint32_t depth = UINT32_MAX;
static const char *output_path, *test_path;
static ARRAY(double) weights;
static struct correlation_view view = {.least_gain = -1};

static void take_weights(const char *value)
{
    char *list = copy_string(value);
    for (char *rest = list; rest;)
        if ((*array_push(&weights) = parse_amount("--weights", strsep(&rest, ","), "")) == 0)
            usage_error("--weights must be above 0; leave out an input that should not count");
    free(list);
}

static void take_option(int key, const char *value)
{
    if (key == 'k')
        depth = (uint32_t)parse_count("-k", value, 0, MAX_DEPTH);
    else if (key == 'o')
        output_path = value;
    else if (key == OPTION_TEST)
        test_path = value;
    else if (key == OPTION_WEIGHTS)
        take_weights(value);
    else if (key == OPTION_LEAST_GAIN)
        view.least_gain = parse_amount("--least-gain", value, "");
    else
        view.by_path = true;
}

/* Free the profile whether or not this succeeds. */
static bool load(struct profile *profile, const char *path, uint32_t wanted_depth,
                 const struct arguments *arguments, struct bough_error *error)
{
    if (is_profile_file(path))
        return profile_read(profile, path, error);
    struct subject subject;
    bool done = open_subject(&subject, arguments, path, error) &&
                profile_train(profile, &subject, wanted_depth, error);
    subject_close(&subject);
    if (done && output_path && interner_count(&profile->files) == 0)
        return fail(error, "%s: is not from 'bough cc --instrument', as a profile must be; drop -o",
                    path);
    return done;
}

static bool train(struct profile *merged, char *const *paths, size_t count,
                  const struct arguments *arguments, struct bough_error *error)
{
    struct profile *inputs = allocate(count, sizeof *inputs);
    uint32_t least = depth;
    bool done = true;
    for (size_t i = 0; i < count && done; i++) {
        done = load(&inputs[i], paths[i], depth == UINT32_MAX ? DEFAULT_DEPTH : depth, arguments,
                    error);
        if (done && depth != UINT32_MAX && inputs[i].depth < depth)
            print_message("%s: has depth %u, so that is the depth used", paths[i], inputs[i].depth);
        least = MIN(least, inputs[i].depth);
    }
    if (done && count == 1 && inputs->depth == least) {
        *merged = *inputs;
        count = 0;
    } else if (done) {
        profile_init(merged, least);
        profile_merge_all(merged, inputs, weights.items, count);
    }
    for (size_t i = 0; i < count; i++)
        profile_free(&inputs[i]);
    free(inputs);
    return done;
}

static bool add_test(struct profile *merged, const struct arguments *arguments,
                     struct bough_error *error)
{
    struct profile test = {0};
    size_t known = merged->decisions.count;
    bool done = load(&test, test_path, merged->depth, arguments, error);
    if (done)
        profile_merge(merged, &test, TESTING, 1);
    if (done && merged->decisions.count == known + test.decisions.count)
        done = fail(error, "%s: shares no branch with the training runs; trace the same build",
                    test_path);
    profile_free(&test);
    view.scored = TESTING;
    return done;
}

static int run(const struct arguments *arguments)
{
    static char *const default_paths[] = {"trace.bough"};
    char *const *paths = arguments->operand_count ? arguments->operands : default_paths;
    size_t count = (size_t)MAX(arguments->operand_count, 1);
    if (weights.count && weights.count != count)
        usage_error("--weights has %zu numbers for %zu inputs", weights.count, count);
    if (output_path && strcmp(output_path, "-") == 0)
        usage_error("-o - would mix the profile with the table; name a file");
    /* A profile may be added to in place. */
    for (size_t i = 0; i < count; i++)
        will_read(is_profile_file(paths[i]) ? NULL : paths[i], "the trace itself");
    will_read(test_path, "the input of --test");
    will_write(output_path, OUTPUT_OTHER);
    struct bough_error error;
    struct output output = {.fd = -1};
    struct profile profile = {0};
    bool done = (!output_path || output_open(&output, output_path, &error)) &&
                train(&profile, paths, count, arguments, &error) &&
                (!output_path || profile_write(&profile, &output, &error)) &&
                (!test_path || add_test(&profile, arguments, &error));
    output_close(&output);
    struct table *table = render_open(stdout, &arguments->render);
    view.filter = arguments->filter;
    if (view.least_gain < 0)
        view.least_gain = LEAST_GAIN_SHARE * (double)profile_length(&profile);
    if (done)
        tabulate_correlation(&profile, &view, table);
    profile_free(&profile);
    return finish_table(table, done, &error);
}

const struct command command_correlate = {
    .name = "correlate",
    .summary = "Find the paths that predict each branch, and write a profile",
    .operands = "[INPUT...]",
    .help =
        "Compares one fixed prediction for each branch with one for each path that leads to it. "
        "The inputs are traces and earlier profiles, and are added up.\v"
        "Examples:\n"
        "  bough correlate\n"
        "  bough correlate -k 12 --paths --function parse\n"
        "  bough correlate -o app.profile small.bough large.bough --test other.bough",
    .traits = VIEWS_TRACE | UPDATES_OPERANDS,
    .options = options,
    .take_option = take_option,
    .run = run,
};
