#include "tune/tune.h"

#include "base/files.h"
#include "base/output.h"
#include "base/programs.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "tune/jobs.h"
#include "tune/statistics.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wordexp.h>

enum {
    OPTION_BUILD = FIRST_LONG_OPTION,
    OPTION_TIME_ON,
    OPTION_ROUTE,
    OPTION_ROUNDS,
    OPTION_STATUS_ONLY
};
enum { MOST_ROUNDS = 500 };

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Where to put the fastest build", 0},
    {"build", OPTION_BUILD, "COMMAND", 0,
     "A shell command that builds PROGRAM with $CC and $CFLAGS, or $CXX and $CXXFLAGS", 0},
    {"time-on", OPTION_TIME_ON, "ARGUMENTS", 0,
     "Time it on these, as one quoted string, and not on those that train it", 0},
    {"route", OPTION_ROUTE, "GLOB", 0, "Try only matching routes; may be repeated", 0},
    {"rounds", OPTION_ROUNDS, "N", 0, "Times to run each build (chosen for the workload)", 0},
    {"status-only", OPTION_STATUS_ONLY, NULL, 0,
     "Check only the exit status, for a program whose output varies", 0},
    {0},
};

static struct tune_request request;
static const char *output_path;

static void take_option(int key, const char *value)
{
    static wordexp_t words;
    if (key == 'o') {
        output_path = value;
    } else if (key == OPTION_BUILD) {
        request.build = value;
    } else if (key == OPTION_ROUTE) {
        *array_push(&request.routes) = value;
    } else if (key == OPTION_ROUNDS) {
        request.rounds = parse_count("--rounds", value, FEWEST_VALUES, MOST_ROUNDS);
    } else if (key == OPTION_STATUS_ONLY) {
        request.compares_only_status = true;
    } else if (wordexp(value, &words, WRDE_NOCMD) == 0) {
        request.timing = words.we_wordv;
    } else {
        usage_error("--time-on takes arguments alone, without pipes or redirections, not '%s'",
                    value);
    }
}

/* Each run reads the input afresh, which only a file allows. */
static char *name_input(void)
{
    enum { WAIT_MILLISECONDS = 100 };
    struct stat status;
    bool is_open = fstat(STDIN_FILENO, &status) == 0;
    struct pollfd input = {STDIN_FILENO, .events = POLLIN};
    char *path = is_open && S_ISREG(status.st_mode) ? realpath("/dev/stdin", NULL) : NULL;
    if (!path && is_open && (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode)) &&
        poll(&input, 1, WAIT_MILLISECONDS) > 0 && input.revents & POLLIN)
        usage_error("the program runs many times, so its input must be a file; give it with <");
    return path ? path : copy_string("/dev/null");
}

static bool keep_build(const char *path, struct bough_error *error)
{
    file_image image = {0};
    struct output output = {.fd = -1};
    bool done = read_whole_file(path, &image, error) && output_open(&output, output_path, error);
    done = done && output_write(&output, image.items, image.count, error) &&
           output_publish(&output, error);
    /* Whoever may read it may run it. */
    struct stat status;
    if (done && output.destination && stat(output.destination, &status) == 0)
        chmod(output.destination,
              status.st_mode | (status.st_mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2);
    output_close(&output);
    free(image.items);
    return done;
}

static bool show_result(const struct tuning *tuning, const struct arguments *arguments,
                        struct bough_error *error)
{
    struct table *table = render_open(stdout, &arguments->render);
    bool is_for_people = table->for_people;
    tabulate_tuning(tuning, table);
    if (!render_close(table, error))
        return false;
    if (tuning->kept)
        print_recipe(tuning, is_for_people ? stdout : stderr);
    else
        print_message("nothing is reliably faster; %s is a copy of the original", output_path);
    return true;
}

static int run(const struct arguments *arguments)
{
    if (!output_path || strcmp(output_path, "-") == 0)
        usage_error("name a file for the fastest build with -o");
    if (arguments->operand_count == 0)
        usage_error("name the program and its arguments after --");
    char *program = find_program(arguments->operands[0]);
    char *input = name_input();
    will_read(program, "the program itself");
    will_read(input, "the program's input");
    for (char *const *word = request.timing; word && *word; word++)
        will_read(*word, "an input of the program");
    will_write(output_path, OUTPUT_OTHER);
    request.training = arguments->operands;
    request.input = input;

    jobs_catch_signals();
    struct bough_error error;
    struct tuning tuning;
    bool done = tuning_begin(&tuning, &request, &error) && build_candidates(&tuning, &error) &&
                race_candidates(&tuning, &error) &&
                keep_build(tuning.candidates.items[tuning.kept].path, &error) &&
                show_result(&tuning, arguments, &error);
    tuning_free(&tuning);
    free(program);
    free(input);
    if (jobs_interruption()) {
        signal(jobs_interruption(), SIG_DFL);
        raise(jobs_interruption());
    }
    return done ? finish_output() : print_error(&error);
}

const struct command command_tune = {
    .name = "tune",
    .summary = "Build a program by every profile-guided route, and keep the fastest",
    .operands = "-o FILE -- PROGRAM [ARGUMENT...]",
    .help = "Trains on the workload, builds by each route that the installed tools allow, checks "
            "each build's output, and times them in turns. Without --build it tries only BOLT. All "
            "this happens in a copy of the current folder.\v"
            "Examples:\n"
            "  bough tune --build make -o app.fast -- ./app small.txt\n"
            "  bough tune --build 'cmake -B b && cmake --build b' --time-on large.txt -o app.fast "
            "-- b/app small.txt\n"
            "  bough tune -o app.fast -- ./app small.txt",
    .traits = RUNS_PROGRAM | TAKES_TABLE_OPTIONS,
    .options = options,
    .take_option = take_option,
    .run = run,
};
