/* walks: goes through memory in ways whose cache misses are known, each in a function of its own.
 */
#include <stdint.h>
#include <sys/mman.h>

enum { LINE = 64, LINES = 1 << 16, NODES = 1 << 15, MOVED_SIZE = 1024 * LINE };

static _Alignas(4096) char large[LINES * LINE];
static _Alignas(4096) struct node {
    struct node *next;
    char rest[LINE - sizeof(void *)];
} nodes[NODES];

/* A miss for each line. */
__attribute__((noinline)) long stream(void)
{
    long sum = 0;
    for (long i = 0; i < LINES * LINE; i += 8)
        sum += *(volatile long *)(large + i);
    return sum;
}

/* Nine lines of one set, in a cache of eight ways, miss every time. Eight miss once. */
__attribute__((noinline)) long conflict(int lines)
{
    long sum = 0;
    for (int round = 0; round < 1000; round++)
        for (int i = 0; i < lines; i++)
            sum += *(volatile long *)(large + i * 4096 + lines * LINE);
    return sum;
}

/* A miss for each node, which nothing foresees. */
__attribute__((noinline)) struct node *chase(struct node *node)
{
    for (int i = 0; i < 4 * NODES; i++)
        node = node->next;
    return node;
}

/* One instruction, and a miss for each line. */
__attribute__((noinline)) void fill(void)
{
    void *to = large;
    long count = LINES * LINE / 2 / 8;
    __asm__ volatile("rep stosq" : "+D"(to), "+c"(count) : "a"(0) : "memory");
}

/* Memory that was written and then moved is still in the last level. */
__attribute__((noinline)) void read_moved(volatile char *moved)
{
    for (long i = 0; i < MOVED_SIZE; i += LINE)
        (void)moved[i];
}

static void move_and_read(void)
{
    char *memory =
        mmap(0, 2 * MOVED_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < MOVED_SIZE; i += LINE)
        ((volatile char *)memory)[i] = 1;
    read_moved(
        mremap(memory, MOVED_SIZE, MOVED_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, memory + MOVED_SIZE));
}

/* Each round's load waits for the last one's store only if the two pointers are equal. */
__attribute__((noinline)) void feed(volatile long *from, volatile long *to)
{
    for (int i = 0; i < 100000; i++)
        *to = *from * *from * 12345;
}

/* The first moves a quarter of the time. */
__attribute__((noinline)) long choose(void)
{
    long chosen = 0;
    for (long i = 0; i < 4000; i++)
        __asm__("test $3, %1; cmovz %1, %0" : "+r"(chosen) : "r"(i) : "cc");
    return chosen;
}

int main(int count, char **words)
{
    (void)words;
    static long cells[16];
    for (uint32_t i = 0; i < NODES; i++)
        nodes[i].next = &nodes[(i * 1664525 + 1013904223) % NODES];
    stream();
    conflict(8);
    conflict(9);
    cells[0] = chase(nodes) - nodes;
    fill();
    move_and_read();
    feed(cells, cells + (count > 1 ? 0 : 8));
    return choose() != 3996;
}
