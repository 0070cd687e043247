/* Finds the branch that most often goes the other way from the time before. */
#include <bough/routines.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BRANCHES = 1 << 26 };

static struct {
    unsigned long long flips : 62, has_run : 1, last : 1;
} * branches;
static unsigned long long most_flips;
static char worst[512] = "no branch";

void _bt_startup(void)
{
    branches = calloc(MOST_BRANCHES, sizeof *branches); /* Only what is touched takes memory. */
    if (!branches)
        abort();
}

void _bt_record(unsigned brnum, int cond)
{
    branches[brnum].flips += branches[brnum].has_run && branches[brnum].last != cond;
    branches[brnum].has_run = 1;
    branches[brnum].last = cond;
}

void _bt_describe(unsigned brnum, const char *where, const char *function)
{
    if (branches[brnum].flips <= most_flips)
        return;
    most_flips = branches[brnum].flips;
    snprintf(worst, sizeof worst, "%s %s", where, function);
}

void _bt_cleanup(void)
{
    printf("%llu flips at %s\n", most_flips, worst);
    free(branches);
}
