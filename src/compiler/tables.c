#include "compiler/tables.h"

#include "compiler/lines.h"
#include "symbols/names.h"

static uint32_t add_string(struct tables *tables, const char *text)
{
    return intern(&tables->strings, text, strlen(text), NULL);
}

void tables_add_function(struct tables *tables, const struct shape *shape)
{
    size_t start = tables->bytes.count;
    put_code_graph(&tables->bytes, &shape->graph);
    tables->first_slot = tables->slot_count;
    tables->slot_count += shape->graph.slot_count;
    *array_push(&tables->functions) = (struct unit_function){
        add_string(tables, demangle(&tables->scratch, shape->graph.name)), tables->first_slot,
        (uint32_t)start, (uint32_t)(tables->bytes.count - start)};
}

static uint32_t add_frame(struct tables *tables, LLVMContextRef context, LLVMMetadataRef location)
{
    if (!location)
        return UNIT_NONE;
    uint32_t index = find_pointer(&tables->locations, location);
    if (index != INTERNER_ABSENT)
        return index;
    struct source_place place = place_of(context, location, &tables->scratch);
    struct unit_frame frame = {.line = place.line, .column = place.column};
    frame.inlined_at = add_frame(tables, context, place.inlined_at);
    frame.function = add_string(tables, place.function);
    frame.file = add_string(tables, place.file);
    *array_push(&tables->frames) = frame;
    return intern_pointer(&tables->locations, location);
}

uint32_t tables_add_site(struct tables *tables, LLVMValueRef instruction, struct unit_site site)
{
    site.slot += tables->first_slot;
    site.target += site.target == UNIT_NONE ? 0 : tables->first_slot;
    site.function = (uint32_t)tables->functions.count - 1;
    site.frame = add_frame(tables, context_of(instruction), location_of(instruction));
    if (site.number != UNIT_NONE && site.number >= FIRST_AUTOMATIC_NUMBER)
        tables->number_count = MAX(tables->number_count, site.number - FIRST_AUTOMATIC_NUMBER + 1);
    *array_push(&tables->sites) = site;
    return (uint32_t)tables->sites.count - 1;
}

uint32_t tables_add_node(struct tables *tables, enum node_kind kind, uint32_t slot, uint32_t site)
{
    *array_push(&tables->nodes) = (struct unit_node){
        kind, tables->first_slot + slot, (uint32_t)tables->functions.count - 1, .site = site};
    return (uint32_t)tables->nodes.count - 1;
}

uint32_t tables_add_arc(struct tables *tables, uint32_t node, struct unit_arc arc)
{
    struct unit_node *to = &tables->nodes.items[node];
    const struct unit_node *from = &tables->nodes.items[arc.from];
    if (to->arc_count++ == 0)
        to->first_arc = (uint32_t)tables->arcs.count;
    arc.first_path = to->path_count;
    to->path_count += from->kind == NODE_JOIN ? from->path_count : 1;
    *array_push(&tables->arcs) = arc;
    return arc.first_path;
}

uint32_t tables_add_words(struct tables *tables, uint32_t node)
{
    struct unit_node *stop = &tables->nodes.items[node];
    stop->first_word = (uint32_t)tables->groups.count * WORDS_PER_GROUP;
    for (uint32_t word = 0; word <= stop->path_count; word += WORDS_PER_GROUP)
        *array_push(&tables->groups) = node;
    return stop->first_word;
}

LLVMValueRef tables_finish(struct tables *tables, LLVMModuleRef module)
{
    struct unit_header header = {UNIT_VERSION, .file = add_string(tables, source_name(module)),
                                 .slot_count = tables->slot_count,
                                 .number_count = tables->number_count};
    ARRAY(uint32_t) strings = {0};
    for (uint32_t i = 0; i < interner_count(&tables->strings); i++) {
        *array_push(&strings) = (uint32_t)tables->bytes.count;
        put_string(&tables->bytes, interner_key(&tables->strings, i));
    }
#define TABLE(array)                                                                               \
    {                                                                                              \
        (array).items, (array).count, sizeof *(array).items                                        \
    }
    const struct {
        void *items;
        size_t count, size;
    } all[TABLE_COUNT] = {
        [TABLE_NODES] = TABLE(tables->nodes),
        [TABLE_ARCS] = TABLE(tables->arcs),
        [TABLE_GROUPS] = TABLE(tables->groups),
        [TABLE_SITES] = TABLE(tables->sites),
        [TABLE_FUNCTIONS] = TABLE(tables->functions),
        [TABLE_FRAMES] = TABLE(tables->frames),
        [TABLE_STRINGS] = TABLE(strings),
        [TABLE_BYTES] = TABLE(tables->bytes),
    };
    byte_array out = {0};
    array_extend(&out, sizeof header);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        header.tables[i].offset = (uint32_t)out.count;
        header.tables[i].count = (uint32_t)all[i].count;
        put_bytes(&out, all[i].items, all[i].count * all[i].size);
        free(all[i].items);
    }
    header.size = (uint32_t)out.count;
    memcpy(out.items, &header, sizeof header);
    LLVMValueRef constant = LLVMConstStringInContext2(LLVMGetModuleContext(module),
                                                      (const char *)out.items, out.count, true);
    free(out.items);
    interner_free(&tables->strings);
    interner_free(&tables->locations);
    interner_free(&tables->scratch);
    return constant;
}
