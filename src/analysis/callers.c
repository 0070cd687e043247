#include "analysis/callers.h"

#include <string.h>

bool is_in_library(const struct subject *subject, uint32_t site)
{
    const char *module = locator_address(subject->locator, site).module;
    const char *suffix = strstr(module, ".so");
    return (suffix && (suffix[3] == '\0' || suffix[3] == '.')) || strcmp(module, "[vdso]") == 0;
}

void callers_prepare(struct callers *callers, const struct subject *subject,
                     const struct bough_batch *batch)
{
    for (size_t site = callers->in_library.count; site < batch->site_count; site++)
        *array_push(&callers->in_library) = is_in_library(subject, (uint32_t)site);
    array_extend(&callers->worst, batch->site_count);
    if (!batch->starts_stream && !batch->starts_chunk)
        return;
    callers->depth = callers->own_calls[0] = 0;
    for (size_t i = 0; batch->starts_chunk && i < batch->call_depth; i++)
        callers_enter(callers, batch->call_stack[i]);
}

void callers_charge(struct callers *callers, uint32_t site)
{
    if (!callers->in_library.items[site])
        return;
    struct caller_share *worst = &callers->worst.items[site];
    worst->all_misses++;
    uint32_t own_call = callers->own_calls[callers->depth % CALLER_STACK];
    if (!own_call)
        return;
    uint32_t pair[] = {site, own_call - 1};
    uint32_t id = intern(&callers->pairs, pair, sizeof pair, NULL);
    uint64_t misses = ++array_extend(&callers->pair_misses, id + 1)[id];
    if (misses > worst->misses) {
        worst->call = pair[1];
        worst->misses = misses;
    }
}

struct caller_share callers_worst(const struct callers *callers, uint32_t site)
{
    struct caller_share none = {.call = NO_SITE};
    struct caller_share worst = site < callers->worst.count ? callers->worst.items[site] : none;
    return worst.misses > worst.all_misses / 10 ? worst : none;
}

void callers_free(struct callers *callers)
{
    free(callers->in_library.items);
    free(callers->worst.items);
    free(callers->pair_misses.items);
    interner_free(&callers->pairs);
}
