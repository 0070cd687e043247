#include "cli/recording.h"

#include "cli/messages.h"
#include "record/child.h"

#include <stdlib.h>
#include <string.h>

static void warn(const char *message)
{
    print_message("warning: %s", message);
}

struct record_options recording = {.output = "trace.bough", .warn = warn};

void take_recording_option(int key, const char *value)
{
    if (key == 'o' && strcmp(value, "-") == 0)
        usage_error("-o - would mix the trace with the program's output: name a file or a pipe");
    if (key == 'o')
        recording.output = value;
    else if (key == OPTION_MEMORY)
        recording.memory = true;
    else if (key == OPTION_PAUSED)
        recording.selection.paused = true;
    else if (key == OPTION_MARKERS)
        recording.selection.markers = true;
    else if (key == OPTION_COLLECT_OFF)
        recording.selection.collects_nothing = true;
    else if (key == OPTION_WAIT_ALL)
        recording.waits_for_all = true;
    else if (key == OPTION_START_AT)
        recording.selection.start_at = value;
    else if (key == OPTION_SKIP)
        recording.selection.skip = parse_count("--skip", value, 0, UINT64_MAX);
    else if (key == OPTION_LIMIT)
        recording.selection.limit = parse_count("--limit", value, 1, UINT64_MAX);
}

static void guard_files(void)
{
    char *program = find_program(recording.command[0]);
    will_read(program, "the program");
    free(program);
    will_read("-", "the program's standard input");
    will_read("/dev/stdout", "the program's standard output");
    will_read("/dev/stderr", "the program's standard error");
    will_write(recording.output, OUTPUT_TRACE);
}

int record_operands(const struct arguments *arguments)
{
    if (arguments->operand_count == 0)
        usage_error("no program to record");
    if (recording.selection.collects_nothing && !recording.selection.markers)
        usage_error("--collect-off needs --markers; to start with recording off, use --paused");
    recording.command = arguments->operands;
    guard_files();
    struct record_result result;
    struct bough_error error;
    if (!record_program(&recording, &result, &error)) {
        print_error(&error);
        exit(result.failure);
    }
    return result.wait_status;
}
