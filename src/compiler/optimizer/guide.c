#include "compiler/optimizer/guide.h"

#include "analysis/correlation/profile_file.h"
#include "base/say.h"
#include "symbols/names.h"

#include <stdarg.h>
#include <stdio.h>

#define TAG "bough.decision"

enum { TAG_DECISION, TAG_CALL, TAG_WAYS, TAG_FIELDS };
enum { LARGEST_COPIED_SWITCH = 16 };

static void say_of(LLVMValueRef function, const char *prefix, const char *text)
{
    struct interner strings = {0};
    char *name = short_name(demangle(&strings, name_of(function)));
    say("%s%s: %s: %s", prefix, source_name(LLVMGetGlobalParent(function)), name, text);
    free(name);
    interner_free(&strings);
}

void remark(const struct guide *guide, LLVMValueRef function, const char *format, ...)
{
    if (!guide->settings->remarks)
        return;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say_of(function, "", text);
}

bool is_barrier(LLVMValueRef terminator)
{
    return LLVMGetNumSuccessors(terminator) > LARGEST_COPIED_SWITCH;
}

static void tag_decisions(const struct guide *guide, const struct guided_function *guided)
{
    const struct code_graph *graph = &guided->shape.graph;
    const id_list *ids = &guide->decisions[guided->id];
    for (size_t i = 0; i < ids->count; i++) {
        uint32_t slot = guide->profile.decisions.items[ids->items[i]].slot;
        const struct code_block *block = code_graph_block(graph, slot);
        if (slot == block->last_slot && block_decides(block))
            set_numbers(guided->shape.slots.items[slot], TAG, NULL,
                        (uint32_t[]){ids->items[i], NO_CALL, block->successor_count}, TAG_FIELDS);
    }
}

/* `namesakes` are the profile's functions of its name. An inline function may differ from file to
 * file, so only a mismatch in the file that ran is stale. */
static void bind(struct guide *guide, LLVMValueRef function, const id_list *namesakes)
{
    struct guided_function guided = {function, .id = NO_FUNCTION};
    shape_build(&guided.shape, function);
    bool is_stale = false;
    for (size_t i = 0; i < namesakes->count; i++) {
        const struct profiled_function *known =
            &guide->profile.functions.items[namesakes->items[i]];
        bool is_here = strcmp(known->file, source_name(guide->module)) == 0;
        if (known->hash == guided.shape.graph.hash && (is_here || !known->is_local))
            guided.id = namesakes->items[i];
        is_stale |= is_here;
    }
    if (guided.id != NO_FUNCTION) {
        tag_decisions(guide, &guided);
        *array_push(&guide->functions) = guided;
        return;
    }
    shape_free(&guided.shape);
    if (is_stale)
        say_of(
            function, "warning: ",
            "left alone, since its code is not what was profiled; train again with these options");
    else
        remark(guide, function, "left alone: the profile is of another function of this name");
}

static void bind_functions(struct guide *guide)
{
    struct interner names = {0};
    ARRAY(id_list) namesakes = {0};
    for (uint32_t id = 0; id < guide->profile.functions.count; id++) {
        const char *name = guide->profile.functions.items[id].name;
        uint32_t index = intern(&names, name, strlen(name), NULL);
        array_extend(&namesakes, index + 1);
        *array_push(&namesakes.items[index]) = id;
    }
    FOR_EACH_FUNCTION (function, guide->module) {
        uint32_t index = interner_find(&names, name_of(function), strlen(name_of(function)));
        if (has_body(function) && index < namesakes.count)
            bind(guide, function, &namesakes.items[index]);
        else if (has_body(function))
            remark(guide, function, "left alone: no branch of it ran in training");
    }
    for (size_t i = 0; i < namesakes.count; i++)
        free(namesakes.items[i].items);
    free(namesakes.items);
    interner_free(&names);
}

