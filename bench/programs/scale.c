/* scale KIND N: loads that grow in one direction, for the recorder's costs. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, BRANCHES = 20, FUNCTION_SIZE = 190, ROUNDS = 10 };

static uint64_t next_random(void)
{
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static uint8_t *map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        exit(1);
    return memory;
}

static void protect(uint8_t *code, size_t size, int protection)
{
    if (mprotect(code, size, PROT_READ | protection) != 0)
        exit(1);
}

/* Each branch is: test dil, a bit; jz over; inc rax. */
static void write_function(uint8_t *code, size_t branches)
{
    for (size_t i = 0; i < branches; i++, code += 9)
        memcpy(code, (uint8_t[]){0x40, 0xf6, 0xc7, 1 << i % 8, 0x74, 3, 0x48, 0xff, 0xc0}, 9);
    *code = 0xc3;
}

static void call(const uint8_t *code, uint64_t argument)
{
    ((void (*)(uint64_t))code)(argument);
}

static void run_functions(size_t count, size_t branches, size_t stride)
{
    uint8_t *code = map(count * stride);
    for (size_t i = 0; i < count; i++)
        write_function(code + i * stride, branches);
    protect(code, count * stride, PROT_EXEC);
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < count; i++)
            call(code + i * stride, next_random());
}

/* Every other page, from the top down as mmap would give them, so that no two merge. */
static void run_mappings(size_t count)
{
    uint8_t *code = map(count * 2 * PAGE);
    for (size_t i = count; i-- > 0;) {
        write_function(code + i * 2 * PAGE, 1);
        protect(code + i * 2 * PAGE, PAGE, PROT_EXEC);
        call(code + i * 2 * PAGE, i);
    }
}

/* As a code generator that never has memory both writable and executable. */
static void run_flips(size_t count)
{
    enum { SIZE = 16 * PAGE };
    uint8_t *code = map(SIZE);
    write_function(code, 1000);
    for (size_t i = 0; i < count; i++) {
        protect(code, SIZE, PROT_EXEC);
        call(code, i);
        protect(code, SIZE, PROT_WRITE);
    }
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    size_t size = strtoul(words[2], NULL, 10);
    if (strcmp(words[1], "sites") == 0)
        run_functions(size / BRANCHES, BRANCHES, FUNCTION_SIZE);
    else if (strcmp(words[1], "functions") == 0)
        run_functions(size, 1, 64 << 10);
    else if (strcmp(words[1], "mappings") == 0)
        run_mappings(size);
    else if (strcmp(words[1], "flips") == 0)
        run_flips(size);
    else
        return 2;
    return 0;
}
