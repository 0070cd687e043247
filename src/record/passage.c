/* A passage is what a thread did from the beginning of one block to the beginning of the next. It
 * becomes an edge of the trace, and equal passages share one, whichever process made them. */
#include "record/recorder.h"

enum {
    NOT_TAKEN = MAX_BLOCK_BRANCHES,
    CONDITIONAL_MOVES = 4 /* The high half of their opcodes. */
};

void phase_begin(struct recorder *recorder, enum phase phase)
{
    const struct selection *selection = &recorder->options->selection;
    if (phase == AWAITING_FUNCTION && !selection->start_at)
        phase = SKIPPING;
    if (phase == SKIPPING && selection->skip == 0)
        phase = RECORDING;
    recorder->phase = phase;
    recorder->phase_conditionals = phase == SKIPPING  ? selection->skip
                                   : selection->limit ? selection->limit
                                                      : UINT64_MAX;
    if (phase == STOPPED)
        host_stop(&recorder->host);
    /* While skipping, transits only count and have no edges. */
    if (phase == RECORDING)
        drains_settle(recorder);
}

static bool is_direct(const struct block_branch *branch)
{
    return branch->form <= BRANCH_CALL;
}

static uint64_t target_from(uint64_t block_pc, const struct block_branch *branch)
{
    return block_pc + (uint64_t)branch->offset + branch->length + (uint64_t)branch->displacement;
}

/* The index of the branch by which `from` was left for `to`, or NOT_TAKEN if it ran off its end. */
static size_t taken_branch(const struct block_shape *shape, const struct space_block *from,
                           const struct space_block *to)
{
    unsigned earlier_exits = 0;
    for (size_t i = 0; i < shape->branch_count; i++) {
        const struct block_branch *branch = &shape->branches[i];
        if (branch->form == BRANCH_CONDITIONAL
                ? target_from(from->pc, branch) == to->pc && earlier_exits++ == to->variant
                : branch->index + 1 == shape->instructions)
            return i;
    }
    return NOT_TAKEN;
}

static uint32_t site_of(struct recorder *recorder, const struct space_block *block, size_t index)
{
    static const uint8_t kinds[BRANCH_FORMS] = {[BRANCH_CALL] = BOUGH_CALL,
                                                [BRANCH_INDIRECT_CALL] = BOUGH_CALL,
                                                [BRANCH_RETURN] = BOUGH_RETURN};
    uint32_t *known = &recorder->shape_uses.items[block->shape].sites[index];
    if (*known)
        return *known - 1;
    const struct block_shape *shape = shape_of(recorder, block);
    const struct block_branch *branch = &shape->branches[index];
    struct bough_site site = {
        .pc = shape->pc + (uint64_t)branch->offset,
        .target = is_direct(branch) ? target_from(shape->pc, branch) : 0,
        .module = shape->module,
        .version = branch->opcode,
        .kind = kinds[branch->form],
        .flags = branch->form == BRANCH_CONDITIONAL ? BOUGH_CONDITIONAL
                 : is_direct(branch)                ? 0
                                                    : BOUGH_INDIRECT,
        .length = branch->length,
    };
    if (branch->form == BRANCH_CONDITIONAL && branch->opcode >> 4 == CONDITIONAL_MOVES)
        site.flags |= BOUGH_SELECT;
    *known = encoder_site(&recorder->encoder, &site) + 1;
    return *known - 1;
}

/* How far a block ran: `branches` of its branches, the last of them perhaps taken to `target`. */
struct extent {
    const struct space_block *block;
    uint32_t instructions, branches, conditionals;
    bool ends_taken;
    uint64_t target;
};

static struct extent extent_of(const struct recorder *recorder, const struct space_block *block,
                               uint32_t completed)
{
    const struct block_shape *shape = shape_of(recorder, block);
    struct extent extent = {.block = block};
    if (!recorder->shape_uses.items[block->shape].is_selected)
        return extent;
    extent.instructions = MIN(completed, shape->instructions);
    for (; extent.branches < shape->branch_count &&
           shape->branches[extent.branches].index < completed;
         extent.branches++)
        extent.conditionals += shape->branches[extent.branches].form == BRANCH_CONDITIONAL;
    return extent;
}

/* Of `to`, only the pc and the variant count. */
static struct extent extent_towards(const struct recorder *recorder, const struct space_block *from,
                                    const struct space_block *to, uint64_t site_pc)
{
    const struct block_shape *shape = shape_of(recorder, from);
    size_t taken = taken_branch(shape, from, to);
    struct extent extent = extent_of(
        recorder, from, taken == NOT_TAKEN ? WHOLE_BLOCK : shape->branches[taken].index + 1u);
    extent.ends_taken = taken != NOT_TAKEN;
    extent.target = site_pc;
    return extent;
}

