/* A block's code is laid out as
 *
 *     [lookup check] [source check] record, instructions and exits, [literal]
 */
#include "engine/x86/translate.h"

#include "engine/channel.h"
#include "engine/x86/builder.h"

_Static_assert((int)MAX_BLOCK_BYTES <= (int)MAX_SOURCE_CHECK, "a block must be checkable");
_Static_assert(MAX_INSTRUCTION_LENGTH < 1 << GUEST_LENGTH_BITS, "a recovery holds a length");
_Static_assert(MAX_BLOCK_CODE <= UINT16_MAX && MAX_BLOCK_INSTRUCTIONS <= UINT8_MAX,
               "a block's fields hold its offsets and its count");

static void emit_body(struct builder *builder, struct block *block)
{
    if (emit_translations(builder, block->instructions, &cache.recoveries[block->first_recovery]))
        emit_exit(builder, ALWAYS, EXIT_DIRECT, builder->end);
    emit_literals(builder);
    for (size_t i = 0; i < builder->leap_count; i++)
        block->leaps[i] = builder->leaps[i];
    if (block->unfetchable)
        builder->at = EMIT(builder->at, "\xf4"); /* hlt: a SIGSEGV, which the handler corrects */
}

static void build(struct block *block, const struct source *source)
{
    struct builder builder;
    builder_begin(&builder, cache.code + block->start);
    builder_take_source(&builder, source);
    builder.record.variant = block->variant;
    uint8_t *start = builder.at;
    bool records = block->mode & MODE_RECORDS;
    if (block->variant == VARIANT_INDIRECT)
        builder.at = emit_lookup_check(start, block->pc);
    block->entry = (uint16_t)(builder.at - start);
    block->checks_source = source->may_change && !block->unfetchable;
    if (block->checks_source) {
        uint8_t *stale_jump;
        builder.at =
            emit_source_check(builder.at, block->pc, source->bytes, source->size, &stale_jump);
        cache_add_exit(stale_jump, EXIT_STALE, block->pc, block->variant);
    }
    block->record = (uint16_t)(builder.at - start);
    builder.at = records ? emit_record(builder.at, ring_word_size(), channel->records_addresses)
                         : emit_tick(builder.at);
    block->body = (uint16_t)(builder.at - start);
    emit_body(&builder, block);
    if (records) {
        block->id = log_block(&builder.record, source->bytes, source->count ? source->size : 0);
        if (builder.uses.count > 0)
            log_address_uses(&builder.uses.record, builder.uses.count);
        set_record_id(start + block->record,
                      block->id | (channel->records_addresses ? TAGGED_ID : 0));
    }
    cache_end_block(block, builder.at);
}

struct block *translate(const struct thread *thread, uint64_t touched)
{
    struct source source;
    scan_block(&source, thread->pc, thread->mode, thread->registers[RSP], touched);
    if (source.count == 0 && source.is_cut_short)
        return NULL;
    uint64_t fingerprint = source_fingerprint(&source, thread->variant);
    struct block *block = cache_revive(source.pc, fingerprint);
    if (block)
        return block;

    block = cache_begin_block();
    block->pc = source.pc;
    block->fingerprint = fingerprint;
    block->size = (uint16_t)source.size;
    block->variant = thread->variant;
    block->mode = source.mode;
    block->instructions = (uint8_t)source.count;
    block->unfetchable = source.count == 0;
    if (block->variant == VARIANT_INDIRECT)
        block->start = (uint32_t)(align_lookup_check(cache.next_code) - cache.code);
    build(block, &source);
    return block;
}
