#include "engine/x86/builder.h"

#include "engine/channel.h"
#include "engine/lookup.h"

void builder_begin(struct builder *builder, uint8_t *at)
{
    builder->at = at;
    builder->r11_is_guest = false;
    builder->literal_count = 0;
}

void builder_take_source(struct builder *builder, const struct source *source)
{
    builder->source = source;
    builder->record.mapping = source->mapping;
    builder->record.pc = builder->end = source->pc;
    builder->record.instructions = (uint8_t)source->count;
    builder->record.branch_count = builder->record.unused = 0;
    builder->target_count = builder->leap_count = builder->uses.count = 0;
    builder->index = SIZE_MAX;
    builder->bytes = source->bytes;
    builder->shape.length = 0;
}

void builder_take_instruction(struct builder *builder, struct recovery *recovery)
{
    builder->bytes += builder->shape.length;
    builder->shape = builder->source->shapes[++builder->index];
    builder->end += builder->shape.length;
    builder->recovery = recovery;
    *recovery = (struct recovery){.guest_length = builder->shape.length};
}

void give_r11_to(struct builder *builder, bool guest)
{
    if (builder->r11_is_guest != guest)
        builder->at = guest ? emit_r11_to_guest(builder->at) : emit_r11_to_cursor(builder->at);
    builder->r11_is_guest = guest;
}

static void commit_accesses(struct builder *builder)
{
    if (!builder->recovery->records_accesses)
        return;
    give_r11_to(builder, false);
    builder->at = emit_commit(builder->at, &builder->staged);
}

static void record_addresses(struct builder *builder)
{
    size_t before = builder->uses.count;
    give_r11_to(builder, false);
    builder->at = emit_addresses(builder->at, builder->bytes, builder->shape.length, builder->end,
                                 builder->index, (uint8_t)(builder->end - builder->record.pc),
                                 &builder->uses);
    builder->recovery->address_words = (uint8_t)(builder->uses.count - before);
}

static void stage_accesses(struct builder *builder)
{
    bool is_wanted =
        builder->shape.accesses_memory || (builder->shape.prefetches && channel->records_addresses);
    if (!is_wanted || !(builder->source->mode & MODE_RECORDS))
        return;
    if (channel->records_addresses)
        record_addresses(builder);
    if (!channel->records_memory)
        return;
    builder->recovery->records_accesses = true;
    give_r11_to(builder, false);
    struct access_record record = {.mapping = builder->record.mapping,
                                   .pc = builder->end - builder->shape.length};
    builder->at =
        emit_staging(builder->at, builder->bytes, builder->shape.length, record, &builder->staged);
    /* It may change the trap flag, whose stops have to fall at the end of its code. */
    if (builder->staged.accesses.pops_flags) {
        commit_accesses(builder);
        builder->recovery->records_accesses = false;
    }
}

uint8_t take_variant(struct builder *builder, uint64_t target)
{
    uint8_t variant = 0;
    for (size_t i = 0; i < builder->target_count && builder->source->mode & MODE_RECORDS; i++)
        variant += builder->targets[i] == target;
    builder->targets[builder->target_count++] = target;
    return variant;
}

void emit_exit(struct builder *builder, int condition, enum exit_kind kind, uint64_t target)
{
    give_r11_to(builder, false);
    builder->at = emit_jump(builder->at, condition);
    cache_add_exit(builder->at, kind, target, take_variant(builder, target));
}

/* Leaves the instruction in hand to the engine. */
static void emit_handover(struct builder *builder, enum exit_kind kind)
{
    give_r11_to(builder, false);
    builder->at = emit_jump(builder->at, ALWAYS);
    cache_add_exit(builder->at, kind, builder->end - builder->shape.length,
                   (uint8_t)builder->index);
}

static void borrow(struct builder *builder, unsigned reg)
{
    builder->at = emit_store(builder->at, THREAD_SCRATCH, reg);
    builder->recovery->has_scratch = true;
    builder->recovery->scratch_register = reg;
}

