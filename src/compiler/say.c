#include "compiler/say.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line;
    if (vasprintf(&line, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
    char *printable = text_printable(line);
    fprintf(stderr, "bough: %s\n", printable);
    free(printable);
    free(line);
}
