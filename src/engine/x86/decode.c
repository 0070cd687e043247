/* Zydis takes some 400 ns for an instruction, and a large program runs a million of them. The
 * commonest come from a table. For the rest, the bytes before any displacement or immediate settle
 * all that matters here, and programs repeat a few thousand such beginnings. So Zydis's answers are
 * remembered in a trie of them. */
#include "engine/x86/decode.h"

#include "engine/thread.h"
#include "engine/x86/common.h"
#include "engine/x86/operands.h"
#include "engine/x86/unknown.h"

enum { MAX_NODES = 1 << 13, MAX_SHAPES = 1 << 15, LEAF = 1 << 15, IRET = 0xcf };

static uint16_t (*nodes)[256]; /* 0, a node, or LEAF plus a shape. */
static struct shape *shapes;
static size_t node_count = 1, shape_count;

void decode_init(void)
{
    zydis_init();
    nodes = reserve(MAX_NODES * sizeof *nodes);
    shapes = reserve(MAX_SHAPES * sizeof *shapes);
}

static unsigned register_bit(ZydisRegister name)
{
    int number = general_register(name);
    return number < 0 ? 0 : 1u << number;
}

static unsigned used_registers(const struct decoded *decoded)
{
    unsigned used = 0;
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            used |= register_bit(operand->reg.value);
        else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            used |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
    }
    return used;
}

static uint8_t form_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedOperand *first = &decoded->operands[0];
    bool direct = instruction->raw.imm[0].is_relative;
    if (instruction->meta.category == ZYDIS_CATEGORY_RET && instruction->opcode == IRET)
        return FORM_FAR_RETURN;
    if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return instruction->mnemonic == ZYDIS_MNEMONIC_RET ? FORM_FAR_RETURN : FORM_UNSUPPORTED;
    if (instruction->meta.category == ZYDIS_CATEGORY_CMOV)
        return FORM_SELECT;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return direct ? BRANCH_JUMP : BRANCH_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? BRANCH_CALL : BRANCH_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return BRANCH_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
        return FORM_SYSCALL;
    case ZYDIS_MNEMONIC_CPUID:
        return FORM_CPUID;
    case ZYDIS_MNEMONIC_XBEGIN:
        return FORM_TRANSACTION;
    case ZYDIS_MNEMONIC_RDGSBASE:
        return FORM_READ_GS;
    case ZYDIS_MNEMONIC_WRGSBASE:
        return FORM_WRITE_GS;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD2:
        return FORM_TRAP;
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_LGS:
        return FORM_UNSUPPORTED;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
        return first->type == ZYDIS_OPERAND_TYPE_REGISTER && first->reg.value == ZYDIS_REGISTER_GS
                   ? FORM_UNSUPPORTED
                   : FORM_PLAIN;
    default:
        return direct ? BRANCH_CONDITIONAL : FORM_PLAIN;
    }
}

static void add_memory_traits(const struct decoded *decoded, struct shape *shape)
{
    bool stores_elsewhere = false;
    for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)
            shape->traits |= RIP_RELATIVE;
        if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && operand->mem.segment == ZYDIS_REGISTER_FS)
            shape->segment_prefix = 0x64;
        if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
            operand->mem.segment == ZYDIS_REGISTER_GS) {
            shape->segment_prefix = 0x65;
            shape->traits |= USES_GS;
        }
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            shape->traits |= STORES;
            stores_elsewhere |= operand->mem.base != ZYDIS_REGISTER_RSP;
        }
    }
    if (shape->traits & STORES && !stores_elsewhere)
        shape->traits |= STORES_TO_STACK;
}

/* A RIP-relative operand ignores the prefix's X and B bits, but its replacements do not. */
static void plan_rip_replacement(const ZydisDecodedInstruction *instruction, unsigned used,
                                 struct shape *shape)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    bool x, b;
    if (instruction->attributes & ZYDIS_ATTRIB_HAS_EVEX)
        x = !raw->evex.X, b = !raw->evex.B;
    else if (instruction->attributes & ZYDIS_ATTRIB_HAS_VEX)
        x = !raw->vex.X, b = !raw->vex.B;
    else if (instruction->attributes & ZYDIS_ATTRIB_HAS_XOP)
        x = !raw->xop.X, b = !raw->xop.B;
    else
        x = shape->rex & 2, b = shape->rex & 1;
    if (!x && instruction->length < MAX_INSTRUCTION_LENGTH)
        shape->traits |= MAY_BE_ABSOLUTE;
    /* No instruction with such an operand uses all three of rbp, rsi and rdi, or of r13 to r15. */
    shape->spare_register = b ? R13 : RBP;
    while (used & 1u << shape->spare_register)
        shape->spare_register++;
}

