/* Two things speak for decimal. Each new digit of a hex address could have been a letter, and was
 * not. And code is aligned, so the right reading has more zeros at its low end: 4198400 is
 * 0x401000, but 401000 is better taken as hex. */
#include "formats/decimal.h"

#include <inttypes.h>
#include <stdio.h>

#define BITS_PER_DIGIT 0.678 /* log2(16 / 10) */

enum { CONVINCING_BITS = 10, LONGEST_USER_ADDRESS = 12, MOST_BEGINNINGS = 1 << 16 };

static int low_zeros(uint64_t number)
{
    return number ? __builtin_ctzll(number) : 0;
}

void radix_consider(struct radix_evidence *evidence, struct text_span address)
{
    uint64_t decimal, hex = 0;
    evidence->is_hex |= !field_to_decimal(address, &decimal);
    if (evidence->is_hex || interner_count(&evidence->beginnings) > MOST_BEGINNINGS)
        return;
    while (address.next < address.end && *address.next == '0')
        address.next++;
    size_t length = (size_t)(address.end - address.next);
    bool is_new = false;
    for (size_t i = 1; i <= length; i++) {
        intern(&evidence->beginnings, address.next, i, &is_new);
        evidence->bits += is_new ? BITS_PER_DIGIT : 0;
    }
    if (is_new && length > LONGEST_USER_ADDRESS)
        evidence->bits += CONVINCING_BITS;
    else if (is_new && field_to_hex(address, &hex))
        evidence->bits += low_zeros(decimal) - low_zeros(hex);
}

bool radix_check(struct radix_evidence *evidence, struct decoder *decoder,
                 struct bough_error *error)
{
    interner_free(&evidence->beginnings);
    decoder->radix_is_open = !evidence->is_hex && decoder->options->radix == RADIX_UNSAID;
    return !decoder->radix_is_open || evidence->bits < CONVINCING_BITS ||
           fail_as(BOUGH_ERROR_USAGE, error,
                   "%s: its addresses look decimal; give --decimal if they are, or --from text if "
                   "they are hex",
                   decoder->input.name);
}

bool radix_check_sites(struct decoder *decoder, struct bough_error *error)
{
    if (!decoder->radix_is_open)
        return true;
    struct radix_evidence evidence = {0};
    const struct catalog *catalog = decoder->sites->catalog;
    for (size_t i = 0; i < catalog->sites.count && !evidence.is_hex; i++) {
        char digits[24];
        int length = snprintf(digits, sizeof digits, "%" PRIx64, catalog->sites.items[i].pc);
        radix_consider(&evidence,
                       (struct text_span){(uint8_t *)digits, (uint8_t *)digits + length});
    }
    return radix_check(&evidence, decoder, error);
}
