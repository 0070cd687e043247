/* The engine finds the shape of an instruction that Zydis does not know from its bytes alone. Here
 * it has to do so for random ones that Zydis does know, and agree. */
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
    return shape.form == FORM_PLAIN && shape.length == instruction->length &&
           shape.modrm_offset == instruction->raw.modrm.offset &&
           !(shape.traits & RIP_RELATIVE) == !is_relative && !(is_relative && uses_spare);
}

int main(void)
{
    static const char *const starts[] = {
        "\xc4",         "\xc5",         "\x62",     "\x67\xc4",    "\x0f\x38", "\x66\x41\x0f\x38",
        "\x66\x0f\x3a", "\xf3\x0f\xae", "\x0f\x01", "\x48\x0f\xc7"};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t checked = 0;
    for (size_t i = 0; i < 1000000; i++) {
        uint8_t bytes[MAX_INSTRUCTION_LENGTH];
        for (size_t k = 0; k < sizeof bytes; k++)
            bytes[k] = (uint8_t)random();
        const char *start = starts[i % COUNT_OF(starts)];
        copy_bytes(bytes, start, strlen(start));
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_FAILED(
                ZydisDecoderDecodeFull(&decoder, bytes, sizeof bytes, &instruction, operands)) ||
            !(instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM))
            continue;
        if (!agrees(shape_of_unknown(bytes, sizeof bytes), &instruction, operands)) {
            printf("%s differs, in round %zu\n", ZydisMnemonicGetString(instruction.mnemonic), i);
            return 1;
        }
        checked++;
    }
    printf("%zu\n", checked);
    return 0;
}
