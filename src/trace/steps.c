#include "trace/steps.h"

#include "trace/native_reader.h"

const struct step *reader_steps(const struct bough_reader *reader, size_t *count)
{
    const struct native_reader *native = as_native(reader);
    *count = native ? native->graph.steps.count : 0;
    return native ? native->graph.steps.items : NULL;
}

uint64_t reader_chunk_count(const struct bough_reader *reader)
{
    return as_native(reader)->places.count;
}

uint32_t reader_chunk_bytes(const struct bough_reader *reader, uint64_t chunk)
{
    return as_native(reader)->places.items[chunk].size;
}

uint32_t reader_chunk_sites(const struct bough_reader *reader, uint64_t chunk)
{
    return as_native(reader)->places.items[chunk].sites_known;
}

void reader_drop_routes(struct bough_reader *reader)
{
    struct native_reader *native = (struct native_reader *)as_native(reader);
    for (size_t i = 0; native && i < COUNT_OF(native->routes); i++) {
        route_free(native->routes[i]);
        native->routes[i] = NULL;
    }
}

struct bough_pass *open_pass_of_steps(struct bough_reader *reader,
                                      const struct bough_pass_options *options,
                                      struct bough_error *error)
{
    return source_open_pass(reader, *options, STEP_NUMBERS, error);
}