static void give_back(struct builder *builder)
{
    builder->at = emit_load(builder->at, builder->recovery->scratch_register, THREAD_SCRATCH);
}

/* The cache has room beyond any instruction, and so have the bytes. */
static uint8_t *emit_instruction(uint8_t *at, const uint8_t *bytes, size_t length)
{
    __builtin_memcpy(at, bytes, MAX_INSTRUCTION_LENGTH + 1);
    return at + length;
}

static void emit_rip_relative(struct builder *builder, const uint8_t *bytes, struct shape shape)
{
    enum { MODRM_REGISTER = 0x38, MODRM_SIB = 4, MODRM_BASE_32 = 0x80, SIB_ABSOLUTE = 0x25 };
    uint64_t target = rip_target(bytes, shape, builder->end);
    int64_t distance = (int64_t)(target - (uint64_t)(builder->at + shape.length));
    size_t modrm = shape.modrm_offset, after = modrm + 1 + sizeof(int32_t);
    if (distance == (int32_t)distance) {
        uint8_t *copy = builder->at;
        builder->at = emit_instruction(copy, bytes, shape.length);
        emit_32(copy + modrm + 1, (uint32_t)distance);
    } else if (target <= INT32_MAX && shape.traits & MAY_BE_ABSOLUTE) {
        uint8_t *at = emit_instruction(builder->at, bytes, modrm);
        *at++ = (bytes[modrm] & MODRM_REGISTER) | MODRM_SIB;
        *at++ = SIB_ABSOLUTE;
        builder->at =
            emit_bytes(emit_32(at, (uint32_t)target), bytes + after, shape.length - after);
    } else {
        borrow(builder, shape.spare_register);
        uint8_t *copy = emit_constant(builder->at, shape.spare_register, target);
        builder->at = emit_instruction(copy, bytes, shape.length);
        copy[modrm] = (bytes[modrm] & MODRM_REGISTER) | MODRM_BASE_32 | shape.spare_register % 8;
        emit_32(copy + modrm + 1, 0);
        give_back(builder);
    }
}

static void emit_through_gs(struct builder *builder, const uint8_t *bytes, struct shape shape)
{
    struct gs_rewrite rewrite;
    if (!rewrite_gs_operand(bytes, shape.length, &rewrite)) {
        /* What follows is never reached, but has to agree on where r11 is. */
        bool r11_was_guest = builder->r11_is_guest;
        emit_handover(builder, EXIT_UNSUPPORTED);
        builder->r11_is_guest = r11_was_guest;
        return;
    }
    borrow(builder, rewrite.spare);
    builder->at = emit_load(builder->at, rewrite.spare, THREAD_GUEST_GS);
    if (rewrite.base >= 0)
        builder->at = emit_add(builder->at, rewrite.spare, (unsigned)rewrite.base);
    builder->at = emit_bytes(builder->at, rewrite.bytes, rewrite.length);
    give_back(builder);
}

static void emit_plain(struct builder *builder, const uint8_t *bytes, struct shape shape)
{
    if (shape.traits & USES_R11)
        give_r11_to(builder, true);
    builder->recovery->r11_is_guest = builder->r11_is_guest;
    if (shape.traits & USES_GS)
        emit_through_gs(builder, bytes, shape);
    else if (shape.traits & RIP_RELATIVE)
        emit_rip_relative(builder, bytes, shape);
    else
        builder->at = emit_instruction(builder->at, bytes, shape.length);
}

static void emit_gs_base_access(struct builder *builder)
{
    enum { REX_WIDE = 8 };
    unsigned reg = builder->shape.gs_register;
    bool wide = builder->shape.rex & REX_WIDE;
    give_r11_to(builder, builder->r11_is_guest || reg == R11);
    builder->recovery->r11_is_guest = builder->r11_is_guest;
    if (builder->shape.form == FORM_WRITE_GS && !wide) { /* mov dword gs:[upper half], 0 */
        builder->at = emit_32(EMIT(builder->at, "\x65\xc7\x04\x25"), THREAD_GUEST_GS + 4);
        builder->at = emit_32(builder->at, 0);
    }
    uint8_t *rex = builder->at + 1;
    builder->at = builder->shape.form == FORM_READ_GS
                      ? emit_load(builder->at, reg, THREAD_GUEST_GS)
                      : emit_store(builder->at, THREAD_GUEST_GS, reg);
    if (!wide)
        *rex &= (uint8_t)~REX_WIDE;
}

