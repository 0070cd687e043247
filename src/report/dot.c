#include "report/dot.h"

#include "analysis/paths/path_words.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_LABEL = 80 };

static const char *const colours[COLOURED_PATHS] = {"#c2490f", "#1f6fb5", "#17694f"};
static const char *const colour_names[COLOURED_PATHS] = {"orange", "blue", "green"};

/* Inside quotes. Graphviz reads both backslash escapes and HTML's entities there. */
static void write_text(FILE *out, const char *bytes)
{
    char *text = text_printable(bytes);
    for (size_t i = 0, size = text_fit(text, LONGEST_LABEL); i < size; i++) {
        if (text[i] == '&')
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", text[i] == '"' || text[i] == '\\' ? "\\" : "", text[i]);
    }
    free(text);
}

struct drawing {
    FILE *out;
    const struct program *program;
    const struct function_flow *entry;
    bool *has_block;
    size_t block_count;
    uint8_t *on_paths; /* By edge: a bit for each coloured path, and then one for the greedy. */
};

static void include(struct drawing *drawing, uint32_t id, unsigned mark, size_t most_blocks)
{
    const struct function *function = drawing->entry->function;
    struct trail path = path_trail(&function->profile, id);
    size_t count = drawing->block_count;
    for (uint32_t i = 0; i < path.length; i++)
        count += !drawing->has_block[trail_block(&function->cfg, path, i)];
    if (count > most_blocks)
        return;
    drawing->block_count = count;
    for (uint32_t i = 0; i < path.length; i++) {
        drawing->has_block[trail_block(&function->cfg, path, i)] = true;
        drawing->on_paths[path.edges[i]] |= mark;
    }
}

static void write_title(const struct drawing *drawing, const uint32_t *ranking)
{
    const struct function_flow *entry = drawing->entry;
    struct site_cells site = function_cells(drawing->program, entry->function);
    fputs("  labelloc=t; label=\"", drawing->out);
    write_text(drawing->out, site.short_function);
    site_cells_free(&site);
    fprintf(drawing->out, ": %zu of %zu blocks", drawing->block_count,
            entry->function->cfg.blocks.count);
    for (size_t i = 0; i < MIN(entry->function->profile.paths.count, COLOURED_PATHS); i++)
        fprintf(drawing->out, "\\n%s path: %s", colour_names[i],
                with_commas(path_count(entry, ranking[i])).text);
    fprintf(drawing->out, "\\ngreedy path (hollow arrows): %s\";\n",
            with_commas(path_count(entry, entry->greedy)).text);
}

static void write_block(const struct drawing *drawing, uint32_t block)
{
    const struct function *function = drawing->entry->function;
    const struct bough_frame *frame = block_frame(drawing->program, function, block);
    fprintf(drawing->out, "  b%u [id=b%u, %slabel=\"", block, block,
            block == 0 ? "peripheries=2, " : "");
    if (frame && frame->line) {
        write_text(drawing->out, base_name(frame->file));
        fprintf(drawing->out, ":%u\\n", frame->line);
    }
    fprintf(drawing->out, "0x%" PRIx64 "\"];\n", block_address(drawing->program, function, block));
}

static void write_edge(const struct drawing *drawing, uint32_t id)
{
    const struct flow *flow = &drawing->entry->flow;
    const struct cfg_edge *edge = &flow->cfg->edges.items[id];
    FILE *out = drawing->out;
    if (edge->to == CFG_EXIT)
        fprintf(out, "  exit [shape=oval];\n  b%u -> exit", edge->from);
    else
        fprintf(out, "  b%u -> b%u", edge->from, edge->to);
    fprintf(out, " [id=e%u, label=\" %s\", penwidth=%.1f, color=\"", id,
            with_commas(flow->edges[id]).text,
            0.6 + 1.6 * sqrt((double)flow->edges[id] / (double)flow->total));
    const char *separator = "";
    for (unsigned i = 0; i < COLOURED_PATHS; i++) {
        if (drawing->on_paths[id] >> i & 1) {
            fprintf(out, "%s%s", separator, colours[i]);
            separator = ":";
        }
    }
    fprintf(out, "%s\"%s%s];\n", *separator ? "" : "#888888", edge->is_back ? ", style=dashed" : "",
            drawing->on_paths[id] >> COLOURED_PATHS ? ", arrowhead=empty" : "");
}

void write_dot(FILE *out, const struct program *program, const struct function_flow *entry,
               size_t most_blocks, bool with_title)
{
    const struct cfg *cfg = &entry->function->cfg;
    struct drawing drawing = {out, program, entry, allocate(cfg->blocks.count, sizeof(bool)),
                              .on_paths = allocate(cfg->edges.count, 1)};
    uint32_t *ranking = rank_paths(entry->function);
    include(&drawing, entry->greedy, 1 << COLOURED_PATHS, SIZE_MAX);
    for (size_t i = 0; i < entry->function->profile.paths.count; i++) {
        bool coloured = i < COLOURED_PATHS;
        include(&drawing, ranking[i], coloured ? 1U << i : 0, coloured ? SIZE_MAX : most_blocks);
    }
    fputs("digraph {\n  graph [fontname=Helvetica, fontsize=11, ranksep=0.25, nodesep=0.3];\n"
          "  node [fontname=Helvetica, fontsize=10, shape=box, height=0.3];\n"
          "  edge [fontname=Helvetica, fontsize=9, arrowsize=0.7];\n",
          out);
    if (with_title)
        write_title(&drawing, ranking);
    for (uint32_t block = 0; block < cfg->blocks.count; block++)
        if (drawing.has_block[block])
            write_block(&drawing, block);
    for (uint32_t id = 0; id < cfg->edges.count; id++) {
        const struct cfg_edge *edge = &cfg->edges.items[id];
        if (drawing.has_block[edge->from] && (edge->to == CFG_EXIT || drawing.has_block[edge->to]))
            write_edge(&drawing, id);
    }
    fputs("}\n", out);
    free(ranking);
    free(drawing.has_block);
    free(drawing.on_paths);
}
