/* ucontext coroutines that yield from inside recursion and finish through uc_link. */
#include "zoo.h"

enum { COUNT = 4 };
static ucontext_t scheduler, contexts[COUNT];
static int finished[COUNT], yields;
static uint32_t order;

NOINLINE static int walk(int id, int depth)
{
    if (depth)
        return walk(id, depth - 1) + walk(id, depth - 1);
    order = order * 31 + id;
    yields++;
    CHECK(swapcontext(&contexts[id], &scheduler) == 0);
    return 1;
}

static void body(int id)
{
    CHECK(walk(id, 6 + id) == 64 << id);
    finished[id] = 1;
}

NOINLINE static void create(int id)
{
    getcontext(&contexts[id]);
    contexts[id].uc_stack =
        (stack_t){.ss_sp = map_pages(16, PROT_READ | PROT_WRITE), .ss_size = 16 * 4096};
    contexts[id].uc_link = &scheduler;
    makecontext(&contexts[id], (void (*)(void))body, 1, id);
}

int main(void)
{
    for (int id = 0; id < COUNT; id++)
        create(id);
    for (int turn = 0; !finished[COUNT - 1]; turn++)
        if (!finished[turn % COUNT])
            CHECK(swapcontext(&scheduler, &contexts[turn % COUNT]) == 0);
    CHECK(yields == 960);
    printf("yields %d order %u\n", yields, order);
    return 0;
}
