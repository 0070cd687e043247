/* At a spread of the branch's executions, note what each source branch shortly before it last did.
 * A candidate is scored by the misses of a table from that to the usual outcome. */
#include "analysis/causes/leader.h"

#include <string.h>

enum {
    PROBES = 1024,
    LOOK_BACK = 96,
    MOST_CANDIDATES = 128,
    SLOTS = 4 * MOST_CANDIDATES,
    PAIRED_CANDIDATES = 12,
    /* Absent, or a direction of one of four copies: which copy ran tells something too. */
    VALUES = 9,
    /* With fewer of the rarer outcome among the probes, some candidate would fit by luck. */
    FEWEST_RARE = 16,
};

struct candidate {
    uint32_t site, original;
    uint32_t sightings, distances; /* The second is a sum. */
    uint8_t values[PROBES];
};

struct survey {
    size_t probes, count;
    uint8_t outcomes[PROBES];
    uint8_t slots[SLOTS]; /* An open hash table of 1 + a candidate's index. */
    struct candidate candidates[MOST_CANDIDATES];
};

static struct candidate *candidate_for(struct survey *survey, uint32_t site, uint32_t original)
{
    size_t slot = (original * 0x9e3779b1u >> 16) % SLOTS;
    for (; survey->slots[slot]; slot = (slot + 1) % SLOTS)
        if (survey->candidates[survey->slots[slot] - 1].original == original)
            return &survey->candidates[survey->slots[slot] - 1];
    if (survey->count == MOST_CANDIDATES)
        return NULL;
    struct candidate *candidate = &survey->candidates[survey->count++];
    survey->slots[slot] = (uint8_t)survey->count;
    *candidate = (struct candidate){.site = site, .original = original};
    return candidate;
}

/* Nearer branches are met first over all the probes, so they get the places. */
static void take_survey(struct survey *survey, const struct history *history,
                        const struct copies *copies)
{
    const uint32_t *entries = history->excerpt->entries;
    uint32_t own = copies->sites[entry_site(entries[history->places[0]])].original;
    uint32_t places[PROBES] = {0};
    survey->probes = MIN(history->count, PROBES);
    for (size_t probe = 0; probe < survey->probes; probe++) {
        size_t index = history_probe(history, probe, survey->probes);
        survey->outcomes[probe] = history_taken(history, index);
        places[probe] = history->places[index];
    }
    for (uint32_t distance = 1; distance <= LOOK_BACK; distance++) {
        for (size_t probe = 0; probe < survey->probes; probe++) {
            if (places[probe] < distance)
                continue;
            uint32_t entry = entries[places[probe] - distance];
            const struct copy *copy = &copies->sites[entry_site(entry)];
            struct candidate *candidate =
                copy->original == own ? NULL
                                      : candidate_for(survey, entry_site(entry), copy->original);
            if (!candidate || candidate->values[probe])
                continue;
            candidate->values[probe] = 1 + copy->ordinal % 4 * 2 + bough_event_taken(entry);
            candidate->sightings++;
            candidate->distances += distance;
        }
    }
}

/* Each context that occurs costs a miss to learn, which keeps a fine partition from winning. */
static size_t misses_given(const struct survey *survey, const struct candidate *first,
                           const struct candidate *second)
{
    uint16_t counts[VALUES * VALUES][2] = {{0}};
    for (size_t probe = 0; probe < survey->probes; probe++)
        counts[first->values[probe] * VALUES + second->values[probe]][survey->outcomes[probe]]++;
    size_t misses = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        misses += MIN(counts[i][0], counts[i][1]) + (counts[i][0] || counts[i][1]);
    return misses;
}

static bool varies(const struct survey *survey, const struct candidate *candidate)
{
    return memcmp(candidate->values, candidate->values + 1, survey->probes - 1) != 0;
}

struct choice {
    const struct candidate *first, *second;
    size_t misses;
};

static void consider(struct choice *best, const struct survey *survey,
                     const struct candidate *first, const struct candidate *second)
{
    size_t misses = misses_given(survey, first, second);
    if (misses < best->misses)
        *best = (struct choice){first, second, misses};
}

static struct choice choose(const struct survey *survey, size_t enough)
{
    struct choice best = {.misses = enough + 1};
    const struct candidate *nearest[PAIRED_CANDIDATES];
    size_t near_count = 0;
    for (size_t i = 0; i < survey->count; i++) {
        const struct candidate *candidate = &survey->candidates[i];
        if (!varies(survey, candidate))
            continue;
        consider(&best, survey, candidate, candidate);
        if (near_count < PAIRED_CANDIDATES && candidate->sightings * 4 >= survey->probes)
            nearest[near_count++] = candidate;
    }
    if (best.first)
        return best;
    for (size_t i = 0; i < near_count; i++)
        for (size_t k = i + 1; k < near_count; k++)
            consider(&best, survey, nearest[i], nearest[k]);
    return best;
}

struct leaders find_leaders(const struct history *history, const struct copies *copies,
                            double enough)
{
    struct survey *survey = allocate(1, sizeof *survey);
    take_survey(survey, history, copies);
    size_t taken = 0;
    for (size_t probe = 0; probe < survey->probes; probe++)
        taken += survey->outcomes[probe];
    size_t rare = MIN(taken, survey->probes - taken);

    struct choice best = {0};
    if (rare >= FEWEST_RARE)
        best = choose(survey, MIN((size_t)(enough * (double)survey->probes), rare / 2));
    struct leaders leaders = {.sites = {NO_SITE, NO_SITE}};
    if (best.first)
        leaders = (struct leaders){
            {best.first->site, best.second != best.first ? best.second->site : NO_SITE},
            (double)best.misses / (double)survey->probes,
            best.first->distances / best.first->sightings};
    free(survey);
    return leaders;
}
