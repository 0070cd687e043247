/* A superblock's code is laid out as
 *
 *     [lookup check] members' instructions, record, the last instruction, side exits, [literals]
 *
 * The branch from one member to the next falls through: a jump is dropped, a conditional is
 * inverted, and an indirect branch becomes a guard on its target. Every other way out is a side
 * exit, which records the members so far. It then goes where the member's own exit goes, or else
 * into the middle of the member's own code. Wherever a superblock records, the guest stands before
 * a branch that it is harmless to begin again. */
#include "engine/x86/superblock.h"

#include "engine/channel.h"
#include "engine/x86/builder.h"

enum {
    /* Beyond these no member is begun. The recorder writes a code for each eight branches, and
       seven at one go. */
    USUAL_CODE_SIZE = 2 << 10,
    USUAL_BRANCHES = 40,
};

struct side_exit {
    uint8_t *displacement;
    const uint8_t *resumption; /* In the member's own code; or NULL, for a target. */
    uint64_t target;
    uint8_t variant, member, instruction;
    bool is_guard;
};

/* A block, scanned again, and how far it runs on its way to the next. */
struct stretch {
    struct block *block;
    size_t instructions, branches;
    bool ends_by_condition; /* By a conditional that is taken. */
    struct source source;
};

struct assembly {
    struct builder builder;
    struct block *superblock;
    struct recovery *recoveries; /* The next instruction's. */
    size_t side_exit_count, branches;
    struct side_exit side_exits[USUAL_BRANCHES + MAX_BLOCK_BRANCHES];
};

/* popf may set the trap flag, and a single step is explained only in a block. */
static bool may_be_copied(struct shape shape)
{
    if (shape.form == FORM_PLAIN)
        return !pops_flags(shape) && !(shape.traits & USES_GS);
    return shape.form < BRANCH_FORMS && !(shape.traits & (COUNTS_RCX | USES_GS));
}

/* Finds the instruction by which the block leads to `next`, by the rule of variants. */
static bool find_way(struct stretch *stretch, const struct block *next)
{
    const struct source *source = &stretch->source;
    const uint8_t *bytes = source->bytes;
    uint64_t pc = source->pc;
    unsigned earlier_exits = 0;
    stretch->branches = 0;
    stretch->ends_by_condition = false;
    for (size_t i = 0; i < source->count; i++) {
        struct shape shape = source->shapes[i];
        if (!may_be_copied(shape))
            return false;
        stretch->instructions = i + 1;
        stretch->branches += shape.form < BRANCH_FORMS;
        pc += shape.length;
        if (shape.form <= BRANCH_CALL) {
            uint64_t target = pc + (uint64_t)branch_immediate(bytes, shape);
            if (shape.form != BRANCH_CONDITIONAL)
                pc = target;
            else if (target == next->pc && earlier_exits++ == next->variant)
                return stretch->ends_by_condition = true;
        } else if (shape.form < BRANCH_FORMS) {
            return next->variant == VARIANT_INDIRECT;
        }
        bytes += shape.length;
    }
    return pc == next->pc && earlier_exits == next->variant;
}

static bool scan_stretch(struct stretch *stretch, struct block *const *path)
{
    struct block *block = stretch->block = path[0];
    if (block->retired || block->checks_source || block->unfetchable ||
        block->mode != path[1]->mode)
        return false;
    scan_block(&stretch->source, block->pc, block->mode, 0, UINT64_MAX);
    return source_fingerprint(&stretch->source, block->variant) == block->fingerprint &&
           find_way(stretch, path[1]);
}

/* Whether another member can follow it. */
static bool may_fall_through(const struct stretch *stretch)
{
    struct shape last = stretch->source.shapes[stretch->instructions - 1];
    return last.form <= BRANCH_CALL || last.form == FORM_PLAIN ||
           !(stretch->block->mode & MODE_WATCHES || last.traits & USES_R11 || last.immediate_size);
}

/* Where a block's own code for an instruction is. */
static const uint8_t *own_code(const struct block *block, size_t instruction)
{
    const uint8_t *code = cache.code + block->start + block->body;
    for (size_t i = 0; i < instruction; i++)
        code += cache.recoveries[block->first_recovery + i].host_length;
    return code;
}

