#include "report/export/champsim_code.h"

#include "timing/x86/instructions.h"

/* ChampSim gives a meaning to three numbers. The others need only differ. */
enum { FIRST_PLAIN_REGISTER = 32 };

static void list_register(uint8_t *list, size_t room, uint8_t ours)
{
    uint8_t number = ours == STACK_POINTER    ? CHAMPSIM_SP
                     : ours == FLAGS_REGISTER ? CHAMPSIM_FLAGS
                                              : FIRST_PLAIN_REGISTER + ours;
    size_t i = 0;
    while (i < room && list[i] && list[i] != number)
        i++;
    if (ours != NO_REGISTER && i < room)
        list[i] = number;
}

static size_t decode(const void *code, uint64_t pc, struct champsim_registers *registers)
{
    size_t available;
    const uint8_t *bytes = code_at(code, pc, &available);
    struct instruction instruction;
    if (!bytes || !decode_instruction(bytes, available, pc, &instruction))
        return 0;
    for (size_t i = 0; i < MOST_RESULTS; i++)
        list_register(registers->written, CHAMPSIM_WRITTEN_COUNT, instruction.results[i]);
    uint8_t addressing[] = {instruction.load.base, instruction.load.index, instruction.store.base,
                            instruction.store.index};
    for (size_t i = 0; i < COUNT_OF(addressing); i++)
        list_register(registers->read, CHAMPSIM_READ_COUNT, addressing[i]);
    for (size_t i = 0; i < MOST_SOURCES; i++)
        list_register(registers->read, CHAMPSIM_READ_COUNT, instruction.sources[i]);
    return instruction.length;
}

struct champsim_code champsim_code_of(const struct code *code)
{
    return (struct champsim_code){decode, code};
}
