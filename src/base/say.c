#include "base/say.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

void say_list(const char *format, va_list arguments)
{
    char *line = format_list(format, arguments), *printable = text_printable(line);
    /* Not through stderr, which is diverted while options are parsed. */
    dprintf(STDERR_FILENO, "bough: %s\n", printable);
    free(printable);
    free(line);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}
