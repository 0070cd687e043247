/* Prints HALT's minimal trace: a number and a direction, with -1 for a call and -2 for a return. */
#include <bough/routines.h>
#include <stdio.h>

void _bt_record(unsigned brnum, int cond)
{
    printf("%u %d\n", brnum, cond);
}

void _bt_call(void)
{
    puts("0 -1");
}

void _bt_return(void)
{
    puts("0 -2");
}