static int32_t immediate(const struct builder *builder)
{
    return branch_immediate(builder->bytes, builder->shape);
}

static void emit_conditional(struct builder *builder, uint64_t target)
{
    if (!(builder->shape.traits & COUNTS_RCX)) {
        emit_exit(builder, builder->shape.opcode & 0xf, EXIT_DIRECT, target);
        return;
    }
    /* loop 1f; jmp 2f; 1: jmp target; 2: */
    give_r11_to(builder, false);
    if (builder->shape.traits & ADDRESS_32)
        *builder->at++ = 0x67;
    *builder->at++ = builder->shape.opcode;
    uint8_t *taken = builder->at = EMIT(builder->at, "\x02\xeb\x00");
    emit_exit(builder, ALWAYS, EXIT_DIRECT, target);
    taken[-1] = (uint8_t)(builder->at - taken);
}

void emit_target_load(struct builder *builder, unsigned reg)
{
    enum { REX_INDEX_AND_BASE = 3, MODRM_REGISTER = 0x38 };
    struct shape shape = builder->shape;
    uint8_t bytes[2 * MAX_INSTRUCTION_LENGTH] = {0}, *at = bytes;
    if (shape.segment_prefix)
        *at++ = shape.segment_prefix;
    if (shape.traits & ADDRESS_32)
        *at++ = 0x67;
    *at++ = 0x48 | (shape.rex & REX_INDEX_AND_BASE);
    *at++ = 0x8b;
    uint8_t *end =
        emit_bytes(at, builder->bytes + shape.modrm_offset, shape.length - shape.modrm_offset);
    *at = (uint8_t)((*at & ~MODRM_REGISTER) | reg << 3);
    decode(bytes, (size_t)(end - bytes), &shape);
    emit_plain(builder, bytes, shape);
}

void emit_return_address(struct builder *builder)
{
    if (builder->shape.form != BRANCH_CALL && builder->shape.form != BRANCH_INDIRECT_CALL)
        return;
    uint8_t *displacement = NULL;
    builder->at = emit_push(builder->at, builder->end, &displacement);
    if (displacement)
        builder->literals[builder->literal_count++] =
            (struct literal){.displacement = displacement, .value = builder->end};
}

static void emit_transfer(struct builder *builder, uint64_t target, bool is_last)
{
    uint8_t form = builder->shape.form;
    bool direct = form == BRANCH_JUMP || form == BRANCH_CALL;
    give_r11_to(builder, builder->r11_is_guest && builder->shape.traits & USES_R11);
    if (!direct) {
        builder->at = emit_lookup_save(builder->at);
        builder->recovery->rax_is_saved = true;
    }
    if (form == BRANCH_RETURN) {
        builder->at = EMIT(builder->at, "\x58"); /* pop rax */
        if (immediate(builder) != 0)             /* lea rsp, [rsp + ...] */
            builder->at =
                emit_32(EMIT(builder->at, "\x48\x8d\xa4\x24"), (uint16_t)immediate(builder));
    } else if (!direct) {
        emit_target_load(builder, RAX);
    }
    emit_return_address(builder);
    commit_accesses(builder);
    give_r11_to(builder, false);
    if (!direct) {
        if (builder->source->mode & MODE_WATCHES)
            builder->at = emit_bound_check(builder->at, cache.miss_routine);
        builder->at = emit_lookup_jump(builder->at, lookup_table(builder->source->mode));
    } else if (is_last) {
        emit_exit(builder, ALWAYS, EXIT_DIRECT, target);
    } else {
        builder->recovery->leaps = true;
        builder->leaps[builder->leap_count++] = immediate(builder);
        builder->end = target;
    }
}

