#include "engine/x86/far_return.h"

#include "engine/x86/decode.h"

enum { OPERAND_SIZE_PREFIX = 0x66, RETURN_AND_POP = 0xca, RETURN = 0xcb, INTERRUPT_RETURN = 0xcf };
enum { RIP_SLOT, CS_SLOT, FLAGS_SLOT, RSP_SLOT, SS_SLOT, SLOTS };
enum { FLAG_ID = 0x200000 };

struct far_return {
    uint8_t opcode, slot_size;
    uint16_t popped;
};

static struct far_return read_instruction(uint64_t pc)
{
    struct far_return found = {.slot_size = 4};
    uint8_t previous = 0;
    for (size_t i = 0; i < MAX_INSTRUCTION_LENGTH && read_code(&found.opcode, pc + i, 1); i++) {
        if (found.opcode == RETURN_AND_POP)
            read_code(&found.popped, pc + i + 1, sizeof found.popped);
        if (found.opcode == RETURN_AND_POP || found.opcode == RETURN ||
            found.opcode == INTERRUPT_RETURN)
            break;
        found.slot_size = found.opcode == OPERAND_SIZE_PREFIX ? 2 : found.slot_size;
        previous = found.opcode;
    }
    if ((previous & 0xf8) == 0x48) /* REX.W */
        found.slot_size = 8;
    return found;
}

bool emulate_far_return(struct thread *thread)
{
    struct far_return found = read_instruction(thread->pc);
    bool loads_context = found.opcode == INTERRUPT_RETURN;
    uint64_t slots[SLOTS] = {0}, top = thread->registers[RSP];
    for (size_t i = 0; i < (loads_context ? SLOTS : FLAGS_SLOT); i++, top += found.slot_size)
        if (!read_guest(&slots[i], top, found.slot_size))
            return false;
    if ((uint16_t)slots[CS_SLOT] != USER_CODE_SEGMENT || slots[RIP_SLOT] >> 47 ||
        (loads_context && (uint16_t)slots[SS_SLOT] != USER_DATA_SEGMENT))
        return false;
    uint64_t loaded = loads_context ? EDITABLE_FLAGS | FLAG_ID : 0;
    thread->flags = (thread->flags & ~loaded) | (slots[FLAGS_SLOT] & loaded);
    thread->registers[RSP] = loads_context ? slots[RSP_SLOT] : top + found.popped;
    thread->pc = slots[RIP_SLOT];
    return true;
}
