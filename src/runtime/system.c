#include "runtime/system.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 16 << 10, OUT_OF_MEMORY_STATUS = 125 };

void complain(const char *format, ...)
{
    char line[1024] = "bough: ";
    size_t start = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + start, sizeof line - start - 1, format, arguments);
    va_end(arguments);
    size_t size = strlen(line);
    for (size_t i = start; i < size; i++)
        if ((unsigned char)line[i] < ' ')
            line[i] = '?';
    line[size++] = '\n';
    syscall(SYS_write, STDERR_FILENO, line, size);
}

void *find_symbol(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        dlerror(); /* Or the program would find this error. */
    return address;
}

sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void *map_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    complain("out of memory for the trace");
    _exit(OUT_OF_MEMORY_STATUS);
}

void unmap_memory(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

void *bytes_extend(struct bytes *bytes, size_t size)
{
    if (!bytes->start || bytes->capacity - bytes->size < size) {
        size_t capacity = 2 * (bytes->size + size) + FIRST_CAPACITY;
        uint8_t *start = map_memory(capacity);
        if (bytes->start)
            memcpy(start, bytes->start, bytes->size);
        unmap_memory(bytes->start, bytes->capacity);
        bytes->start = start;
        bytes->capacity = capacity;
    }
    bytes->size += size;
    return bytes->start + bytes->size - size;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    if (size > 0)
        memcpy(bytes_extend(bytes, size), data, size);
}

void bytes_free(struct bytes *bytes)
{
    unmap_memory(bytes->start, bytes->capacity);
    *bytes = (struct bytes){0};
}

void bytes_number(struct bytes *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *(uint8_t *)bytes_extend(bytes, 1) = (uint8_t)(number | 0x80);
    *(uint8_t *)bytes_extend(bytes, 1) = (uint8_t)number;
}

void bytes_string(struct bytes *bytes, const char *text)
{
    bytes_add(bytes, text, strlen(text) + 1);
}
