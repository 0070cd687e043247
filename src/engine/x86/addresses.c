#include "engine/x86/addresses.h"

#include "engine/cache.h"
#include "engine/channel.h"
#include "engine/x86/accesses.h"
#include "engine/x86/emit.h"

/* No valid address lies below this, so a base register that is this near one is not 0. */
enum { SMALL_DISPLACEMENT = PAGE, WORD = sizeof(uint64_t), LINE_SIZE = 64 };

_Static_assert(MAX_ACCESSING_INSTRUCTIONS *MOST_ADDRESS_WORDS *WORD < PAGE,
               "they must fit the guard");

static uint8_t *emit_half(uint8_t *at, size_t offset, uint32_t value)
{
    /* mov dword [r11 + RING_MIRROR + offset], value */
    return emit_32(emit_32(EMIT(at, "\x41\xc7\x83"), (uint32_t)(RING_MIRROR + offset)), value);
}

/* For a word that may be no address at all, and so 0 or negative. */
static uint8_t *emit_taming(uint8_t *at, size_t offset)
{
    /* mov word [r11 + RING_MIRROR + offset + 6], 1 */
    return EMIT(emit_32(EMIT(at, "\x66\x41\xc7\x83"), (uint32_t)(RING_MIRROR + offset + 6)),
                "\x01\x00");
}

static uint8_t *emit_word(uint8_t *at, struct operand operand, size_t offset,
                          struct address_use *use)
{
    bool is_plain = !operand.segment_prefix && !operand.is_32_bit && operand.index == NO_REGISTER;
    if (is_plain && operand.base == NO_REGISTER)
        return emit_half(emit_half(at, offset, (uint32_t)operand.displacement), offset + 4,
                         (uint32_t)(operand.displacement >> 32));
    if (!is_plain || operand.base == R11 || operand.displacement <= -SMALL_DISPLACEMENT ||
        operand.displacement >= SMALL_DISPLACEMENT)
        return emit_address(at, operand, offset);
    use->displacement = (int16_t)operand.displacement;
    return emit_ring_store(at, (unsigned)operand.base, offset);
}

static struct address_use use_of(struct operand operand)
{
    uint8_t last_byte = (uint8_t)(MIN(operand.size, LINE_SIZE) - 1);
    return (struct address_use){.last_byte = last_byte,

                                .kind = (operand.form != ACCESS_STORE ? USE_LOADS : 0) |
                                        (operand.form != ACCESS_LOAD ? USE_STORES : 0)};
}

uint8_t *emit_addresses(uint8_t *at, const uint8_t *bytes, size_t length, uint64_t end,
                        size_t index, uint8_t offset, struct address_uses *uses)
{
    struct accesses accesses;
    decode_addresses(bytes, length, end, &accesses);
    struct address_use *first = &uses->record.uses[uses->count], *use = first;
    for (size_t i = 0; i < accesses.count; i++, use++) {
        if (accesses.is_repeated) {
            *use = (struct address_use){.kind = USE_COUNTS};
            at = emit_taming(emit_ring_store(at, RCX, (size_t)(use - first) * WORD),
                             (size_t)(use - first) * WORD);
            use++;
        }
        *use = use_of(accesses.operands[i]);
        at = emit_word(at, accesses.operands[i], (size_t)(use - first) * WORD, use);
        if (accesses.is_repeated || accesses.is_masked) {
            at = emit_taming(at, (size_t)(use - first) * WORD);
            use->kind |= accesses.is_repeated ? USE_SWEEPS : USE_IS_TAMED;
        }
        if (accesses.is_prefetch)
            *use = (struct address_use){.displacement = use->displacement,
                                        .kind = use->kind | USE_PREFETCHES};
    }
    size_t count = (size_t)(use - first);
    for (use = first; use < first + count; use++) {
        use->instruction = (uint8_t)index;
        use->source = offset;
    }
    uses->count += count;
    return count > 0 ? emit_advance(at, count * WORD) : at;
}

void take_back_addresses(struct thread *thread, size_t count)
{
    thread->cursor -= count * WORD;
    clear_bytes(thread->cursor + RING_MIRROR, MOST_ADDRESS_WORDS * WORD);
}
