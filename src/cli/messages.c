#include "cli/messages.h"

#include "base/say.h"
#include "base/text.h"
#include "cli/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_MILLISECONDS = 1000, REFRESH_MILLISECONDS = 200 };

static int64_t next_refresh;
static bool progress_visible;

void print_message(const char *format, ...)
{
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

int print_error(const struct bough_error *error)
{
    print_message("%s", error->message);
    return EXIT_BAD_INPUT;
}

int finish_output(void)
{
    struct bough_error error;
    return finish_stream(stdout, &error) ? EXIT_SUCCESS : print_error(&error);
}

void progress_show(uint64_t done, uint64_t total)
{
    if (total && done >= total) {
        progress_clear();
        return;
    }
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (next_refresh == 0)
        next_refresh = isatty(STDERR_FILENO) ? now + QUIET_MILLISECONDS : INT64_MAX;
    if (now < next_refresh)
        return;
    next_refresh = now + REFRESH_MILLISECONDS;
    progress_visible = true;
    static const char bar[] = "##############################";
    int width = sizeof bar - 1;
    double share = total ? (double)done / (double)total : 0;
    if (total)
        dprintf(STDERR_FILENO, "\rbough: [%-*.*s] %.0f%%\033[K", width, (int)(share * width), bar,
                100 * share);
    else
        dprintf(STDERR_FILENO, "\rbough: %s branches\033[K", with_commas(done).text);
}

void progress_clear(void)
{
    if (progress_visible)
        dprintf(STDERR_FILENO, "\r\033[K");
    progress_visible = false;
}
