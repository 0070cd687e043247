#include "analysis/paths/path_words.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

char *path_addresses(const struct program *program, const struct function *function,
                     struct trail path)
{
    struct draft words;
    draft_begin(&words);
    for (uint32_t i = 0; i < path.length; i++)
        fprintf(words.stream, "%s0x%" PRIx64, i ? " " : "",
                block_address(program, function, trail_block(&function->cfg, path, i)));
    return draft_finish(&words);
}

char *path_lines(const struct program *program, const struct function *function, struct trail path)
{
    struct draft words;
    draft_begin(&words);
    const struct bough_frame *last = NULL;
    for (uint32_t i = 0; i < path.length; i++) {
        const struct bough_frame *frame =
            block_frame(program, function, trail_block(&function->cfg, path, i));
        if (!frame || !frame->line)
            continue;
        if (!last || strcmp(last->file, frame->file) != 0)
            fprintf(words.stream, "%s%s:%u", last ? " " : "", base_name(frame->file), frame->line);
        else if (last->line != frame->line)
            fprintf(words.stream, " %u", frame->line);
        last = frame;
    }
    return draft_finish(&words);
}

char *path_description(const struct program *program, const struct function *function,
                       struct trail path)
{
    char *lines = path_lines(program, function, path);
    if (*lines)
        return lines;
    free(lines);
    return path_addresses(program, function, path);
}

const char *path_ending(const struct function *function, struct trail path)
{
    return function->cfg.edges.items[path.edges[path.length - 1]].is_back ? "loop" : "exit";
}

struct site_cells function_cells(const struct program *program, const struct function *function)
{
    struct locator *locator = program->subject->locator;
    uint32_t site = function_site(program, function);
    struct site_cells cells = site_cells_of(locator, site);
    cells.address = block_address(program, function, 0);
    const struct bough_frame *frame = locator_position(locator, site).frame;
    while (frame && frame->inlined_at)
        frame = frame->inlined_at;
    if (frame) {
        cells.file = frame->file;
        cells.line = frame->line;
    }
    if (!*cells.function) {
        free(cells.short_function);
        cells.short_function = function_label(program, function);
    }
    return cells;
}