static struct extent extent_between(const struct recorder *recorder, const struct space_block *from,
                                    const struct space_block *to)
{
    return extent_towards(recorder, from, to, shape_of(recorder, to)->pc);
}

/* Adds the extent's branches from number `first` on. */
static void add_steps(struct recorder *recorder, struct passage *passage,
                      const struct extent *extent, size_t first)
{
    const struct block_shape *shape = shape_of(recorder, extent->block);
    uint32_t counted = first > 0 ? shape->branches[first - 1].index + 1u : 0;
    for (size_t i = first; i < extent->branches; i++) {
        const struct block_branch *branch = &shape->branches[i];
        bool is_exit = extent->ends_taken && i + 1 == extent->branches;
        bool taken = is_exit || branch->form != BRANCH_CONDITIONAL;
        passage->steps[passage->count++] = (struct step){
            .target = is_exit ? extent->target : target_from(shape->pc, branch),
            .event = bough_event(site_of(recorder, extent->block, i), taken),
            .distance = passage->trailing + branch->index + 1u - counted,
        };
        passage->trailing = 0;
        counted = branch->index + 1u;
    }
    passage->trailing += extent->instructions - counted;
}

static uint32_t node_of(const struct recorder *recorder, const struct space_block *block)
{
    return recorder->shape_uses.items[block->shape].node;
}

/* One of the blocks that a word stands for, from 0. */
static uint32_t member_of(const struct space *space, uint32_t word, size_t number)
{
    const struct space_block *block = &space->blocks.items[word & ID_MASK];
    return block->member_count ? space->members.items[block->first_member + number] : word;
}

static unsigned calls_in(const struct recorder *recorder, const struct extent *extent)
{
    const struct block_shape *shape = shape_of(recorder, extent->block);
    unsigned calls = 0;
    for (size_t i = 0; i < extent->branches; i++)
        calls += shape->branches[i].form == BRANCH_CALL ||
                 shape->branches[i].form == BRANCH_INDIRECT_CALL;
    return calls;
}

/* A superblock's members share edges as far as they fit, which leaves fewer codes to compress and
 * to read. */
void passage_resolve(struct recorder *recorder, const struct space *space, uint32_t from,
                     uint32_t to, struct way *way)
{
    const struct space_block *blocks = space->blocks.items,
                             *block = &blocks[member_of(space, from, 0)];
    struct passage passage = {.from = node_of(recorder, block)};
    unsigned calls = 0;
    way->edge_count = way->conditionals = 0;
    for (size_t i = 0, last = from >> ID_BITS; i <= last; i++) {
        const struct space_block *next =
            &blocks[i < last ? member_of(space, from, i + 1) : to & ID_MASK];
        struct extent extent = extent_between(recorder, block, next);
        if (recorder->phase == SKIPPING) {
            way->conditionals = (uint8_t)extent.conditionals;
            return;
        }
        calls += calls_in(recorder, &extent);
        if (passage.count + extent.branches > MAX_EDGE_STEPS || calls > MOVE_PUSHES) {
            way->edges[way->edge_count++] = encoder_edge(&recorder->encoder, &passage);
            passage = (struct passage){.from = passage.to};
            calls = calls_in(recorder, &extent);
        }
        add_steps(recorder, &passage, &extent, 0);
        passage.to = node_of(recorder, block = next);
    }
    way->edges[way->edge_count++] = encoder_edge(&recorder->encoder, &passage);
    way->node = passage.to;
}

static uint32_t mark_site(struct recorder *recorder, enum bough_kind kind, uint32_t version)
{
    struct bough_site site = {
        .module = BOUGH_NO_MODULE, .version = version, .kind = kind, .flags = BOUGH_INDIRECT};
    return encoder_site(&recorder->encoder, &site);
}

static void add_marks(struct recorder *recorder, struct stream *stream, struct passage *passage,
                      uint64_t next_pc)
{
    if (stream->has_gap) {
        passage->steps[passage->count++] =
            (struct step){next_pc, bough_event(mark_site(recorder, BOUGH_GAP, 0), true), 0};
        walk_forget_calls(&stream->walk);
    }
    if (stream->mark)
        passage->steps[passage->count++] =
            (struct step){next_pc, bough_event(stream->mark - 1, true), 0};
    stream->has_gap = false;
    stream->mark = 0;
}

