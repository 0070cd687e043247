#include "cli/recording.h"

#include "base/programs.h"
#include "cli/cache_options.h"
#include "cli/messages.h"
#include "record/child.h"
#include "record/x86/features.h"

#include <stdlib.h>
#include <string.h>

static void warn(const char *message)
{
    print_message("warning: %s", message);
}

struct record_options recording = {.output = "trace.bough", .warn = warn};

static bool simulates_caches, prefetches = true;
static const char *cache_geometry;

static int parse_features(const char *value)
{
    if (!feature_level_named(value))
        usage_error("--features takes %s, not '%s'", FEATURE_LEVELS, value);
    return feature_level_named(value);
}

void take_recording_option(int key, const char *value)
{
    if (key == 'o' && strcmp(value, "-") == 0)
        usage_error("-o - would mix the trace with the program's output: name a file or a pipe");
    if (key == 'o')
        recording.output = value;
    else if (key == OPTION_MEMORY)
        recording.memory = true;
    else if (key == OPTION_CACHE)
        simulates_caches = true;
    else if (key == OPTION_CACHE_GEOMETRY)
        cache_geometry = value;
    else if (key == OPTION_NO_PREFETCH)
        prefetches = false;
    else if (key == OPTION_SELECTS)
        recording.selects = true;
    else if (key == OPTION_FEATURES)
        recording.feature_level = parse_features(value);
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

static void choose_caches(const char *cpu)
{
    static struct cache_setup setup;
    if (!simulates_caches && (cache_geometry || !prefetches))
        usage_error("--cache-geometry and --no-prefetch are for --cache");
    if (simulates_caches && recording.memory)
        usage_error("--cache and --memory cannot be recorded together; make a recording for each");
    setup = parse_cache_setup(cpu, cache_geometry, prefetches);
    recording.caches = simulates_caches ? &setup : NULL;
}

int record_operands(const struct arguments *arguments, const char *cpu)
{
    if (arguments->operand_count == 0)
        usage_error("no program to record");
    if (recording.selection.collects_nothing && !recording.selection.markers)
        usage_error("--collect-off needs --markers; to start with recording off, use --paused");
    choose_caches(cpu);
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