/* For the jump just emitted. */
static struct side_exit *add_side_exit(struct assembly *assembly)
{
    const struct block *superblock = assembly->superblock;
    struct side_exit *exit = &assembly->side_exits[assembly->side_exit_count++];
    *exit = (struct side_exit){
        .displacement = assembly->builder.at - sizeof(int32_t),
        .member = superblock->member_count - 1,
        .instruction =
            (uint8_t)(assembly->recoveries - &cache.recoveries[superblock->first_recovery]),
    };
    return exit;
}

static void emit_side_jump(struct assembly *assembly, int condition)
{
    give_r11_to(&assembly->builder, false);
    assembly->builder.at = emit_jump(assembly->builder.at, condition);
}

static void emit_conditional_side_exit(struct assembly *assembly)
{
    struct builder *builder = &assembly->builder;
    emit_side_jump(assembly, builder->shape.opcode & 0xf);
    struct side_exit *exit = add_side_exit(assembly);
    exit->target = direct_target(builder);
    exit->variant = take_variant(builder, exit->target);
}

/* If the target is another, the member's own code begins the instruction again. */
static void emit_guard(struct assembly *assembly, const struct block *block, uint64_t expected)
{
    struct builder *builder = &assembly->builder;
    const uint8_t *start = builder->at;
    give_r11_to(builder, false);
    const uint8_t *resumption = own_code(block, builder->index) + (builder->at - start);
    builder->at = emit_store(builder->at, THREAD_REGISTER(RCX), RCX);
    if (builder->shape.form == BRANCH_RETURN)
        builder->at = EMIT(builder->at, "\x48\x8b\x0c\x24"); /* mov rcx, [rsp] */
    else
        emit_target_load(builder, RCX);
    builder->at = emit_32(EMIT(emit_difference(builder->at, expected), "\xe3\x05\xe9"),
                          0); /* jrcxz, over: jmp */
    struct side_exit *exit = add_side_exit(assembly);
    exit->resumption = resumption;
    exit->is_guard = builder->recovery->is_guard = true;
    if (builder->shape.form == BRANCH_RETURN)
        builder->at = EMIT(builder->at, "\x59"); /* pop rcx */
    builder->at = emit_load(builder->at, RCX, THREAD_REGISTER(RCX));
    emit_return_address(builder);
}

/* Translates the instruction in hand so that `next` can follow. */
static void emit_fall_through(struct assembly *assembly, const struct stretch *stretch,
                              const struct block *next)
{
    struct builder *builder = &assembly->builder;
    const struct block *block = stretch->block;
    uint8_t form = builder->shape.form;
    if (form == FORM_PLAIN) {
        emit_translation(builder);
        give_r11_to(builder, false);
    } else if (form == BRANCH_CONDITIONAL && !stretch->ends_by_condition) {
        emit_conditional_side_exit(assembly);
    } else if (form == BRANCH_CONDITIONAL) {
        emit_side_jump(assembly, (builder->shape.opcode & 0xf) ^ 1);
        add_side_exit(assembly)->resumption = own_code(block, builder->index + 1);
    } else if (form <= BRANCH_CALL) {
        give_r11_to(builder, false);
        emit_return_address(builder);
    } else {
        emit_guard(assembly, block, next->pc);
    }
}

/* The last instruction of all is as in its block, and follows the record. */
static void emit_ending(struct assembly *assembly, const struct block *block)
{
    struct builder *builder = &assembly->builder;
    give_r11_to(builder, false);
    assembly->superblock->record =
        (uint16_t)(builder->at - (cache.code + assembly->superblock->start));
    builder->at = emit_record(builder->at, sizeof(uint32_t), false);
    if (!emit_translation(builder))
        return;
    if (builder->index + 1 == block->instructions) {
        emit_exit(builder, ALWAYS, EXIT_DIRECT, builder->end);
    } else {
        builder->at = emit_jump(builder->at, ALWAYS);
        aim_jump(builder->at - sizeof(int32_t), own_code(block, builder->index + 1));
    }
}

/* `next` is NULL for the last member. */
static void emit_member(struct assembly *assembly, const struct stretch *stretch,
                        const struct block *next)
{
    struct builder *builder = &assembly->builder;
    cache_add_member(stretch->block, (uint8_t)stretch->instructions);
    builder_take_source(builder, &stretch->source);
    for (size_t left = stretch->instructions; left > 0; left--, assembly->recoveries++) {
        const uint8_t *start = builder->at;
        builder_take_instruction(builder, assembly->recoveries);
        if (left > 1 && builder->shape.form == BRANCH_CONDITIONAL)
            emit_conditional_side_exit(assembly);
        else if (left > 1)
            emit_translation(builder);
        else if (next)
            emit_fall_through(assembly, stretch, next);
        else
            emit_ending(assembly, stretch->block);
        assembly->recoveries->host_length = (uint16_t)(builder->at - start);
    }
    assembly->branches += stretch->branches;
}

