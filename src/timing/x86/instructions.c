#include "timing/x86/instructions.h"

#include "timing/x86/classes.h"

static bool decode(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded,
                   ZydisDecodedOperand operands[static ZYDIS_MAX_OPERAND_COUNT])
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, decoded, operands));
}

static uint8_t register_of(ZydisRegister name)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    if (class >= ZYDIS_REGCLASS_GPR8 && class <= ZYDIS_REGCLASS_GPR64)
        return FIRST_INTEGER_REGISTER + ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(
                                            ZYDIS_MACHINE_MODE_LONG_64, name));
    if (class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM)
        return FIRST_VECTOR_REGISTER + ZydisRegisterGetId(name);
    if (class == ZYDIS_REGCLASS_MASK && name != ZYDIS_REGISTER_K0)
        return FIRST_MASK_REGISTER + ZydisRegisterGetId(name);
    return class == ZYDIS_REGCLASS_X87 || class == ZYDIS_REGCLASS_MMX ? X87_REGISTER : NO_REGISTER;
}

static bool is_integer(uint8_t number)
{
    return number >= FIRST_INTEGER_REGISTER && number < FLAGS_REGISTER;
}

/* Those beyond the room are dropped. Processors work the stack pointer out ahead of time. */
static void list_register(uint8_t *list, size_t room, uint8_t number)
{
    for (size_t i = 0; i < room && number != STACK_POINTER; i++) {
        if (list[i] == NO_REGISTER || list[i] == number) {
            list[i] = number;
            return;
        }
    }
}

static void add_register(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                         const ZydisDecodedOperand *operand)
{
    uint8_t number = register_of(operand->reg.value);
    bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    /* A write to part of a register waits for the rest. */
    bool merges =
        writes && (is_integer(number) ? operand->size < 32
                                      : operand->size < 128 && instruction->class != CLASS_MOVE &&
                                            decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY);
    if (instruction->class != CLASS_NOTHING &&
        (merges ||
         operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)))
        list_register(instruction->sources, MOST_SOURCES, number);
    if (writes)
        list_register(instruction->results, MOST_RESULTS, number);
    if (writes && is_integer(number))
        instruction->overwritten |= 1u << (number - FIRST_INTEGER_REGISTER);
    instruction->is_double_width |= operand->size == 512;
}

static void add_memory(struct instruction *instruction, const ZydisDecodedOperand *operand,
                       uint64_t next_pc)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    struct memory_operand place = {.base = register_of(memory->base),
                                   .index = register_of(memory->index),
                                   .size_bits =
                                       (uint8_t)(31 - __builtin_clz(operand->size / 8 | 1)),
                                   .displacement = (uint64_t)memory->disp.value};
    place.displacement += memory->base == ZYDIS_REGISTER_RIP ? next_pc : 0;
    if (instruction->class == CLASS_NOTHING)
        return;
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN) {
        list_register(instruction->sources, MOST_SOURCES, place.base);
        list_register(instruction->sources, MOST_SOURCES, place.index);
        return;
    }
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !instruction->load.is_read) {
        instruction->load = place;
        instruction->load.is_read = instruction->class != CLASS_PREFETCH;
    }
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        instruction->store = place;
        instruction->store.is_written = true;
    }
}

static void set_step(struct instruction *instruction, uint8_t number, int64_t step)
{
    if (!is_integer(number))
        return;
    instruction->stepped = number;
    instruction->step = (int32_t)step;
    instruction->overwritten &= ~(1u << (number - FIRST_INTEGER_REGISTER));
}

static void find_step(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
                      const ZydisDecodedOperand *operands)
{
    ZydisMnemonic mnemonic = decoded->mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_CALL) {
        instruction->store.displacement = (uint64_t)-8;
        set_step(instruction, STACK_POINTER, -8);
    } else if (mnemonic == ZYDIS_MNEMONIC_POP || mnemonic == ZYDIS_MNEMONIC_RET) {
        set_step(instruction, STACK_POINTER, 8);
    } else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
               operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
               operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        set_step(instruction, register_of(operands[0].reg.value),
                 mnemonic == ZYDIS_MNEMONIC_ADD ? operands[1].imm.value.s
                                                : -operands[1].imm.value.s);
    }
}

static bool fuses_with_jump(const struct instruction *instruction, ZydisMnemonic mnemonic)
{
    static const ZydisMnemonic fusing[] = {
        ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST, ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB,
        ZYDIS_MNEMONIC_AND, ZYDIS_MNEMONIC_INC,  ZYDIS_MNEMONIC_DEC};
    for (size_t i = 0; i < sizeof fusing / sizeof *fusing; i++)
        if (mnemonic == fusing[i])
            return instruction->class == CLASS_INTEGER && !instruction->store.is_written;
    return false;
}

bool decode_instruction(const uint8_t *bytes, size_t size, uint64_t pc,
                        struct instruction *instruction)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode(bytes, size, &decoded, operands))
        return false;
    *instruction =
        (struct instruction){.length = decoded.length, .class = class_of(&decoded, operands)};
    const ZydisAccessedFlags *flags = decoded.cpu_flags;
    if (flags && flags->tested && instruction->class != CLASS_STRING)
        list_register(instruction->sources, MOST_SOURCES, FLAGS_REGISTER);
    for (size_t i = 0; i < decoded.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            add_register(instruction, &decoded, &operands[i]);
        else if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(instruction, &operands[i], pc + decoded.length);
    }
    if (flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined))
        list_register(instruction->results, MOST_RESULTS, FLAGS_REGISTER);
    find_step(instruction, &decoded, operands);
    instruction->is_conditional_jump = decoded.meta.category == ZYDIS_CATEGORY_COND_BR;
    instruction->fuses_with_jump = fuses_with_jump(instruction, decoded.mnemonic);
    return true;
}

size_t instruction_length(const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction decoded;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded))
               ? decoded.length
               : 0;
}

size_t disassemble(const uint8_t *bytes, size_t size, uint64_t address, char *text, size_t room)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode(bytes, size, &decoded, operands))
        return 0;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    static const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (size_t i = 0; i < sizeof paddings / sizeof *paddings; i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZyanStatus status = ZydisFormatterFormatInstruction(
        &formatter, &decoded, operands, decoded.operand_count_visible, text, room, address, NULL);
    return ZYAN_SUCCESS(status) ? decoded.length : 0;
}
