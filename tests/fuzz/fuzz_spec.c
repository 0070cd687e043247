/* A predictor's SPEC. The ends of its sweep are also built and run, unless they are large. */
#include "harness.h"

#include "predict/predictor.h"

enum { SITES = 6, EVENTS = 64, LARGEST_STORAGE = 1 << 20 };

static void run(const struct design *design)
{
    static const struct bough_site sites[SITES] = {
        {0x1000, 0x900, .flags = BOUGH_CONDITIONAL},
        {UINT64_MAX, 0, .flags = BOUGH_CONDITIONAL},
        {0x1010, 0x2000, .flags = BOUGH_CONDITIONAL},
        {0x1020, 0x3000, .kind = BOUGH_CALL, .length = 5},
        {0x3000, .kind = BOUGH_RETURN, .flags = BOUGH_INDIRECT},
        {0x1030, .flags = BOUGH_INDIRECT}};
    uint32_t events[EVENTS], misses[EVENTS];
    uint64_t targets[EVENTS];
    for (uint32_t i = 0; i < EVENTS; i++) {
        const struct bough_site *site = &sites[i % SITES];
        events[i] = bough_event(i % SITES, site->flags != BOUGH_CONDITIONAL || i % 5 < 2);
        targets[i] = site->flags & BOUGH_INDIRECT ? i : site->target;
    }
    struct bough_batch batch = {EVENTS, events, targets, .sites = sites, .site_count = SITES};
    struct bough_error error;
    struct predictor *predictor =
        design_storage_bits(design) <= LARGEST_STORAGE ? predictor_create(design, &error) : NULL;
    if (predictor && predictor_run(predictor, &batch, misses) > EVENTS)
        abort();
    predictor_free(predictor);
}

/* Whether a name or a text value could lead out of the empty folder that this runs in. */
static bool may_name_a_file(const char *spec)
{
    for (const char *slash = spec; (slash = strchr(slash, '/')); slash++)
        if (slash == spec || strchr("=[. \t", slash[-1]))
            return true;
    return strstr(spec, "=-") && strcasestr(spec, "from");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *spec = format_string("%.*s", (int)size, (const char *)bytes);
    design_list designs = {0};
    struct bough_error error = {0};
    if (!may_name_a_file(spec) && !designs_parse(spec, &designs, &error)) {
        check_refusal(&error);
    } else if (designs.count > 0) {
        run(designs.items[0]);
        run(designs.items[designs.count - 1]);
    }
    designs_free(&designs);
    free(spec);
    return 0;
}
