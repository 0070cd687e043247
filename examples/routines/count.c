/* Counts branches and calls. */
#include <bough/routines.h>
#include <stdio.h>

static unsigned long long branches, taken, calls, returns;

void _bt_record(unsigned brnum, int cond)
{
    (void)brnum;
    branches++;
    taken += (unsigned)cond;
}

void _bt_call(void)
{
    calls++;
}

void _bt_return(void)
{
    returns++;
}

void _bt_cleanup(void)
{
    printf("%llu branches, %llu taken, %llu calls, %llu returns\n", branches, taken, calls,
           returns);
}
