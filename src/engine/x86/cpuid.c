#include "engine/x86/cpuid.h"

#include "engine/channel.h"

enum { XSAVE_LEAF = 0xd };

static struct cpuid_answer answer_to(uint32_t leaf, uint32_t subleaf)
{
    const struct fixed_cpu *cpu = &channel->fixed_cpu;
    for (size_t i = 0; i < MIN(cpu->count, MAX_CPUID_ANSWERS); i++)
        if (cpu->answers[i].leaf == leaf &&
            (!cpu->answers[i].has_subleaf || cpu->answers[i].subleaf == subleaf))
            return cpu->answers[i];
    struct cpuid_answer answer = {0};
    if (leaf == XSAVE_LEAF) /* The sizes of what xsave writes have to be true. */
        __asm__("cpuid"
                : "=a"(answer.words[0]), "=b"(answer.words[1]), "=c"(answer.words[2]),
                  "=d"(answer.words[3])
                : "a"(leaf), "c"(subleaf));
    return answer;
}

void emulate_cpuid(struct thread *thread)
{
    uint64_t *registers = thread->registers;
    struct cpuid_answer answer = answer_to((uint32_t)registers[RAX], (uint32_t)registers[RCX]);
    registers[RAX] = answer.words[0];
    registers[RBX] = answer.words[1];
    registers[RCX] = answer.words[2];
    registers[RDX] = answer.words[3];
}
