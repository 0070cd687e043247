#include "cli/command.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/messages.h"
#include "predict/cpus.h"
#include "symbols/source_files.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

enum {
    OPTION_FORMAT = 0x1000,
    OPTION_TOP,
    OPTION_SOURCE_MAP,
    OPTION_FROM,
    OPTION_COLUMNS,
    OPTION_DECIMAL,
    OPTION_PARTIAL,
    OPTION_MODULE,
    OPTION_FUNCTION,
    OPTION_WITHIN,
    OPTION_PART,
    OPTION_INSTRUCTIONS,
    OPTION_PHASE,
    OPTION_PHASE_INTERVAL,
    OPTION_CPU,
    OPTION_EXACT,
    OPTION_PROCESS,
    OPTION_THREAD,
    OPTION_HELP,
};

static const struct argp_option table_options[] = {
    {NULL, 0, NULL, 0, "Output:", 10},
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv, json or markdown", 0},
    {"top", OPTION_TOP, "N", 0, "Rows of text to show (20; 0 for all). CSV and JSON hold all", 0},
    {"source-map", OPTION_SOURCE_MAP, "OLD=NEW", 0,
     "Sources that were built in folder OLD are now in NEW; may be repeated", 0},
    {0},
};

static const struct argp_option input_options[] = {
    {NULL, 0, NULL, 0, "Input:", 11},
    {"from", OPTION_FROM, "FORMAT", 0, "The trace's format, if its content does not tell", 0},
    {"columns", OPTION_COLUMNS, "LIST", 0,
     "A text trace's columns: address, taken, target, kind, instructions, or - to skip one", 0},
    {"decimal", OPTION_DECIMAL, NULL, 0, "A text trace's addresses are decimal", 0},
    {"partial", OPTION_PARTIAL, NULL, 0, "Read what there is of a trace that was cut short", 0},
    {0},
};

static const struct argp_option filter_options[] = {
    {NULL, 0, NULL, 0, "Filters:", 12},
    {"module", OPTION_MODULE, "GLOB", 0, "Only modules whose name matches; may be repeated", 0},
    {"function", OPTION_FUNCTION, "GLOB", 0, "Only functions whose name matches; may be repeated",
     0},
    {"within", OPTION_WITHIN, "GLOB", 0,
     "Only these functions, with all that they call; may be repeated", 0},
    {"part", OPTION_PART, "NAME", 0, "Only this part, of a recording with --markers", 0},
    {"instructions", OPTION_INSTRUCTIONS, "FROM:TO", 0,
     "Only this stretch of each thread, such as 2G:2.5G; an end may be left out", 0},
    {"phase", OPTION_PHASE, "NAME", 0, "Only this phase of 'bough phases --program'", 0},
    {"phase-interval", OPTION_PHASE_INTERVAL, "N", 0, "The --interval that it was found with", 0},
    {"process", OPTION_PROCESS, "N", 0, "Only the Nth process, counting from 1", 0},
    {"thread", OPTION_THREAD, "N", 0, "Only the Nth thread, counting from 1", 0},
    {0},
};

static const struct argp_option core_options[] = {
    {NULL, 0, NULL, 0, "The model:", 9},
    {"cpu", OPTION_CPU, "NAME", 0, "The core to model: " CPU_NAMES, 0},
    {"predictor", 'p', "SPEC", 0, "Simulate this predictor in place of the core's own", 0},
    {0},
};

static const struct argp_option sampling_options[] = {
    {"exact", OPTION_EXACT, NULL, 0, "Simulate all of a long trace, not windows of it", 9},
    {0},
};

static const struct argp_option help_options[] = {
    {"help", OPTION_HELP, NULL, 0, "Show this help", -1},
    {0},
};

/* A process runs one command. */
static const struct command *current;
static const char *text_columns;
static bool is_decimal;
static struct arguments parsed = {.render.top = DEFAULT_TOP};

