#include "formats/champsim_records.h"

static bool write_stretch(void *context, const struct champsim_stretch *stretch,
                          struct bough_error *error)
{
    return sink_write(context, stretch->records, stretch->count * sizeof *stretch->records, error);
}

static bool write_champsim(struct conversion *conversion, struct bough_error *error)
{
    return make_champsim_records(conversion, write_stretch, conversion->sink, error);
}

const struct converter champsim_converter = {.name = "champsim", .write = write_champsim};
