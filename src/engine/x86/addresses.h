/* The code that --cache adds before an instruction: it writes a word for each memory operand. Where
 * it can, that is just the base register, and the log tells what to add. It needs r11 to be the
 * cursor. */
#ifndef BOUGH_ENGINE_X86_ADDRESSES_H
#define BOUGH_ENGINE_X86_ADDRESSES_H

#include "engine/thread.h"

/* A block's, as they are gathered. */
struct address_uses {
    size_t count;
    struct address_record record;
};

/* `index` and `offset` are the instruction's, in its block. */
uint8_t *emit_addresses(uint8_t *at, const uint8_t *bytes, size_t length, uint64_t end,
                        size_t index, uint8_t offset, struct address_uses *uses);
/* For an instruction that faulted, whose words may be anything. */
void take_back_addresses(struct thread *thread, size_t count);

#endif
