#include "runtime/minimal_trace.h"

#include "runtime/destination.h"
#include "runtime/system.h"

enum { FLUSH_SIZE = 64 << 10 };

static struct bytes lines;

void minimal_trace_flush(void)
{
    destination_write(lines.start, lines.size);
    lines.size = 0;
}

static void add(const char *text, size_t size)
{
    if (lines.size >= FLUSH_SIZE)
        minimal_trace_flush();
    bytes_add(&lines, text, size);
}

void minimal_trace_record(unsigned number, int condition)
{
    char line[16], *end = line + sizeof line, *start = end;
    *--start = '\n';
    *--start = condition ? '1' : '0';
    *--start = ' ';
    do
        *--start = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    add(start, (size_t)(end - start));
}

void minimal_trace_call(void)
{
    add("0 -1\n", 5);
}

void minimal_trace_return(void)
{
    add("0 -2\n", 5);
}

void minimal_trace_finish(void)
{
    minimal_trace_flush();
    destination_close();
}

void minimal_trace_forget(void)
{
    lines.size = 0;
}