static _Noreturn void exit_refusing(void)
{
    exit(current->traits & RUNS_PROGRAM ? EXIT_BOUGH_FAILED : EXIT_BAD_INPUT);
}

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char problem[1024];
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    print_message("%s; see 'bough %s --help'", problem, current->name);
    exit_refusing();
}

void will_read(const char *path, const char *role)
{
    struct bough_error error;
    if (path && !guard_input(path, role, &error)) {
        print_error(&error);
        exit_refusing();
    }
}

void will_write(const char *path, enum output_kind kind)
{
    struct bough_error error;
    if (path && !guard_output(path, kind, &error)) {
        print_error(&error);
        exit_refusing();
    }
}

/* Any part of a SPEC may be a path, and a folder's sources are read. */
void will_load(const char *spec)
{
    static const char role[] = "a predictor's source";
    char *parts = copy_string(spec ? spec : "");
    will_read(spec, role);
    for (char *rest = parts, *part; (part = strsep(&rest, ":+,="));) {
        will_read(part, role);
        char *pattern = format_string("%s/*.[ch]*", part);
        glob_t files = {0};
        if (*part)
            glob(pattern, 0, NULL, &files);
        for (size_t i = 0; i < files.gl_pathc; i++)
            will_read(files.gl_pathv[i], role);
        globfree(&files);
        free(pattern);
    }
    free(parts);
}

/* A program's word can name a file as FILE, --key=FILE, -kFILE or @FILE. */
static void guard_program_word(const char *word)
{
    static const char role[] = "one of the program's arguments";
    const char *value = strchr(word, '=');
    will_read(word, role);
    will_read(value ? value + 1 : NULL, role);
    will_read(word[0] == '@' ? word + 1 : word[0] == '-' && word[1] ? word + 2 : NULL, role);
}

static void guard_operands(void)
{
    if (current->traits & (FORWARDS_WORDS | UPDATES_OPERANDS))
        return;
    if (current->traits & RUNS_PROGRAM) {
        for (int i = 1; i < parsed.operand_count; i++)
            guard_program_word(parsed.operands[i]);
        return;
    }
    for (int i = 0; i < MAX(parsed.operand_count, 1); i++)
        will_read(parsed.operand_count ? parsed.operands[i] : "trace.bough", "the trace itself");
}

uint64_t parse_count(const char *option, const char *value, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t count = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno || count < least || count > most)
        usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
                    least, most, value);
    return count;
}

double parse_amount(const char *option, const char *value, const char *unit)
{
    char *end;
    double amount = strtod(value, &end);
    if (end == value || (*end && strcmp(end, unit) != 0) || !(amount >= 0 && amount <= 1e9))
        usage_error("%s takes a number from 0 to 1e9, such as 2.5, not '%s'", option, value);
    return amount;
}

enum metric parse_metric(const char *option, const char *value)
{
    enum metric metric;
    if (!metric_named(value, &metric))
        usage_error("%s takes cycles, instructions, mispredicts, l1d_misses or ll_misses, not '%s'",
                    option, value);
    return metric;
}

const struct cpu *parse_cpu(const char *value)
{
    if (!cpu_named(value))
        usage_error("--cpu takes one of %s, not '%s'", CPU_NAMES, value);
    return cpu_named(value);
}

static enum table_format parse_format(const char *value)
{
    static const char *const names[] = {[FORMAT_TEXT] = "text",
                                        [FORMAT_CSV] = "csv",
                                        [FORMAT_JSON] = "json",
                                        [FORMAT_MARKDOWN] = "markdown"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(value, names[i]) == 0)
            return (enum table_format)i;
    usage_error("--format takes text, csv, json or markdown, not '%s'", value);
}

