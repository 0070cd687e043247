#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void out_of_memory(void)
{
    fputs("bough: out of memory\n", stderr);
    _exit(2);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

char *copy_string(const char *text)
{
    return checked(strdup(text));
}

char *format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *format_string(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *array_reserved(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = MAX(wanted, *capacity * 2 + 8);
    return checked(reallocarray(items, *capacity, size));
}
