#include "symbols/site_cells.h"

#include "symbols/names.h"

#include <inttypes.h>

static char *describe_chain(const struct bough_frame *call)
{
    char *chain = copy_string("");
    for (; call; call = call->inlined_at) {
        char *longer =
            format_string("%s%s%s:%u", chain, *chain ? " < " : "", call->file, call->line);
        free(chain);
        chain = longer;
    }
    return chain;
}

static char *describe_place(struct site_address place, const struct bough_frame *frame)
{
    if (!frame || !frame->line)
        return format_string("%s%s0x%" PRIx64, place.module, *place.module ? "+" : "",
                             place.address);
    const struct bough_frame *outermost = frame;
    while (outermost->inlined_at)
        outermost = outermost->inlined_at;
    if (outermost == frame)
        return format_string("%s:%u", base_name(frame->file), frame->line);
    return format_string("%s:%u < %s:%u", base_name(frame->file), frame->line,
                         base_name(outermost->file), outermost->line);
}

struct site_cells site_cells_of(struct locator *locator, uint32_t site)
{
    struct site_address place = locator_address(locator, site);
    struct bough_position position = locator_position(locator, site);
    const struct bough_frame *frame = position.frame;
    return (struct site_cells){.module = place.module,
                               .address = place.address,
                               .function = position.symbol,
                               .file = frame ? frame->file : "",
                               .line = frame ? frame->line : 0,
                               .inlined_at = describe_chain(frame ? frame->inlined_at : NULL),
                               .where = describe_place(place, frame),
                               .short_function = short_name(position.symbol)};
}

void site_cells_free(struct site_cells *cells)
{
    free(cells->inlined_at);
    free(cells->where);
    free(cells->short_function);
}
