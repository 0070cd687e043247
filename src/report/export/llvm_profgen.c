/* llvm-profgen's unsymbolized profile: for each calling context, the ranges of code that ran and
 * the branches taken. A context such as "main:3 @ parse:12.1 @ next" has its inlined calls too, so
 * ranges are cut where those change. */
#include "report/export/export.h"
#include "trace/blocks.h"

#include <inttypes.h>

/* Longer chains of calls make the profile far larger, and seldom change what is inlined. */
enum { CALLERS_KEPT = 3, LONGEST_BLOCK = 1 << 20 };

struct chain {
    uint32_t calls[CALLERS_KEPT]; /* Sites, innermost first, and then NO_SITE. */
};

/* A block under a chain of calls. */
struct visit {
    uint32_t chain, block;
    uint64_t target; /* Of a call or tail call that ends it, or 0. */
};

/* A key of the profile's `spans`. Addresses are from the start of the module's code. */
struct span_key {
    uint32_t context, is_branch;
    uint64_t from, to;
};

/* Code of one block that lies in one inlined call. */
struct piece {
    uint64_t first, last;
    const char *frames;
};

struct piece_list {
    bool is_known;
    ARRAY(struct piece) pieces;
};

struct tally {
    struct compiler_profile *profile;
    struct subject *subject;
    struct symbolizer *symbolizer;
    uint32_t module;
    uint64_t base, code_start;

    struct pass pass;
    struct block_table blocks;
    ARRAY(uint32_t) block_ids;
    struct interner chains, texts;
    ARRAY(uint32_t) chain_of_context; /* Plus 1, or 0 until it is needed. */
    struct counted_keys visits;
    ARRAY(struct piece_list) by_block;
};

static bool is_inside(const struct tally *tally, const struct bough_site *site)
{
    return site->module == tally->module && !site_is_mark(site);
}

static uint32_t chain_of(struct tally *tally, uint32_t context)
{
    uint32_t *known = &array_extend(&tally->chain_of_context, context + 1)[context];
    if (*known)
        return *known - 1;
    const struct context_node *nodes = call_stack_tree(tally->pass.stack)->nodes.items;
    struct chain chain;
    bool goes_on = true;
    for (size_t i = 0; i < CALLERS_KEPT; i++, context = nodes[context].parent) {
        goes_on = goes_on && nodes[context].function != NO_FUNCTION &&
                  nodes[context].call != NO_SITE &&
                  is_inside(tally, subject_site(tally->subject, nodes[context].call));
        chain.calls[i] = goes_on ? nodes[context].call : NO_SITE;
    }
    *known = intern(&tally->chains, &chain, sizeof chain, NULL) + 1;
    return *known - 1;
}

static bool take_slice(void *context, const struct slice *slice)
{
    struct tally *tally = context;
    const struct bough_batch *batch = &slice->batch;
    if (slice->follows_gap)
        tally->blocks.next_start = slice->resumes_at;
    uint32_t *ids = array_extend(&tally->block_ids, batch->count);
    blocks_in_batch(&tally->blocks, batch, ids);
    for (size_t i = 0; i < batch->count; i++) {
        const struct bough_site *site = &batch->sites[bough_event_site(batch->events[i])];
        if (!is_inside(tally, site))
            continue;
        bool may_call = site->kind != BOUGH_RETURN && !site_is_conditional(site);
        struct visit visit = {chain_of(tally, slice->places[i].context), ids[i],
                              may_call ? batch->targets[i] : 0};
        *count_of_key(&tally->visits, &visit, sizeof visit) += 1;
    }
    return true;
}

static void forget_contexts(void *context, const struct context_tree *old,
                            const struct pruning *pruning)
{
    (void)old, (void)pruning;
    ((struct tally *)context)->chain_of_context.count = 0;
}

/* The frames at an ELF address, or NULL if it has none. A call's last has its place and ends in
 * the separator. */
static const char *frames_at(struct tally *tally, uint64_t address, bool is_call)
{
    struct code_origins origins = symbolizer_origins(tally->symbolizer, address);
    if (!origins_are_usable(origins))
        return NULL;
    char *text = copy_string("");
    for (size_t i = 0; i < origins.count; i++) {
        const struct code_origin *origin = &origins.items[i];
        char *longer = is_call || i + 1 < origins.count
                           ? format_string("%s%s:%u.%u @ ", text, origin->linkage_name,
                                           origin_offset(origin), origin_discriminator(origin))
                           : format_string("%s%s", text, origin->linkage_name);
        free(text);
        text = longer;
    }
    const char *frames = intern_string(&tally->texts, text);
    free(text);
    return frames;
}

/* llvm-profgen rounds a range's ends inwards to instructions. */
static const struct piece_list *pieces_of(struct tally *tally, uint32_t id)
{
    struct piece_list *list = &array_extend(&tally->by_block, id + 1)[id];
    const struct block *block = &tally->blocks.list.items[id];
    uint64_t last = subject_site(tally->subject, block->site)->pc;
    if (list->is_known || last - block->start > LONGEST_BLOCK)
        return list;
    list->is_known = true;
    for (uint64_t address = block->start - tally->base; address <= last - tally->base; address++) {
        const char *frames = frames_at(tally, address, false);
        if (list->pieces.count == 0 || list->pieces.items[list->pieces.count - 1].frames != frames)
            *array_push(&list->pieces) = (struct piece){.first = address, .frames = frames};
        list->pieces.items[list->pieces.count - 1].last = address;
    }
    return list;
}

