/* Start-up and shutdown: constructors, ifunc, data relocations, TLS, brk, atexit; built in four
 * link modes. */
#include "zoo.h"

static int constructed;
static __thread int local = 5;
static const char *words[] = {"oak", "ash", "yew", "elm", "fir"};

static int twice(int x)
{
    return 2 * x;
}
static int (*resolve(void))(int)
{
    return twice;
}
int doubled(int) __attribute__((ifunc("resolve")));

__attribute__((constructor)) static void before(void)
{
    constructed++;
}
__attribute__((destructor)) static void after(void)
{
    puts("destructor");
}
static void leaving(void)
{
    puts("atexit");
}
static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int main(void)
{
    CHECK(constructed == 1 && doubled(++local) == 12);
    char *heap = sbrk(1 << 20);
    CHECK(heap != (void *)-1 && sbrk(0) == heap + (1 << 20));
    memset(heap, 1, 1 << 20);
    atexit(leaving);
    qsort(words, 5, sizeof *words, compare);
    CHECK(!strcmp(words[0], "ash") && !strcmp(words[4], "yew"));
    for (int i = 0; i < 5; i++)
        printf("%s %.3f\n", words[i], i / 3.0);
    return 0;
}