bool guide_open(struct guide *guide, LLVMModuleRef module, const struct settings *settings,
                struct bough_error *error)
{
    *guide = (struct guide){module, .settings = settings};
    struct profile *profile = &guide->profile;
    struct interner names = {0};
    FOR_EACH_FUNCTION (function, module)
        if (has_body(function))
            intern(&names, name_of(function), strlen(name_of(function)), NULL);
    bool is_read = profile_read_some(profile, settings->profile, &names, error);
    interner_free(&names);
    if (!is_read)
        return false;
    guide->least_gain = settings->force ? 0 : LEAST_GAIN_SHARE * (double)profile_length(profile);
    guide->rows = allocate(profile->functions.count, sizeof *guide->rows);
    guide->decisions = allocate(profile->functions.count, sizeof *guide->decisions);
    for (uint32_t id = 0; id < profile->counts.count; id++)
        *array_push(&guide->rows[profile_row(profile, id).function]) = id;
    for (uint32_t id = 0; id < profile->decisions.count; id++)
        *array_push(&guide->decisions[profile->decisions.items[id].function]) = id;
    bind_functions(guide);
    const char *file = source_name(module);
    if (guide->functions.count == 0 &&
        interner_find(&profile->files, file, strlen(file)) == INTERNER_ABSENT)
        say("warning: %s: left alone, since %s is of a program without this file; train with it",
            file, settings->profile);
    return true;
}

void guide_free(struct guide *guide)
{
    for (size_t i = 0; i < guide->functions.count; i++) {
        shape_free(&guide->functions.items[i].shape);
        FOR_EACH_BLOCK (block, guide->functions.items[i].function)
            clear_metadata(LLVMGetBasicBlockTerminator(block), TAG);
    }
    for (size_t i = 0; guide->rows && i < guide->profile.functions.count; i++) {
        free(guide->rows[i].items);
        free(guide->decisions[i].items);
    }
    free(guide->rows);
    free(guide->decisions);
    free(guide->functions.items);
    profile_free(&guide->profile);
}

static bool get_tag(const struct guide *guide, LLVMValueRef terminator,
                    uint32_t tag[static TAG_FIELDS])
{
    return get_numbers(terminator, TAG, tag, TAG_FIELDS) &&
           tag[TAG_DECISION] < guide->profile.decisions.count;
}

void guide_adopt_tags(const struct guide *guide, const struct guided_function *caller,
                      uint32_t slot)
{
    FOR_EACH_BLOCK (block, caller->function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        uint32_t tag[TAG_FIELDS];
        if (!get_tag(guide, terminator, tag) || tag[TAG_CALL] != NO_CALL ||
            guide->profile.decisions.items[tag[TAG_DECISION]].function == caller->id)
            continue;
        tag[TAG_CALL] = slot;
        set_numbers(terminator, TAG, NULL, tag, TAG_FIELDS);
    }
}

struct translation {
    const struct guide *guide;
    const struct cfg *cfg;
    struct interner tags; /* A decision and a call. */
    id_list blocks;       /* By tag. */
};

/* NO_EDGE for a decision that is not in the function: inlining folded it, or left its call. */
static uint32_t translate(const struct translation *translation, uint32_t id)
{
    const struct profile_edge *edge = profile_edge(&translation->guide->profile, id);
    uint32_t tag =
        interner_find(&translation->tags, (uint32_t[]){edge->decision, edge->call}, 2 * sizeof tag);
    if (tag >= translation->blocks.count)
        return NO_EDGE;
    const struct cfg_block *block = &translation->cfg->blocks.items[translation->blocks.items[tag]];
    return edge->way < block->edge_count ? block->first_edge + (uint32_t)edge->way : NO_EDGE;
}