uint32_t superblock_word(const struct block *superblock, size_t member)
{
    return member == 0 ? cache.blocks[cache.members[superblock->first_member].block].id
                       : superblock->id | (uint32_t)member << ID_BITS;
}

static void emit_side_exit(struct assembly *assembly, const struct side_exit *exit)
{
    uint8_t *at = assembly->builder.at;
    *at++ = exit->instruction;
    aim_jump(exit->displacement, at);
    uint8_t *record = at;
    at = emit_record(at, sizeof(uint32_t), false);
    set_record_id(record, superblock_word(assembly->superblock, exit->member));
    if (exit->is_guard)
        at = emit_load(at, RCX, THREAD_REGISTER(RCX));
    assembly->builder.at = at = emit_jump(at, ALWAYS);
    if (exit->resumption)
        aim_jump(at - sizeof(int32_t), exit->resumption);
    else
        cache_add_exit(at, EXIT_DIRECT, exit->target, exit->variant);
}

static void begin(struct assembly *assembly, const struct block *head)
{
    struct block *superblock = assembly->superblock = cache_begin_block();
    superblock->pc = head->pc;
    superblock->variant = head->variant;
    superblock->mode = head->mode;
    if (head->variant == VARIANT_INDIRECT)
        superblock->start = (uint32_t)(align_lookup_check(cache.next_code) - cache.code);
    uint8_t *start = cache.code + superblock->start;
    builder_begin(&assembly->builder,
                  head->variant == VARIANT_INDIRECT ? emit_lookup_check(start, head->pc) : start);
    superblock->entry = superblock->body = (uint16_t)(assembly->builder.at - start);
    assembly->recoveries = &cache.recoveries[superblock->first_recovery];
    assembly->side_exit_count = assembly->branches = 0;
}

static void finish(struct assembly *assembly, struct block *const *path)
{
    struct block *superblock = assembly->superblock;
    uint8_t *start = cache.code + superblock->start;
    struct superblock_record record;
    for (size_t i = 0; i <= superblock->member_count; i++)
        record.path[i] = path[i]->id;
    superblock->id = log_superblock(&record, superblock->member_count + 1u);
    set_record_id(start + superblock->record,
                  superblock_word(superblock, superblock->member_count - 1));
    superblock->side_exits = (uint16_t)(assembly->builder.at - start);
    for (size_t i = 0; i < assembly->side_exit_count; i++)
        emit_side_exit(assembly, &assembly->side_exits[i]);
    emit_literals(&assembly->builder);
    cache_end_block(superblock, assembly->builder.at);
    cache_redirect(path[0], superblock);
}

/* Whether `next` can follow `stretch`, which has yet to be emitted. */
static bool has_room(const struct assembly *assembly, const struct stretch *stretch,
                     const struct stretch *next)
{
    const struct block *superblock = assembly->superblock;
    return superblock->instructions + stretch->instructions + next->instructions <=
               MAX_SUPERBLOCK_INSTRUCTIONS &&
           assembly->branches + stretch->branches + next->branches <= USUAL_BRANCHES &&
           assembly->builder.at < cache.code + superblock->start + USUAL_CODE_SIZE;
}

size_t superblock_build(struct block *const *path, size_t count)
{
    struct assembly assembly;
    struct stretch stretches[2];
    if (count < 2 || !scan_stretch(&stretches[0], path))
        return 0;
    begin(&assembly, path[0]);
    for (size_t i = 0;; i++) {
        struct stretch *stretch = &stretches[i % 2], *next = &stretches[(i + 1) % 2];
        bool goes_on = i + 1 < count && may_fall_through(stretch) &&
                       scan_stretch(next, path + i + 1) && has_room(&assembly, stretch, next);
        if (!goes_on && i == 0)
            return 0;
        emit_member(&assembly, stretch, goes_on ? next->block : NULL);
        if (!goes_on) {
            finish(&assembly, path);
            return i + 1;
        }
    }
}
