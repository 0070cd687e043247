/* A command is a file src/cli/commands/NAME.c that defines `const struct command command_NAME`.
 * The build finds it there. Its name for users is the one in that structure. */
#ifndef BOUGH_CLI_COMMAND_H
#define BOUGH_CLI_COMMAND_H

#include "analysis/filter.h"
#include "analysis/profile/costs.h"
#include "formats/guard.h"
#include "report/render/render.h"

#include <argp.h>
#include <bough/reader.h>

enum { EXIT_GATE_FAILED = 1, EXIT_BAD_INPUT = 2, EXIT_BOUGH_FAILED = 125 };

/* Keys for options without a short form count from here. */
enum { FIRST_LONG_OPTION = 0x100 };

enum command_trait {
    TAKES_TABLE_OPTIONS = 1, /* --format, --top */
    TAKES_INPUT_OPTIONS = 2, /* --from, --columns, --decimal, --partial */
    TAKES_FILTERS = 4,       /* --module, --function, --within, --process, --thread */
    /* Options end at the first operand, and bad usage is EXIT_BOUGH_FAILED. */
    RUNS_PROGRAM = 8,
    /* Another program parses its words, which all become operands. Only --help is taken, if first.
     */
    FORWARDS_WORDS = 16,
    /* An output may replace an operand, so the command guards those itself. */
    UPDATES_OPERANDS = 32,
    MODELS_CORE = 64,  /* -p, --cpu */
    SAMPLES_RUN = 128, /* --exact */
    VIEWS_TRACE = TAKES_TABLE_OPTIONS | TAKES_INPUT_OPTIONS | TAKES_FILTERS,
};

/* What the shared options said. */
struct arguments {
    struct render_options render;
    bool top_given;
    const char *from;    /* NULL to recognise the format. */
    unsigned open_flags; /* enum bough_open_flag */
    struct filter filter;
    const char *predictor, *cpu; /* NULL for the defaults. */
    bool exact;
    char **operands; /* Ends with NULL. */
    int operand_count;
};

struct command {
    const char *name;
    const char *summary;  /* One line, for `bough --help`. */
    const char *operands; /* Such as "[TRACE]". */
    const char *help;     /* A description, then "\v", then examples. */
    unsigned traits;      /* enum command_trait */
    /* The command's own options and their handler, or NULL. Settings live in its file. */
    const struct argp_option *options;
    void (*take_option)(int key, const char *value);
    int (*run)(const struct arguments *arguments); /* Returns the exit status. */
};

/* Sorted by name; ends with NULL. */
extern const struct command *const commands[];

/* Parses the words from the command's name on, and runs it. */
int run_command(const struct command *command, int argc, char **argv);

/* Prints one line that points to --help, and exits with the command's usage status. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A decimal number within bounds, or a usage error that names `option`. */
uint64_t parse_count(const char *option, const char *value, uint64_t least, uint64_t most);
/* The same for a number from 0 to a billion that may have a fraction, and `unit` after it. */
double parse_amount(const char *option, const char *value, const char *unit);

/* A metric by its name, or a usage error that names `option`. */
enum metric parse_metric(const char *option, const char *value);
const struct cpu *parse_cpu(const char *value);

/* A command calls these for each file, but its operands, before any work. They exit if a file
 * could be lost; see formats/guard.h. A NULL path is ignored. */
void will_read(const char *path, const char *role);
void will_write(const char *path, enum output_kind kind);
/* For the plug-in that a SPEC may name. */
void will_load(const char *spec);

/* The one TRACE operand, or its default. More than one is a usage error. */
const char *trace_operand(const struct arguments *arguments);
/* Says that a trace is cut short, or still being written. */
void warn_of_cut(const char *path, bool is_growing);
/* Opens a trace as --from and --partial say, and warns if it is cut short. */
struct bough_reader *open_trace(const struct arguments *arguments, const char *path,
                                struct bough_error *error);

/* Closes a table, or abandons it if the work was not `done`, prints any error, and returns the
 * exit status. */
int finish_table(struct table *table, bool done, struct bough_error *error);

#endif