/* A count such as 1500, 1,500, 1.5k or 2e9. An empty one is `absent`. */
static bool read_instructions(const char *text, size_t length, uint64_t absent, uint64_t *count)
{
    static const char suffixes[] = "KMGT";
    char digits[48] = "", *end;
    size_t used = 0;
    for (size_t i = 0; i < length && used + 1 < sizeof digits; i++)
        if (text[i] != ',' || strspn(text + i + 1, "0123456789") != 3)
            digits[used++] = text[i];
    long double number = strtold(digits, &end);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    for (const char *power = suffixes; suffix && power <= suffix; power++)
        number *= 1000;
    bool is_valid = isdigit((unsigned char)*digits) && !end[suffix != NULL] && number < 1e18L;
    *count = is_valid ? (uint64_t)(number + 0.5L) : absent;
    return is_valid || length == 0;
}

static void parse_window(const char *value, struct filter *filter)
{
    const char *colon = strchr(value, ':');
    if (!colon || !read_instructions(value, (size_t)(colon - value), 0, &filter->from) ||
        !read_instructions(colon + 1, strlen(colon + 1), UINT64_MAX, &filter->to) ||
        filter->from >= filter->to)
        usage_error("--instructions takes FROM:TO with FROM below TO, such as 2G:2.5G or :1000000, "
                    "not '%s'",
                    value);
}

static const char *only_one(const char *option, const char *earlier, const char *value)
{
    if (earlier && strcmp(earlier, value) != 0)
        usage_error("%s takes one name; run the command once for each", option);
    return value;
}

static int print_help(const struct argp *argp)
{
    char name[64];
    snprintf(name, sizeof name, "bough %s", current->name);
    struct draft page;
    argp_help(argp, draft_begin(&page), ARGP_HELP_STD_HELP, name);
    char *text = draft_finish(&page);
    /* argp may leave the last line of the examples unended. */
    printf("%s%s", text, page.size > 0 && text[page.size - 1] == '\n' ? "" : "\n");
    free(text);
    return finish_output();
}

