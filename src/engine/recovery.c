#include "engine/recovery.h"

#include "engine/channel.h"
#include "engine/x86/accesses.h"
#include "engine/x86/addresses.h"
#include "engine/x86/superblock.h"

/* A leap may have no code. A fault lies beyond it, but a trap comes before it. */
size_t instructions_before(const struct block *block, size_t offset, bool is_trap)
{
    const struct recovery *recoveries = &cache.recoveries[block->first_recovery];
    size_t count = 0;
    while (count < block->instructions && offset >= recoveries[count].host_length &&
           !(is_trap && offset == 0 && count > 0))
        offset -= recoveries[count++].host_length;
    return count;
}

bool ends_an_instruction(const struct block *block, size_t offset)
{
    const struct recovery *recoveries = &cache.recoveries[block->first_recovery];
    size_t end = 0, i = 0;
    while (i < block->instructions && end < offset)
        end += recoveries[i++].host_length;
    return offset > 0 ? end == offset : block->instructions > 0 && recoveries[0].host_length == 0;
}

void recover_registers(struct thread *thread, const struct signal_context *context,
                       struct recovery recovery, bool is_trap)
{
    uint64_t saved_rax = thread->registers[RAX], guest_r11 = thread->registers[R11];
    registers_from_context(thread, context);
    if (!recovery.r11_is_guest || (is_trap && recovery.records_accesses)) {
        thread->cursor = (uint8_t *)thread->registers[R11];
        thread->registers[R11] = guest_r11;
    }
    if (recovery.records_accesses)
        drop_staged_accesses(thread);
    if (recovery.address_words && !is_trap)
        take_back_addresses(thread, recovery.address_words);
    if (recovery.rax_is_saved)
        thread->registers[RAX] = saved_rax;
    if (recovery.has_scratch)
        thread->registers[recovery.scratch_register] = thread->scratch;
}

static uint64_t pc_after(const struct block *block, size_t instructions)
{
    const struct recovery *recoveries = &cache.recoveries[block->first_recovery];
    const int32_t *leap = block->leaps;
    uint64_t pc = block->pc;
    for (size_t i = 0; i < instructions; i++)
        pc += recoveries[i].guest_length + (recoveries[i].leaps ? (uint64_t)*leap++ : 0);
    return pc;
}

void cut_block(struct thread *thread, const struct block *block, size_t completed,
               bool has_recorded)
{
    if (block->member_count > 0) {
        const struct member *first = &cache.members[block->first_member], *member = first;
        for (; completed >= member->instructions; member++)
            completed -= member->instructions;
        if (!has_recorded)
            ring_write_id(thread, superblock_word(block, (size_t)(member - first)));
        block = &cache.blocks[member->block];
    }
    thread->pc = pc_after(block, completed);
    ring_write_cut(thread, (uint32_t)completed);
}