static void note_branch(struct builder *builder, enum branch_form form, int32_t displacement)
{
    struct shape shape = builder->shape;
    builder->record.branches[builder->record.branch_count++] = (struct block_branch){
        .displacement = displacement,
        .offset = (int32_t)(builder->end - shape.length - builder->record.pc),
        .index = (uint8_t)builder->index,
        .form = form,
        .length = shape.length,
        .opcode = shape.opcode,
    };
}

static void emit_branch(struct builder *builder)
{
    uint8_t form = builder->shape.form;
    int32_t displacement = form <= BRANCH_CALL ? immediate(builder) : 0;
    note_branch(builder, form, displacement);
    /* If the trap flag has just been set, a stop inside the branch shows the handler that it has
     * begun. */
    if (builder->index > 0 && pops_flags(builder->source->shapes[builder->index - 1]))
        builder->at = EMIT(builder->at, "\x90");
    if (form == BRANCH_CONDITIONAL)
        emit_conditional(builder, builder->end + (uint64_t)displacement);
    else
        emit_transfer(builder, builder->end + (uint64_t)displacement,
                      builder->index + 1 == builder->record.instructions);
}

bool emit_translation(struct builder *builder)
{
    stage_accesses(builder);
    switch (builder->shape.form) {
    case FORM_PLAIN:
    case FORM_TRAP:
        emit_plain(builder, builder->bytes, builder->shape);
        commit_accesses(builder);
        return true;
    case FORM_READ_GS:
    case FORM_WRITE_GS:
        emit_gs_base_access(builder);
        return true;
    case FORM_SYSCALL:
        emit_exit(builder, ALWAYS, EXIT_SYSCALL, builder->end);
        return false;
    case FORM_SELECT: /* As a branch to the next instruction, taken if it has moved. */
        emit_plain(builder, builder->bytes, builder->shape);
        commit_accesses(builder);
        note_branch(builder, BRANCH_CONDITIONAL, 0);
        emit_exit(builder, builder->shape.opcode & 0xf, EXIT_DIRECT, builder->end);
        return true;
    case FORM_CPUID:
        emit_exit(builder, ALWAYS, EXIT_CPUID, builder->end);
        return false;
    case FORM_MARKER: /* As a jump to the next instruction, so that a part ends with an event. */
        note_branch(builder, BRANCH_JUMP, 0);
        emit_exit(builder, ALWAYS, EXIT_MARKER, builder->end);
        return false;
    case FORM_TRANSACTION: /* It aborts at once, as any transaction may: mov eax, 0 */
        builder->at = emit_32(EMIT(builder->at, "\xb8"), 0);
        emit_exit(builder, ALWAYS, EXIT_DIRECT, direct_target(builder));
        return false;
    case FORM_FAR_RETURN:
        note_branch(builder, BRANCH_INDIRECT_JUMP, 0);
        emit_handover(builder, EXIT_FAR_RETURN);
        return false;
    case FORM_UNSUPPORTED:
        emit_handover(builder, EXIT_UNSUPPORTED);
        return false;
    case FORM_INVALID:
        builder->recovery->is_undecodable = true;
        give_r11_to(builder, false);
        builder->at = EMIT(builder->at, "\x0f\x0b"); /* ud2 */
        return false;
    default:
        emit_branch(builder);
        return builder->shape.form == BRANCH_CONDITIONAL;
    }
}

bool emit_translations(struct builder *builder, size_t count, struct recovery *recoveries)
{
    bool falls_through = false;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *start = builder->at;
        builder_take_instruction(builder, &recoveries[i]);
        falls_through = emit_translation(builder);
        recoveries[i].host_length = (uint16_t)(builder->at - start);
    }
    return falls_through;
}

void emit_literals(struct builder *builder)
{
    for (size_t i = 0; i < builder->literal_count; i++)
        builder->at = emit_literal(builder->at, builder->literals[i].value,
                                   builder->literals[i].displacement);
}
