#include "report/asides/aside.h"

#define LIST_ASIDE(name) &aside_##name,
static const struct aside *const asides[] = {EACH_ASIDE(LIST_ASIDE)};

void asides_join(aside_states *states, struct pass *pass)
{
    for (size_t i = 0; i < COUNT_OF(asides); i++)
        asides[i]->join(*array_push(states) = allocate(1, asides[i]->size), pass);
}

void asides_remark(const aside_states *states, const struct findings *findings, struct table *table)
{
    for (size_t i = 0; states->items && i < COUNT_OF(asides); i++)
        asides[i]->remark(states->items[i], findings, table);
}

void asides_free(aside_states *states)
{
    for (size_t i = 0; states->items && i < COUNT_OF(asides); i++) {
        asides[i]->release(states->items[i]);
        free(states->items[i]);
    }
    free(states->items);
}
