#include "report/render/render.h"

#include "report/render/renderer.h"

#include <errno.h>
#include <string.h>

struct table *render_open(FILE *out, const struct render_options *options)
{
    struct renderer *renderer = options->format == FORMAT_CSV        ? csv_renderer_open()
                                : options->format == FORMAT_JSON     ? json_renderer_open()
                                : options->format == FORMAT_MARKDOWN ? markdown_renderer_open()
                                                                     : text_renderer_open(out);
    renderer->out = out;
    if (renderer->table.for_people)
        renderer->table.limit = options->top;
    return &renderer->table;
}

bool render_close(struct table *table, struct bough_error *error)
{
    FILE *out = ((struct renderer *)table)->out;
    table->operations->close(table);
    return finish_stream(out, error);
}

void render_abandon(struct table *table)
{
    ((struct renderer *)table)->abandoned = true;
    table->operations->close(table);
}

bool finish_stream(FILE *out, struct bough_error *error)
{
    if (fflush(out) == 0 && !ferror(out))
        return true;
    return fail(error, "cannot write the results: %s; make room or send them elsewhere",
                strerror(errno));
}