static void add_window(struct histories *histories, const struct translation *translation,
                       const struct shape *shape, struct row row, uint64_t count)
{
    uint32_t outcome = translate(translation, row.words[row.length - 1]);
    uint32_t context[MAX_DEPTH], length = 0;
    for (uint32_t i = 0; i + 1 < row.length && outcome != NO_EDGE; i++) {
        uint32_t edge = translate(translation, row.words[i]);
        if (row.words[i] == START_EDGE) {
            context[length++] = 0;
        } else if (edge != NO_EDGE &&
                   histories->remembered[histories->cfg->edges.items[edge].from]) {
            length = is_barrier(shape_terminator(shape, histories->cfg->edges.items[edge].from))
                         ? 0
                         : length;
            context[length++] = edge + 1;
        }
    }
    if (outcome != NO_EDGE)
        histories_add(histories, (struct context){context, length}, outcome, count);
}

struct histories guide_histories(const struct guide *guide, const struct guided_function *guided,
                                 const struct cfg *cfg, const bool *ignored)
{
    const struct shape *shape = &guided->shape;
    struct histories histories = {cfg, allocate(cfg->blocks.count, sizeof(bool)),
                                  .predicted = allocate(cfg->blocks.count, sizeof(bool))};
    struct translation translation = {guide, .cfg = cfg};
    for (uint32_t id = 0; id < cfg->blocks.count; id++) {
        const struct code_block *block = &shape->graph.blocks.items[id];
        histories.remembered[id] = block_decides(block) && !ignored[id];
        histories.predicted[id] = block->kind == BLOCK_BRANCH && !ignored[id];
        uint32_t tag[TAG_FIELDS];
        if (!get_tag(guide, shape_terminator(shape, id), tag) ||
            tag[TAG_WAYS] != block->successor_count)
            continue;
        uint32_t index = intern(&translation.tags, tag, TAG_WAYS * sizeof *tag, NULL);
        array_extend(&translation.blocks, index + 1)[index] = id;
    }
    const id_list *rows = &guide->rows[guided->id];
    for (size_t i = 0; i < rows->count; i++) {
        struct row row = profile_row(&guide->profile, rows->items[i]);
        if (row.kind == (guided->inlined_calls ? ROW_CROSSING : ROW_WINDOW))
            add_window(&histories, &translation, shape, row,
                       guide->profile.counts.items[rows->items[i]][TRAINING]);
    }
    interner_free(&translation.tags);
    free(translation.blocks.items);
    return histories;
}

/* Whether the edges join up, and end paths exactly where the row says. */
static bool is_succession(const struct cfg *cfg, struct row row)
{
    for (uint32_t i = 1; i < row.length; i++)
        if (row.words[i] >= cfg->edges.count ||
            (i > 1 &&
             cfg->edges.items[row.words[i - 1]].to != cfg->edges.items[row.words[i]].from) ||
            edge_ends_path(&cfg->edges.items[row.words[i]]) !=
                (i == row.words[0] || i + 1 == row.length))
            return false;
    return true;
}

static uint32_t find_path(struct path_profile *paths, struct interner *known, struct trail trail)
{
    if (trail.length == 0)
        return NO_PATH;
    bool is_new;
    uint32_t id = intern(known, trail.edges, trail.length * sizeof *trail.edges, &is_new);
    return is_new ? path_profile_add(paths, trail) : id;
}

struct path_profile guide_paths(const struct guide *guide, const struct guided_function *guided,
                                const struct cfg *cfg)
{
    struct path_profile paths = {0};
    struct interner known = {0};
    const id_list *rows = &guide->rows[guided->id];
    for (size_t i = 0; i < rows->count && guided->inlined_calls == 0; i++) {
        struct row row = profile_row(&guide->profile, rows->items[i]);
        if (row.kind != ROW_SUCCESSION || !is_succession(cfg, row))
            continue;
        struct trail before = {row.words + 1, row.words[0]};
        struct trail after = {before.edges + before.length, row.length - 1 - before.length};
        struct succession pair = {.before = find_path(&paths, &known, before),
                                  .count = guide->profile.counts.items[rows->items[i]][TRAINING]};
        pair.after = find_path(&paths, &known, after);
        array_extend(&paths.paths, 0)[pair.after].count += pair.count;
        *array_push(&paths.successions) = pair;
    }
    interner_free(&known);
    return paths;
}
