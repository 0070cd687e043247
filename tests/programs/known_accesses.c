/* Loads, stores and branches in an order that a test can work out, under as many signals as asked.
 * Prints the table's address. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { ENTRIES = 1000 };

static volatile unsigned table[ENTRIES];
static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

__attribute__((noinline)) void visit(unsigned index)
{
    unsigned old = table[index];
    if (index % 3 == 0)
        table[index] = old + 1;
}

int main(int argc, char **argv)
{
    long wanted = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    signal(SIGALRM, count_signal);
    if (wanted)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    do {
        for (unsigned i = 0; i < ENTRIES; i++)
            visit(i);
    } while (signals < wanted);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%p\n", (void *)table);
    return 0;
}
