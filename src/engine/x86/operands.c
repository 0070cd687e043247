#include "engine/x86/operands.h"

#include "engine/thread.h"

static bool is_access(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->actions != 0 &&
           (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB);
}

/* These name an address, but move no data between it and a register. */
static bool is_hint(const ZydisDecodedInstruction *instruction)
{
    ZydisInstructionCategory category = instruction->meta.category;
    return category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH ||
           category == ZYDIS_CATEGORY_PREFETCHWT1 || category == ZYDIS_CATEGORY_CLFLUSHOPT ||
           category == ZYDIS_CATEGORY_CLWB || category == ZYDIS_CATEGORY_CLDEMOTE ||
           instruction->mnemonic == ZYDIS_MNEMONIC_NOP ||
           instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
}

bool is_prefetch(const struct decoded *decoded)
{
    return decoded->instruction.meta.category == ZYDIS_CATEGORY_PREFETCH;
}

bool has_accesses(const struct decoded *decoded)
{
    for (size_t i = 0; i < decoded->instruction.operand_count; i++)
        if (is_access(&decoded->operands[i]))
            return !is_hint(&decoded->instruction);
    return false;
}

/* Whether it touches more addresses than its operands name, or other ones. */
static bool outruns_operands(const struct decoded *decoded)
{
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_TILELOADD:
    case ZYDIS_MNEMONIC_TILELOADDT1:
    case ZYDIS_MNEMONIC_TILESTORED:
        return true;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    default:
        return decoded->instruction.attributes &
               (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    }
}

static bool describe(const struct decoded *decoded, const ZydisDecodedOperand *from, uint64_t end,
                     struct operand *to)
{
    bool reads = from->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
         writes = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    bool is_stack_slot = from->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                         from->mem.segment == ZYDIS_REGISTER_SS;
    *to = (struct operand){
        .displacement = from->mem.disp.value,
        .size = from->size / 8,
        .base = (int8_t)general_register(from->mem.base),
        .index = (int8_t)general_register(from->mem.index),
        .scale = from->mem.scale,
        .segment_prefix = from->mem.segment == ZYDIS_REGISTER_FS   ? 0x64
                          : from->mem.segment == ZYDIS_REGISTER_GS ? 0x65
                                                                   : 0,
        .form = !writes ? ACCESS_LOAD
                : reads ? ACCESS_MODIFY
                        : ACCESS_STORE,
        .is_32_bit = decoded->instruction.address_width == 32 && !is_stack_slot,
    };
    if (from->mem.base == ZYDIS_REGISTER_RIP || from->mem.base == ZYDIS_REGISTER_EIP)
        to->displacement = (int64_t)((uint64_t)to->displacement + end);
    /* A push writes below the stack pointer, and a pop moves it before it finds its destination. */
    if (to->base == RSP && writes && is_stack_slot)
        to->displacement -= to->size;
    else if (to->base == RSP && writes && decoded->instruction.mnemonic == ZYDIS_MNEMONIC_POP)
        to->displacement += to->size;
    return from->mem.type == ZYDIS_MEMOP_TYPE_MEM && to->size > 0 &&
           (to->segment_prefix != 0x64 || has_fsgsbase);
}

static bool describe_all(const struct decoded *decoded, uint64_t end, struct accesses *accesses)
{
    accesses->count = 0;
    accesses->pops_flags = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_POPFQ ||
                           decoded->instruction.mnemonic == ZYDIS_MNEMONIC_POPF;
    for (size_t i = 0; i < decoded->instruction.operand_count; i++)
        if (is_access(&decoded->operands[i]) &&
            (accesses->count == MAX_ACCESSES || !describe(decoded, &decoded->operands[i], end,
                                                          &accesses->operands[accesses->count++])))
            return false;
    if (accesses->count == 2 && accesses->operands[0].form != ACCESS_LOAD) {
        struct operand store = accesses->operands[0];
        accesses->operands[0] = accesses->operands[1];
        accesses->operands[1] = store;
    }
    return true;
}

void decode_accesses(const uint8_t *bytes, size_t length, uint64_t end, struct accesses *accesses)
{
    struct decoded decoded;
    zydis_enter();
    if (!ZYAN_SUCCESS(zydis_decode(bytes, length, &decoded)) || outruns_operands(&decoded) ||
        !describe_all(&decoded, end, accesses))
        *accesses = (struct accesses){.count = 1, .operands[0].form = ACCESS_UNRECORDED};
    zydis_leave();
}

static bool is_masked(const ZydisDecodedInstruction *instruction)
{
    ZydisMnemonic name = instruction->mnemonic;
    return (instruction->avx.mask.reg > ZYDIS_REGISTER_K0 &&
            instruction->avx.mask.reg <= ZYDIS_REGISTER_K7) ||
           name == ZYDIS_MNEMONIC_VMASKMOVPS || name == ZYDIS_MNEMONIC_VMASKMOVPD ||
           name == ZYDIS_MNEMONIC_VPMASKMOVD || name == ZYDIS_MNEMONIC_VPMASKMOVQ ||
           name == ZYDIS_MNEMONIC_MASKMOVQ || name == ZYDIS_MNEMONIC_MASKMOVDQU ||
           name == ZYDIS_MNEMONIC_VMASKMOVDQU;
}

void decode_addresses(const uint8_t *bytes, size_t length, uint64_t end, struct accesses *accesses)
{
    struct decoded decoded;
    zydis_enter();
    if (ZYAN_SUCCESS(zydis_decode(bytes, length, &decoded)) &&
        describe_all(&decoded, end, accesses)) {
        /* How far `repe cmps` and `repne scas` get is not known beforehand. */
        accesses->is_repeated = decoded.instruction.attributes & ZYDIS_ATTRIB_HAS_REP &&
                                decoded.instruction.address_width == 64;
        accesses->is_prefetch = is_prefetch(&decoded);
        accesses->is_masked =
            is_masked(&decoded.instruction) || outruns_operands(&decoded) || accesses->is_prefetch;
    } else {
        accesses->count = 0;
    }
    zydis_leave();
}