static error_t take_shared_option(int key, char *value, struct argp_state *state)
{
    switch (key) {
    case OPTION_FORMAT:
        parsed.render.format = parse_format(value);
        return 0;
    case OPTION_TOP:
        parsed.render.top = parse_count("--top", value, 0, UINT32_MAX);
        parsed.top_given = true;
        return 0;
    case OPTION_SOURCE_MAP:
        if (!source_map_add(value))
            usage_error("--source-map takes two folders as OLD=NEW, not '%s'", value);
        return 0;
    case OPTION_FROM:
        parsed.from = value;
        return 0;
    case OPTION_COLUMNS:
        text_columns = value;
        return 0;
    case OPTION_DECIMAL:
        is_decimal = true;
        return 0;
    case OPTION_PARTIAL:
        parsed.open_flags |= BOUGH_OPEN_PARTIAL;
        return 0;
    case OPTION_MODULE:
        globs_add(&parsed.filter.modules, value);
        return 0;
    case OPTION_FUNCTION:
        globs_add(&parsed.filter.functions, value);
        return 0;
    case OPTION_WITHIN:
        globs_add(&parsed.filter.regions, value);
        return 0;
    case OPTION_PART:
        parsed.filter.part = only_one("--part", parsed.filter.part, value);
        return 0;
    case OPTION_INSTRUCTIONS:
        parse_window(value, &parsed.filter);
        return 0;
    case OPTION_PHASE:
        parsed.filter.phase = only_one("--phase", parsed.filter.phase, value);
        return 0;
    case OPTION_PHASE_INTERVAL:
        parsed.filter.phase_interval = parse_count("--phase-interval", value, 1, INT64_MAX);
        return 0;
    case OPTION_CPU:
        parsed.cpu = parse_cpu(value)->name;
        return 0;
    case 'p':
        parsed.predictor = value;
        return 0;
    case OPTION_EXACT:
        parsed.exact = true;
        return 0;
    case OPTION_PROCESS:
        parsed.filter.process = (uint32_t)parse_count("--process", value, 1, UINT32_MAX);
        return 0;
    case OPTION_THREAD:
        parsed.filter.thread = (uint32_t)parse_count("--thread", value, 1, UINT32_MAX);
        return 0;
    case OPTION_HELP:
        exit(print_help(state->root_argp));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t take_own_option(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT) {
        state->err_stream = NULL; /* No second line of advice, and no exit. */
    } else if (key == ARGP_KEY_ARGS) {
        parsed.operands = state->argv + state->next;
        parsed.operand_count = state->argc - state->next;
    } else if (key > 0 && key < OPTION_FORMAT) {
        current->take_option(key, value);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* getopt writes its complaint, with the user's bytes as they are, to stderr. glibc lets that
 * variable be set, so the line is caught and printed like any other. */
static void parse_words(const struct argp *argp, int argc, char **argv)
{
    static char complaint[1024];
    FILE *real_stderr = stderr;
    stderr = fmemopen(complaint, sizeof complaint - 1, "w");
    if (!stderr) {
        stderr = real_stderr;
        out_of_memory();
    }
    unsigned flags = ARGP_NO_HELP | (current->traits & RUNS_PROGRAM ? ARGP_IN_ORDER : 0);
    error_t failure = argp_parse(argp, argc, argv, flags, NULL, NULL);
    fclose(stderr);
    stderr = real_stderr;
    if (!failure)
        return;
    const char *after_name = strstr(complaint, ": ");
    if (!after_name)
        usage_error("%s", strerror(failure));
    usage_error("%.*s", (int)strlen(after_name) - 3, after_name + 2);
}

int run_command(const struct command *command, int argc, char **argv)
{
    static const struct {
        unsigned trait;
        struct argp argp;
    } groups[] = {
        {TAKES_TABLE_OPTIONS, {.options = table_options, .parser = take_shared_option}},
        {TAKES_INPUT_OPTIONS, {.options = input_options, .parser = take_shared_option}},
        {TAKES_FILTERS, {.options = filter_options, .parser = take_shared_option}},
        {MODELS_CORE, {.options = core_options, .parser = take_shared_option}},
        {SAMPLES_RUN, {.options = sampling_options, .parser = take_shared_option}},
        {0, {.options = help_options, .parser = take_shared_option}},
    };
    struct argp_child children[COUNT_OF(groups) + 1] = {{0}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if ((command->traits & groups[i].trait) == groups[i].trait)
            children[count++].argp = &groups[i].argp;

    current = command;
    parsed.operands = argv + argc;
    struct argp argp = {.options = command->options,
                        .parser = take_own_option,
                        .args_doc = command->operands,
                        .doc = command->help,
                        .children = children};
    if (command->traits & FORWARDS_WORDS && (argc == 1 || strcmp(argv[1], "--help") != 0)) {
        parsed.operands = argv + 1;
        parsed.operand_count = argc - 1;
    } else {
        parse_words(&argp, argc, argv);
    }
    if (text_columns || is_decimal) /* As bough_reader_open takes them. */
        parsed.from =
            format_string("%s%s%s%s", parsed.from ? parsed.from : "", is_decimal ? ":decimal" : "",
                          text_columns ? ":" : "", text_columns ? text_columns : "");
    guard_operands();
    if (!(command->traits & (RUNS_PROGRAM | FORWARDS_WORDS)))
        signal(SIGXFSZ, SIG_IGN); /* So that the write fails, with a message. */
    will_load(parsed.predictor);
    return command->run(&parsed);
}

const char *trace_operand(const struct arguments *arguments)
{
    if (arguments->operand_count > 1)
        usage_error("%s reads one trace, but '%s' is a second", current->name,
                    arguments->operands[1]);
    return arguments->operand_count ? arguments->operands[0] : "trace.bough";
}

int finish_table(struct table *table, bool done, struct bough_error *error)
{
    progress_clear();
    if (!done)
        render_abandon(table);
    return done && render_close(table, error) ? EXIT_SUCCESS : print_error(error);
}
