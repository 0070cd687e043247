/* Finds where the guest stands when a thread stops inside a block's or a superblock's instructions.
 */
#ifndef BOUGH_ENGINE_RECOVERY_H
#define BOUGH_ENGINE_RECOVERY_H

#include "engine/cache.h"
#include "engine/signals.h"

/* How many instructions lie before `offset`, from the body. A trap's offset is the end of the last
 * of them. */
size_t instructions_before(const struct block *block, size_t offset, bool is_trap);
bool ends_an_instruction(const struct block *block, size_t offset);

/* Takes the guest's registers from the context, undoing what the recovery declares. */
void recover_registers(struct thread *thread, const struct signal_context *context,
                       struct recovery recovery, bool is_trap);
/* Ends the block after its first instructions, and has the guest go on from there. A superblock
 * that has not recorded does so first. */
void cut_block(struct thread *thread, const struct block *block, size_t completed,
               bool has_recorded);

#endif