static struct shape shape_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    unsigned used = used_registers(decoded);
    struct shape shape = {
        .form = form_of(decoded),
        .length = instruction->length,
        .opcode = instruction->opcode,
        .modrm_offset = raw->modrm.offset,
        .immediate_size = raw->imm[0].size / 8,
    };
    if (instruction->attributes & ZYDIS_ATTRIB_HAS_REX)
        shape.rex =
            (uint8_t)(0x40 | raw->rex.W << 3 | raw->rex.R << 2 | raw->rex.X << 1 | raw->rex.B);
    shape.traits =
        (used & 1u << R11 ? USES_R11 : 0) | (instruction->address_width == 32 ? ADDRESS_32 : 0);
    if (shape.form == BRANCH_CONDITIONAL && shape.opcode >= 0xe0)
        shape.traits |= COUNTS_RCX;
    if (shape.form == FORM_READ_GS || shape.form == FORM_WRITE_GS)
        shape.gs_register = (uint8_t)general_register(decoded->operands[0].reg.value);
    add_memory_traits(decoded, &shape);
    shape.accesses_memory =
        (shape.form == FORM_PLAIN || shape.form == FORM_SELECT || shape.form < BRANCH_FORMS) &&
        has_accesses(decoded);
    shape.prefetches = is_prefetch(decoded);
    if (shape.traits & RIP_RELATIVE)
        plan_rip_replacement(instruction, used, &shape);
    return shape;
}

static void remember(const uint8_t *bytes, const ZydisDecodedInstruction *instruction,
                     struct shape shape)
{
    const ZydisDecodedInstructionRaw *raw = &instruction->raw;
    size_t length = raw->disp.size     ? raw->disp.offset
                    : raw->imm[0].size ? raw->imm[0].offset
                                       : shape.length;
    /* 3DNow! puts its opcode after the displacement. */
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW || shape_count == MAX_SHAPES ||
        node_count + length > MAX_NODES)
        return;
    uint16_t *entry = &nodes[0][bytes[0]];
    for (size_t i = 1; i < length; i++) {
        if (*entry == 0)
            *entry = (uint16_t)node_count++;
        entry = &nodes[*entry][bytes[i]];
    }
    *entry = (uint16_t)(LEAF + shape_count);
    shapes[shape_count++] = shape;
}

static struct shape decode_with_zydis(const uint8_t *bytes, size_t available)
{
    struct decoded decoded;
    struct shape shape = {.form = FORM_INCOMPLETE};
    zydis_enter();
    ZyanStatus status = zydis_decode(bytes, available, &decoded);
    if (ZYAN_SUCCESS(status)) {
        shape = shape_of(&decoded);
        remember(bytes, &decoded.instruction, shape);
    } else if (status != ZYDIS_STATUS_NO_MORE_DATA) {
        shape = shape_of_unknown(bytes, available);
    }
    zydis_leave();
    return shape;
}

static struct shape decode_uncommon(const uint8_t *bytes, size_t available)
{
    size_t node = 0;
    for (size_t i = 0; i < available; i++) {
        node = nodes[node][bytes[i]];
        if (node == 0)
            return decode_with_zydis(bytes, available);
        if (node >= LEAF && shapes[node - LEAF].length <= available)
            return shapes[node - LEAF];
        if (node >= LEAF)
            break;
    }
    return (struct shape){.form = FORM_INCOMPLETE};
}

void decode(const uint8_t *bytes, size_t available, struct shape *shape)
{
    if (available < MAX_INSTRUCTION_LENGTH || !shape_if_common(bytes, shape))
        *shape = decode_uncommon(bytes, available);
}

void describe_instruction(char *text, uint64_t pc)
{
    enum { SHOWN = 6 };
    uint8_t byte;
    for (size_t i = 0; i < SHOWN && read_code(&byte, pc + i, 1); i++)
        text = append_text(append_hex(append_hex(text, byte >> 4), byte & 15), " ");
    append_hex(append_text(text, "... at 0x"), pc);
}

static bool encode_without_gs(const struct decoded *decoded, struct gs_rewrite *rewrite)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisEncoderRequest request;
    if (instruction->address_width != 64 ||
        !ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
            instruction, decoded->operands, instruction->operand_count_visible, &request)))
        return false;
    ZydisEncoderOperand *operand = request.operands, *end = operand + request.operand_count;
    while (operand < end && operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        operand++;
    /* Below r8, because an operand such as ah rules out a REX prefix. */
    unsigned spare =
        (unsigned)__builtin_ctz(~(used_registers(decoded) | 1u << RAX | 1u << RCX | 1u << RSP));
    if (operand == end || operand->mem.base == ZYDIS_REGISTER_RIP || spare >= R8)
        return false;
    rewrite->spare = (uint8_t)spare;
    rewrite->base = (int8_t)general_register(operand->mem.base);
    operand->mem.base = (ZydisRegister)(ZYDIS_REGISTER_RAX + spare);
    request.prefixes &= ~ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    ZyanUSize length = sizeof rewrite->bytes;
    bool encoded = ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, rewrite->bytes, &length));
    rewrite->length = (uint8_t)length;
    return encoded;
}

bool rewrite_gs_operand(const uint8_t *bytes, size_t length, struct gs_rewrite *rewrite)
{
    struct decoded decoded;
    zydis_enter();
    bool done =
        ZYAN_SUCCESS(zydis_decode(bytes, length, &decoded)) && encode_without_gs(&decoded, rewrite);
    zydis_leave();
    return done;
}
