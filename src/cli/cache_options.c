#include "cli/cache_options.h"

#include "cli/command.h"

#include <ctype.h>

/* Such as 32K/8. Returns what follows, or NULL. */
static const char *read_level(const char *text, struct cache_geometry *level)
{
    char *end;
    if (!isdigit((unsigned char)*text))
        return NULL;
    double kibibytes = strtod(text, &end);
    int unit = toupper((unsigned char)*end);
    kibibytes *= unit == 'M' ? 1024 : 1;
    if ((unit != 'K' && unit != 'M') || end[1] != '/' || !isdigit((unsigned char)end[2]))
        return NULL;
    unsigned long ways = strtoul(end + 2, &end, 10);
    if (kibibytes < 1 || kibibytes > MOST_KIBIBYTES || kibibytes != (uint32_t)kibibytes ||
        ways < 1 || ways > MOST_WAYS)
        return NULL;
    *level = (struct cache_geometry){.kibibytes = (uint32_t)kibibytes, .ways = (uint32_t)ways};
    return (level->kibibytes << (10 - CACHE_LINE_BITS)) % ways == 0 ? end : NULL;
}

static bool read_levels(const char *text, struct cache_geometry levels[CACHE_LEVELS])
{
    size_t count = 0;
    while (count < CACHE_LEVELS &&
           (text = read_level(text + strspn(text, " "), &levels[count++])) && *text == ',')
        text++;
    if (count == 2) {
        levels[2] = levels[1];
        levels[1] = (struct cache_geometry){0};
    }
    return text && !*text && count >= 2;
}

struct cache_setup parse_cache_setup(const char *cpu, const char *geometry, bool prefetches)
{
    const struct cpu *named = cpu ? parse_cpu(cpu) : &cpus[0];
    struct cache_setup setup = {.tlb_entries = named->tlb_entries, .prefetches = prefetches};
    memcpy(setup.levels, named->caches, sizeof setup.levels);
    if (geometry && !read_levels(geometry, setup.levels))
        usage_error(
            "--cache-geometry takes two or three levels as SIZE/WAYS, such as 32K/8,1M/16,8M/16, "
            "each of whole sets and at most 1024M and %d ways; not '%s'",
            MOST_WAYS, geometry);
    return setup;
}
