#include "analysis/profile/code_profile.h"

#include "analysis/profile/accesses.h"
#include "analysis/profile/profile.h"

/* Longer straight code is a damaged trace's, and is charged to its branch. */
enum { LONGEST_BLOCK = 1 << 16 };

static void take_instructions(struct code_profile *code, const struct slice *slice)
{
    const struct event_miss *miss = slice->cache_misses,
                            *end = miss ? miss + slice->cache_miss_count : NULL;
    size_t number = 0;
    for (size_t i = 0; i < slice->batch.count; number += slice->batch.distances[i++]) {
        struct block_tally *block = &code->block_tallies.items[code->ids.items[i]];
        uint32_t length = MIN(slice->batch.distances[i], LONGEST_BLOCK);
        if (!block->first) {
            block->first = code->tallies.count + 1;
            array_extend(&code->tallies, code->tallies.count + length);
        }
        struct instruction_tally *tallies = &code->tallies.items[block->first - 1];
        for (uint32_t k = 0; slice->stalls && k < length; k++)
            tallies[k].stall += slice->stalls[number + k];
        for (; miss < end && miss->event == slice->first_event + i; miss++)
            if (miss->instruction < length)
                count_miss(&tallies[miss->instruction].misses, miss->outcome);
    }
}

static void take_jumps(struct code_profile *code, const struct bough_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t id = bough_event_site(batch->events[i]);
        if (batch->sites[id].kind != BOUGH_JUMP || !(batch->sites[id].flags & BOUGH_INDIRECT))
            continue;
        bool is_new;
        uint32_t jump = intern(&code->jump_keys, (uint64_t[]){id, batch->targets[i]},
                               2 * sizeof(uint64_t), &is_new);
        if (is_new)
            *array_push(&code->jumps) = (struct jump_count){id, batch->targets[i], 0};
        code->jumps.items[jump].count++;
    }
}

static bool take_slice(void *context, const struct slice *slice)
{
    struct code_profile *code = context;
    const struct bough_batch *batch = &slice->batch;
    if (code->counts_jumps)
        take_jumps(code, batch);
    if (!batch->distances)
        return true;
    if (slice->follows_gap)
        code->blocks.next_start = slice->resumes_at;
    uint32_t *ids = array_extend(&code->ids, batch->count);
    blocks_in_batch(&code->blocks, batch, ids);
    struct block_tally *blocks = array_extend(&code->block_tallies, code->blocks.list.count);
    for (size_t i = 0; i < batch->count; i++)
        blocks[ids[i]].executed++;
    if (slice->stalls || slice->cache_miss_count)
        take_instructions(code, slice);
    return true;
}

void code_profile_join(struct code_profile *code, struct pass *pass, bool counts_jumps)
{
    code->counts_jumps = counts_jumps;
    pass_add(pass,
             (struct consumer){NEEDS_CYCLES | NEEDS_STALLS | BOUGH_INSTRUCTIONS | KEEPS_TO_ITSELF,
                               take_slice, .context = code});
}

struct builder {
    struct code_profile *code;
    const struct cost_profile *profile;
    struct interner keys;
    ARRAY(double) stalls; /* By instruction. */
    ARRAY(uint64_t) pcs;  /* Of the block at hand. */
};

static struct profiled_instruction *instruction_at(struct builder *builder, uint64_t pc,
                                                   uint32_t site)
{
    bool is_new;
    uint32_t id = intern(&builder->keys, (uint64_t[]){pc, site}, 2 * sizeof pc, &is_new);
    if (is_new) {
        *array_push(&builder->code->instructions) = (struct profiled_instruction){
            pc, site, .is_branch = pc == subject_site(builder->profile->subject, site)->pc};
        *array_push(&builder->stalls) = 0;
    }
    return &builder->code->instructions.items[id];
}

/* Finds the addresses of a block's instructions. Fails if the code is absent, or was rewritten. */
static bool list_pcs(struct builder *builder, const struct block *block)
{
    const struct subject *subject = builder->profile->subject;
    size_t size = 0;
    const uint8_t *bytes = code_at(subject->code, block->start, &size);
    builder->pcs.count = 0;
    for (size_t used = 0, length = 1;
         bytes && length && builder->pcs.count < MIN(block->instructions, LONGEST_BLOCK);
         used += length) {
        *array_push(&builder->pcs) = block->start + used;
        length = instruction_length(bytes + used, size - used);
    }
    const struct bough_site *site = subject_site(subject, block->site);
    return builder->pcs.count == block->instructions && block->instructions > 0 &&
           (site_is_mark(site) || builder->pcs.items[block->instructions - 1] == site->pc);
}

static void add_block(struct builder *builder, uint32_t id)
{
    struct code_profile *code = builder->code;
    const struct block *block = &code->blocks.list.items[id];
    struct block_tally tally = code->block_tallies.items[id];
    bool has_code = list_pcs(builder, block);
    const struct subject *subject = builder->profile->subject;
    bool has_accesses = has_code && counts_accesses(builder->profile);
    uint64_t branch = subject_site(subject, block->site)->pc;
    for (uint32_t k = 0; k < MIN(block->instructions, LONGEST_BLOCK); k++) {
        struct profiled_instruction *instruction =
            instruction_at(builder, has_code ? builder->pcs.items[k] : branch, block->site);
        instruction->executed += has_code || k == 0 ? tally.executed : 0;
        instruction->costs.of[METRIC_INSTRUCTIONS] +=
            (double)tally.executed * (k + 1 < LONGEST_BLOCK ? 1 : block->instructions - k);
        if (has_accesses)
            add_accesses(&instruction->costs, accesses_at(subject->code, instruction->pc, 1),
                         tally.executed);
        if (!tally.first)
            continue;
        const struct instruction_tally *own = &code->tallies.items[tally.first - 1 + k];
        builder->stalls.items[instruction - code->instructions.items] += (double)own->stall;
        add_cache_misses(&instruction->costs, &own->misses);
    }
}

