/* Translates a source's instructions, one at a time, for a block or a superblock.
 *
 * Whatever can fault in an instruction's translation comes before anything that the guest could
 * see, and after every save that its recovery declares. So a fault needs only those undone. */
#ifndef BOUGH_ENGINE_X86_BUILDER_H
#define BOUGH_ENGINE_X86_BUILDER_H

#include "engine/x86/accesses.h"
#include "engine/x86/addresses.h"
#include "engine/x86/emit.h"
#include "engine/x86/scan.h"

/* A call's push, which awaits its return address. */
struct literal {
    uint8_t *displacement;
    uint64_t value;
};

struct builder {
    uint8_t *at;
    bool r11_is_guest;
    size_t literal_count;
    struct literal literals[MAX_MEMBERS];

    /* The source in hand. */
    const struct source *source;
    struct block_record record;
    size_t target_count;
    uint64_t targets[MAX_BLOCK_BRANCHES + 1]; /* Of the direct exits so far. */
    size_t leap_count;
    int32_t leaps[MAX_BLOCK_LEAPS];
    struct address_uses uses;

    /* The instruction in hand. */
    size_t index;
    const uint8_t *bytes;
    struct shape shape;
    uint64_t end; /* The guest's next instruction. */
    struct recovery *recovery;
    struct staged_accesses staged;
};

void builder_begin(struct builder *builder, uint8_t *at);
void builder_take_source(struct builder *builder, const struct source *source);
/* Takes the source's next instruction in hand, and starts its recovery. */
void builder_take_instruction(struct builder *builder, struct recovery *recovery);
/* Of the instruction in hand. Returns whether control can go on to the next. */
bool emit_translation(struct builder *builder);
/* Translates the next `count` instructions, and returns the same of the last. */
bool emit_translations(struct builder *builder, size_t count, struct recovery *recoveries);
void emit_literals(struct builder *builder);

void give_r11_to(struct builder *builder, bool guest);
/* The variant that the source's next exit to `target` enters. It counts that exit. */
uint8_t take_variant(struct builder *builder, uint64_t target);
void emit_exit(struct builder *builder, int condition, enum exit_kind kind, uint64_t target);
/* Makes `mov reg, operand` out of `jmp operand` or `call operand`, for a register below r8. */
void emit_target_load(struct builder *builder, unsigned reg);
/* Pushes the return address, if the instruction in hand is a call. */
void emit_return_address(struct builder *builder);

static inline uint64_t direct_target(const struct builder *builder)
{
    return builder->end + (uint64_t)branch_immediate(builder->bytes, builder->shape);
}

#endif
