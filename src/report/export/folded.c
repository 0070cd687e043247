/* A line for each chain of calls, as flame graph tools read them: "main;parse;lex 1234". */
#include "analysis/profile/function_views.h"
#include "base/text.h"
#include "report/export/viewers.h"
#include "symbols/names.h"

#include <inttypes.h>

/* A semicolon would end the frame. "_[i]" marks one as inlined. */
static char *frame_name(const struct call_graph *graph, uint32_t routine)
{
    char *brief = name_without_parameters(routine_name(graph, routine)),
         *name = text_printable(brief);
    for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    char *marked = format_string(
        "%s%s", name,
        routine != NO_ROUTINE && graph->routines.items[routine].is_inlined ? "_[i]" : "");
    free(brief);
    free(name);
    return marked;
}

void write_folded_stacks(FILE *out, const struct cost_profile *profile, enum metric metric)
{
    const struct call_graph *graph = &profile->graph;
    call_tree tree = merge_call_sites(&graph->tree);
    size_t count = graph->routines.count;
    char **names = allocate(count + 1, sizeof *names);
    ARRAY(uint32_t) chain = {0};
    for (uint32_t id = 1; id < tree.count; id++) {
        uint64_t cost =
            cost_of(&tree.items[id].own, metric == METRIC_COUNT ? METRIC_CYCLES : metric);
        if (cost == 0 || !routine_is_selected(profile, tree.items[id].routine))
            continue;
        for (uint32_t node = id; node != 0; node = tree.items[node].parent)
            *array_push(&chain) = tree.items[node].routine;
        while (chain.count > 0) {
            uint32_t routine = chain.items[--chain.count];
            char **name = &names[MIN(routine, count)];
            *name = *name ? *name : frame_name(graph, routine);
            fputs(*name, out);
            fputc(chain.count ? ';' : ' ', out);
        }
        fprintf(out, "%" PRIu64 "\n", cost);
    }
    for (size_t i = 0; i <= count; i++)
        free(names[i]);
    free(names);
    free(chain.items);
    free(tree.items);
}
