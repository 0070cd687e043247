/* shapes common|unknown: the engine has two ways to find an instruction's shape without Zydis. Here
 * one of them has to agree with Zydis on random instructions. Prints how many it checked. */
#include "engine/x86/common.h"
#include "engine/x86/unknown.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void copy_bytes(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

static bool is_register(ZydisRegister name, unsigned number)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) ==
           ZYDIS_REGISTER_RAX + number;
}

static bool agrees(struct shape shape, const ZydisDecodedInstruction *instruction,
                   const ZydisDecodedOperand *operands)
{
    bool is_relative = false, uses_spare = false;
    for (size_t i = 0; i < instruction->operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            is_relative =
                operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            uses_spare |= is_register(operand->reg.value, shape.spare_register);
    }
    return shape.length == instruction->length &&
           shape.modrm_offset == instruction->raw.modrm.offset &&
           !(shape.traits & RIP_RELATIVE) == !is_relative && !(is_relative && uses_spare);
}

static bool uses_r11(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
               ? is_register(operand->reg.value, 11)
               : operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                     (is_register(operand->mem.base, 11) || is_register(operand->mem.index, 11));
}

static bool has_same_traits(struct shape shape, const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operands)
{
    bool r11 = false, accesses = false, stores = false, stores_elsewhere = false;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + instruction->operand_count; operand++) {
        bool is_access =
            operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
        bool writes = is_access && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        r11 |= uses_r11(operand);
        accesses |= is_access;
        stores |= writes;
        stores_elsewhere |= writes && operand->mem.base != ZYDIS_REGISTER_RSP;
    }
    ZydisInstructionCategory category = instruction->meta.category;
    uint8_t form = category == ZYDIS_CATEGORY_COND_BR     ? BRANCH_CONDITIONAL
                   : category == ZYDIS_CATEGORY_UNCOND_BR ? BRANCH_JUMP
                   : category == ZYDIS_CATEGORY_CALL      ? BRANCH_CALL
                   : category == ZYDIS_CATEGORY_RET       ? BRANCH_RETURN
                   : category == ZYDIS_CATEGORY_CMOV      ? FORM_SELECT
                                                          : FORM_PLAIN;
    return shape.form == form && shape.opcode == instruction->opcode &&
           shape.immediate_size == instruction->raw.imm[0].size / 8 &&
           (!r11 || shape.traits & USES_R11) && shape.accesses_memory == accesses &&
           !(shape.traits & STORES) == !stores &&
           !(shape.traits & STORES_TO_STACK) == !(stores && !stores_elsewhere);
}

static ZydisDecoder decoder;

/* Returns 1 if they agree, 0 if it is not one to check, and -1 if they differ. */
static int check(const uint8_t *bytes, bool of_common)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    bool is_known = ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, MAX_INSTRUCTION_LENGTH, &instruction, operands));
    struct shape shape;
    if (of_common && !shape_if_common(bytes, &shape))
        return 0;
    if (of_common)
        return is_known && agrees(shape, &instruction, operands) &&
                       has_same_traits(shape, &instruction, operands)
                   ? 1
                   : -1;
    if (!is_known || !(instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM))
        return 0;
    shape = shape_of_unknown(bytes, MAX_INSTRUCTION_LENGTH);
    return shape.form == FORM_PLAIN && agrees(shape, &instruction, operands) ? 1 : -1;
}

int main(int count, char **words)
{
    static const char *const starts[] = {
        "\xc4",         "\xc5",         "\x62",     "\x67\xc4",    "\x0f\x38", "\x66\x41\x0f\x38",
        "\x66\x0f\x3a", "\xf3\x0f\xae", "\x0f\x01", "\x48\x0f\xc7"};
    bool of_common = count > 1 && strcmp(words[1], "common") == 0;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t checked = 0;
    for (size_t i = 0; i < 1000000; i++) {
        uint8_t bytes[MAX_INSTRUCTION_LENGTH];
        for (size_t k = 0; k < sizeof bytes; k++)
            bytes[k] = (uint8_t)random();
        const char *start = starts[i % COUNT_OF(starts)];
        size_t has_rex = i % 2;
        if (!of_common)
            copy_bytes(bytes, start, strlen(start));
        if (of_common && has_rex)
            bytes[0] = 0x40 + bytes[0] % 16;
        if (of_common && i % 3 == 0)
            bytes[has_rex] = 0x0f;
        int result = check(bytes, of_common);
        if (result < 0) {
            printf("%02x %02x %02x %02x differs\n", bytes[0], bytes[1], bytes[2], bytes[3]);
            return 1;
        }
        checked += (size_t)result;
    }
    printf("%zu\n", checked);
    return 0;
}