/* Returns how many of the extent's branches are skipped, or UINT32_MAX if the whole of it is. */
static uint32_t skip(struct recorder *recorder, struct stream *stream, const struct extent *extent)
{
    if (recorder->phase == RECORDING)
        return 0;
    stream->has_gap = true;
    stream->mark = 0;
    if (recorder->phase != SKIPPING)
        return UINT32_MAX;
    if (extent->conditionals < recorder->phase_conditionals) {
        recorder->phase_conditionals -= extent->conditionals;
        return UINT32_MAX;
    }
    uint32_t skipped = (uint32_t)recorder->phase_conditionals;
    phase_begin(recorder, RECORDING);
    return skipped;
}

/* Where an extent's code begins, after its first `skipped` branches. */
static uint64_t start_of(const struct recorder *recorder, const struct extent *extent,
                         uint32_t skipped)
{
    const struct block_shape *shape = shape_of(recorder, extent->block);
    if (skipped == 0)
        return shape->pc;
    if (skipped == extent->branches && extent->ends_taken)
        return extent->target;
    return shape->pc + (uint64_t)shape->branches[skipped - 1].offset +
           shape->branches[skipped - 1].length;
}

/* Walks what the selection keeps of an extent, which may have no block, on to `to`. */
static void travel(struct recorder *recorder, struct stream *stream, struct extent extent,
                   const struct space_block *to)
{
    uint32_t skipped = skip(recorder, stream, &extent);
    stream->at_block = false;
    if (skipped == UINT32_MAX)
        return;
    /* With --skip or --limit there are no leaps, so a block's conditionals are its first branches.
     */
    bool reaches_limit =
        extent.block && extent.conditionals - skipped >= recorder->phase_conditionals;
    if (reaches_limit) {
        uint32_t kept = skipped + (uint32_t)recorder->phase_conditionals;
        extent.ends_taken &= kept == extent.branches;
        extent.branches = extent.conditionals = kept;
        extent.instructions = shape_of(recorder, extent.block)->branches[kept - 1].index + 1u;
    }
    recorder->phase_conditionals -= extent.conditionals - skipped;

    struct passage passage = {.from = stream->node, .to = to ? node_of(recorder, to) : START_NODE};
    add_marks(recorder, stream, &passage,
              extent.block ? start_of(recorder, &extent, skipped)
              : to         ? shape_of(recorder, to)->pc
                           : 0);
    if (extent.block)
        add_steps(recorder, &passage, &extent, skipped);
    walk_take(&stream->walk, &passage);
    stream->node = passage.to;
    stream->at_block = to != NULL;
    if (reaches_limit)
        phase_begin(recorder, STOPPED);
}

/* Walks all but the last of the blocks that the stream's word stands for, and returns that one. */
static const struct space_block *last_member(struct recorder *recorder, struct stream *stream)
{
    const struct space *space = stream->space;
    if (!is_known_word(space, stream->block)) {
        recorder_distrust(recorder);
        stream->block &= ID_MASK;
    }
    const struct space_block *block = &space->blocks.items[member_of(space, stream->block, 0)];
    for (size_t i = 1; i <= stream->block >> ID_BITS; i++) {
        const struct space_block *next = &space->blocks.items[member_of(space, stream->block, i)];
        travel(recorder, stream, extent_between(recorder, block, next), next);
        block = next;
    }
    return block;
}

void passage_to_block(struct recorder *recorder, struct stream *stream, uint32_t word)
{
    const struct space_block *to = &stream->space->blocks.items[word & ID_MASK];
    struct extent extent = {0};
    if (stream->block != NO_BLOCK)
        extent = extent_between(recorder, last_member(recorder, stream), to);
    travel(recorder, stream, extent, to);
    stream->block = word;
    if (recorder->phase == AWAITING_FUNCTION &&
        recorder->shape_uses.items[to->shape].starts_recording)
        phase_begin(recorder, SKIPPING);
}

void passage_exit(struct recorder *recorder, struct stream *stream, uint64_t pc, uint8_t variant,
                  uint64_t site_pc)
{
    if (stream->block == NO_BLOCK)
        return;
    travel(recorder, stream,
           extent_towards(recorder, last_member(recorder, stream),
                          &(struct space_block){.pc = pc, .variant = variant}, site_pc),
           NULL);
    stream->block = NO_BLOCK;
}

void passage_cut(struct recorder *recorder, struct stream *stream, uint32_t completed)
{
    if (stream->block == NO_BLOCK)
        return;
    travel(recorder, stream, extent_of(recorder, last_member(recorder, stream), completed), NULL);
    stream->block = NO_BLOCK;
}

void passage_mark(struct recorder *recorder, struct stream *stream, enum bough_kind kind,
                  uint32_t version)
{
    if (recorder->phase == RECORDING)
        stream->mark = mark_site(recorder, kind, version) + 1;
}