struct site_sums {
    double instructions, stalls;
};

/* Waiting goes to the instructions that held retirement up, a misprediction to its branch, and the
 * rest evenly to all. */
static void share_out(struct builder *builder)
{
    const struct cost_profile *profile = builder->profile;
    struct code_profile *code = builder->code;
    struct site_sums *sums = allocate(profile->site_count, sizeof *sums);
    array_extend(&builder->stalls, code->instructions.count);
    for (size_t i = 0; i < code->instructions.count; i++) {
        sums[code->instructions.items[i].site].instructions +=
            code->instructions.items[i].costs.of[METRIC_INSTRUCTIONS];
        sums[code->instructions.items[i].site].stalls += builder->stalls.items[i];
    }
    struct costs whole = {0};
    for (size_t i = 0; i < code->instructions.count; i++) {
        struct profiled_instruction *instruction = &code->instructions.items[i];
        if (i == 0 || instruction[-1].site != instruction->site)
            whole = site_costs(profile, instruction->site);
        struct site_sums sum = sums[instruction->site];
        double *own = instruction->costs.of,
               even = sum.instructions ? own[METRIC_INSTRUCTIONS] / sum.instructions : 0;
        double held = sum.stalls ? builder->stalls.items[i] / sum.stalls : even;
        for (int part = FIRST_CYCLE_PART; part < FIRST_CYCLE_PART + CYCLE_PARTS; part++)
            own[METRIC_CYCLES] += own[part] =
                whole.of[part] * (part == METRIC_MISPREDICTION ? instruction->is_branch
                                  : part == METRIC_DEPENDENCES || part == METRIC_MEMORY ? held
                                                                                        : even);
        static const enum metric of_branch[] = {METRIC_MISPREDICTS, METRIC_CONDITIONALS,
                                                METRIC_CONDITIONAL_MISSES, METRIC_INDIRECTS,
                                                METRIC_INDIRECT_MISSES};
        for (size_t k = 0; instruction->is_branch && k < COUNT_OF(of_branch); k++)
            own[of_branch[k]] = whole.of[of_branch[k]];
    }
    free(sums);
}

static int by_pc(const void *left, const void *right)
{
    const struct profiled_instruction *a = left, *b = right;
    return a->pc != b->pc ? (a->pc > b->pc) - (a->pc < b->pc)
                          : (a->site < b->site) - (a->site > b->site);
}

/* Code that a signal cut short has no branch of its own, so it joins the same code that ran on. */
static void merge_interrupted(struct code_profile *code, const struct subject *subject)
{
    struct profiled_instruction *list = code->instructions.items;
    size_t kept = 0;
    for (size_t first = 0, end; first < code->instructions.count; first = end) {
        size_t host = SIZE_MAX;
        for (end = first; end < code->instructions.count && list[end].pc == list[first].pc; end++)
            host = site_is_mark(subject_site(subject, list[end].site)) ? host : end;
        for (size_t i = first; i < end && host != SIZE_MAX; i++) {
            if (!site_is_mark(subject_site(subject, list[i].site)))
                continue;
            list[host].executed += list[i].executed;
            costs_add(&list[host].costs, &list[i].costs);
        }
        for (size_t i = first; i < end; i++)
            if (!site_is_mark(subject_site(subject, list[i].site)))
                list[kept++] = list[i];
    }
    code->instructions.count = kept;
}

static int by_site(const void *left, const void *right)
{
    const struct jump_count *a = left, *b = right;
    return a->site != b->site ? (a->site > b->site) - (a->site < b->site)
                              : (a->target > b->target) - (a->target < b->target);
}

void code_profile_finish(struct code_profile *code, const struct cost_profile *profile)
{
    const struct subject *subject = profile->subject;
    struct builder builder = {.code = code, .profile = profile};
    for (uint32_t id = 0; id < code->blocks.list.count; id++)
        add_block(&builder, id);
    for (uint32_t site = 0; site < profile->site_count; site++)
        if (subject->census.counts[site].executed && !site_is_mark(subject_site(subject, site)))
            instruction_at(&builder, subject_site(subject, site)->pc, site)->executed =
                subject->census.counts[site].executed;
    share_out(&builder);
    qsort(array_extend(&code->instructions, 0), code->instructions.count,
          sizeof *code->instructions.items, by_pc);
    merge_interrupted(code, subject);
    qsort(array_extend(&code->jumps, 0), code->jumps.count, sizeof *code->jumps.items, by_site);
    interner_free(&builder.keys);
    free(builder.stalls.items);
    free(builder.pcs.items);
}

void code_profile_free(struct code_profile *code)
{
    free(code->instructions.items);
    free(code->jumps.items);
    block_table_free(&code->blocks);
    free(code->block_tallies.items);
    free(code->tallies.items);
    free(code->ids.items);
    interner_free(&code->jump_keys);
}

const struct bough_frame *instruction_frame(struct subject *subject,
                                            const struct profiled_instruction *instruction)
{
    const struct bough_frame *frame =
        instruction->is_branch ? NULL : code_frame_at(subject->code, instruction->pc);
    if (frame)
        return frame;
    frame = locator_position(subject->locator, instruction->site).frame;
    if (instruction->is_branch || !frame)
        return frame;
    uint64_t distance = subject_site(subject, instruction->site)->pc - instruction->pc;
    return locator_frame_near(subject->locator, instruction->site,
                              locator_address(subject->locator, instruction->site).address -
                                  distance);
}