static char *spell_chain(struct tally *tally, const struct chain *chain)
{
    char *text = copy_string("");
    for (size_t i = 0; i < CALLERS_KEPT && chain->calls[i] != NO_SITE; i++) {
        const char *frames =
            frames_at(tally, subject_site(tally->subject, chain->calls[i])->pc - tally->base, true);
        if (!frames)
            break;
        char *longer = format_string("%s%s", frames, text);
        free(text);
        text = longer;
    }
    return text;
}

static bool starts_function(struct tally *tally, uint64_t address)
{
    uint64_t start = 0;
    return *symbolizer_symbol(tally->symbolizer, address, &start) && start == address;
}

static void add_visit(struct tally *tally, const struct visit *visit, const char *callers,
                      uint64_t count)
{
    const struct piece_list *list = pieces_of(tally, visit->block);
    for (size_t i = 0; i < list->pieces.count; i++) {
        const struct piece *piece = &list->pieces.items[i];
        if (!piece->frames)
            continue;
        char *context = format_string("%s%s", callers, piece->frames);
        struct span_key span = {intern(&tally->profile->contexts, context, strlen(context), NULL),
                                false, piece->first - tally->code_start,
                                piece->last - tally->code_start};
        free(context);
        *count_of_key(&tally->profile->spans, &span, sizeof span) += count;
        uint64_t callee = visit->target - tally->base;
        span = (struct span_key){span.context, true, span.to, callee - tally->code_start};
        if (i + 1 == list->pieces.count && visit->target && starts_function(tally, callee))
            *count_of_key(&tally->profile->spans, &span, sizeof span) += count;
    }
}

static void add_visits(struct tally *tally)
{
    size_t chains = interner_count(&tally->chains);
    char **callers = allocate(chains, sizeof *callers);
    for (uint32_t id = 0; id < chains; id++)
        callers[id] = spell_chain(tally, interner_key(&tally->chains, id));
    for (uint32_t id = 0; id < tally->visits.counts.count; id++) {
        const struct visit *visit = interner_key(&tally->visits.keys, id);
        if (subject_selects(tally->subject, tally->blocks.list.items[visit->block].site))
            add_visit(tally, visit, callers[visit->chain], tally->visits.counts.items[id]);
    }
    for (size_t id = 0; id < chains; id++)
        free(callers[id]);
    free(callers);
}

static bool add_run(struct compiler_profile *profile, const struct program *program,
                    uint32_t module, struct symbolizer *symbolizer, struct bough_error *error)
{
    struct subject *subject = program->subject;
    if (!(bough_reader_summary(subject->reader)->facts & BOUGH_INSTRUCTIONS))
        return fail(error, "%s: has no instruction counts; export a recording", subject->name);
    struct tally tally = {profile,
                          subject,
                          symbolizer,
                          module,
                          bough_reader_module(subject->reader, module)->base,
                          symbolizer_code_start(symbolizer),
                          .pass.subject = subject};
    pass_add(&tally.pass, (struct consumer){NEEDS_STACK | STACK_FACTS | BOUGH_INSTRUCTIONS,
                                            take_slice, forget_contexts, .context = &tally});
    bool done = pass_run(&tally.pass, error);
    if (done)
        add_visits(&tally);
    pass_free(&tally.pass);
    block_table_free(&tally.blocks);
    interner_free(&tally.chains);
    interner_free(&tally.texts);
    counted_keys_free(&tally.visits);
    for (size_t i = 0; i < tally.by_block.count; i++)
        free(tally.by_block.items[i].pieces.items);
    free(tally.by_block.items);
    free(tally.block_ids.items);
    free(tally.chain_of_context.items);
    return done;
}

static int by_context(const void *left, const void *right, void *keys)
{
    uint32_t x = *(const uint32_t *)left, y = *(const uint32_t *)right;
    const struct span_key *a = interner_key(keys, x), *b = interner_key(keys, y);
    if (a->context != b->context)
        return a->context < b->context ? -1 : 1;
    if (a->is_branch != b->is_branch)
        return a->is_branch < b->is_branch ? -1 : 1;
    return (x > y) - (x < y);
}

/* Writes the spans at the start of `order` that are of this context and kind. Returns their number.
 */
static size_t write_list(const struct compiler_profile *profile, const uint32_t *order, size_t most,
                         uint32_t context, bool is_branch)
{
    size_t count = 0;
    for (; count < most; count++) {
        const struct span_key *span = interner_key(&profile->spans.keys, order[count]);
        if (span->context != context || span->is_branch != is_branch)
            break;
    }
    fprintf(profile->out, "  %zu\n", count);
    for (size_t i = 0; i < count; i++) {
        const struct span_key *span = interner_key(&profile->spans.keys, order[i]);
        fprintf(profile->out, "  %" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", span->from,
                is_branch ? "->" : "-", span->to, profile->spans.counts.items[order[i]]);
    }
    return count;
}

static void write_profile(struct compiler_profile *profile)
{
    size_t count = profile->spans.counts.count, next = 0;
    uint32_t *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_context, &profile->spans.keys);
    for (uint32_t context = 0; context < interner_count(&profile->contexts); context++) {
        fprintf(profile->out, "[%s]\n", (const char *)interner_key(&profile->contexts, context));
        next += write_list(profile, order + next, count - next, context, false);
        next += write_list(profile, order + next, count - next, context, true);
    }
    free(order);
}

const struct compiler_format llvm_profgen_format = {
    .needs_lines = true, .add = add_run, .write = write_profile};
