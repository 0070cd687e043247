#include "engine/x86/common.h"

#include "engine/thread.h"

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, TWO_BYTE = 0x100 };

enum operands {
    UNCOMMON,
    NONE,
    IN_OPCODE, /* Its low bits name a register. */
    /* These have a ModRM byte, and say what they do with memory. */
    READS,
    WRITES,
    ADDRESSES,
};

struct opcode {
    uint8_t operands, immediate_size, form;
    bool pushes, pops;
    uint8_t
        extensions;  /* For a group: a bit for each value of the register field that it covers. */
    uint8_t writers; /* Those of them that write. */
};

// clang-format off
#define PLAIN(how, size) {.operands = (how), .immediate_size = (size), .form = FORM_PLAIN}
#define GROUP(size, all, writing) \
    {.operands = READS, .immediate_size = (size), .form = FORM_PLAIN, .extensions = (all), .writers = (writing)}
#define ARITHMETIC(first, how) \
    [(first) ... (first) + 1] = PLAIN(how, 0), [(first) + 2 ... (first) + 3] = PLAIN(READS, 0), \
    [(first) + 4] = PLAIN(NONE, 1), [(first) + 5] = PLAIN(NONE, 4)

static const struct opcode opcodes[2 * TWO_BYTE] = {
    /* add, or, adc, sbb, and, sub, xor, cmp */
    ARITHMETIC(0x00, WRITES), ARITHMETIC(0x08, WRITES), ARITHMETIC(0x10, WRITES), ARITHMETIC(0x18, WRITES),
    ARITHMETIC(0x20, WRITES), ARITHMETIC(0x28, WRITES), ARITHMETIC(0x30, WRITES), ARITHMETIC(0x38, READS),
    [0x80] = GROUP(1, 0xff, 0x7f), [0x81] = GROUP(4, 0xff, 0x7f), [0x83] = GROUP(1, 0xff, 0x7f),
    /* Shifts; test; and not, neg, mul and div. */
    [0xc0 ... 0xc1] = GROUP(1, 0xff, 0xff), [0xd0 ... 0xd3] = GROUP(0, 0xff, 0xff),
    [0x84 ... 0x85] = PLAIN(READS, 0), [0xa8] = PLAIN(NONE, 1), [0xa9] = PLAIN(NONE, 4),
    [0xf6 ... 0xf7] = GROUP(0, 0xfc, 0x0c),
    /* imul */
    [0x69] = PLAIN(READS, 4), [0x6b] = PLAIN(READS, 1), [TWO_BYTE + 0xaf] = PLAIN(READS, 0),
    /* mov, lea, and the extending moves */
    [0x88 ... 0x89] = PLAIN(WRITES, 0), [0x8a ... 0x8b] = PLAIN(READS, 0), [0x8d] = PLAIN(ADDRESSES, 0),
    [0xb0 ... 0xb7] = PLAIN(IN_OPCODE, 1), [0xb8 ... 0xbf] = PLAIN(IN_OPCODE, 4),
    [0xc6] = GROUP(1, 0x01, 0x01), [0xc7] = GROUP(4, 0x01, 0x01), [0x63] = PLAIN(READS, 0),
    [TWO_BYTE + 0xb6 ... TWO_BYTE + 0xb7] = PLAIN(READS, 0), [TWO_BYTE + 0xbe ... TWO_BYTE + 0xbf] = PLAIN(READS, 0),
    /* movups and movaps */
    [TWO_BYTE + 0x10] = PLAIN(READS, 0), [TWO_BYTE + 0x11] = PLAIN(WRITES, 0),
    [TWO_BYTE + 0x28] = PLAIN(READS, 0), [TWO_BYTE + 0x29] = PLAIN(WRITES, 0),
    /* setcc and cmovcc */
    [TWO_BYTE + 0x90 ... TWO_BYTE + 0x9f] = GROUP(0, 0xff, 0xff),
    [TWO_BYTE + 0x40 ... TWO_BYTE + 0x4f] = {.operands = READS, .form = FORM_SELECT},

    [0x50 ... 0x57] = {.operands = IN_OPCODE, .form = FORM_PLAIN, .pushes = true},
    [0x58 ... 0x5f] = {.operands = IN_OPCODE, .form = FORM_PLAIN, .pops = true},
    [0x70 ... 0x7f] = {.operands = NONE, .immediate_size = 1, .form = BRANCH_CONDITIONAL},
    [TWO_BYTE + 0x80 ... TWO_BYTE + 0x8f] = {.operands = NONE, .immediate_size = 4, .form = BRANCH_CONDITIONAL},
    [0xeb] = {.operands = NONE, .immediate_size = 1, .form = BRANCH_JUMP},
    [0xe9] = {.operands = NONE, .immediate_size = 4, .form = BRANCH_JUMP},
    [0xe8] = {.operands = NONE, .immediate_size = 4, .form = BRANCH_CALL, .pushes = true},
    [0xc3] = {.operands = NONE, .form = BRANCH_RETURN, .pops = true},
};
// clang-format on

/* The register that three bits name, with a bit of the REX prefix. */
static unsigned register_of(unsigned bits, unsigned rex, unsigned extension)
{
    return bits % 8 + (rex & extension ? R8 : 0);
}

/* A vector register of the same number is taken for r11 too, which does no harm. */
static bool add_modrm(const uint8_t *modrm, const struct opcode *opcode, struct shape *shape)
{
    unsigned mode = modrm[0] >> 6, field = modrm[0] >> 3 & 7, rex = shape->rex;
    bool is_memory = mode != 3, has_sib = is_memory && modrm[0] % 8 == RSP;
    if ((opcode->extensions && !(opcode->extensions >> field & 1)) ||
        (opcode->operands == ADDRESSES && !is_memory))
        return false;
    unsigned base = register_of(modrm[has_sib], rex, REX_B);
    if (base == R11 || (has_sib && register_of(modrm[1] >> 3, rex, REX_X) == R11) ||
        (!opcode->extensions && register_of(field, rex, REX_R) == R11))
        shape->traits |= USES_R11;
    if (is_memory && (opcode->operands == WRITES || opcode->writers >> field & 1))
        shape->traits |= base == RSP ? STORES | STORES_TO_STACK : STORES;
    if ((modrm[0] & 0xc7) == RBP) {
        shape->traits |= rex & REX_X ? RIP_RELATIVE : RIP_RELATIVE | MAY_BE_ABSOLUTE;
        shape->spare_register = (uint8_t)register_of(field == RBP ? RSI : RBP, rex, REX_B);
    }
    shape->accesses_memory = is_memory && opcode->operands != ADDRESSES;
    shape->modrm_offset = shape->length;
    shape->length += modrm_size(modrm);
    return true;
}

bool shape_if_common(const uint8_t *bytes, struct shape *shape)
{
    const uint8_t *next = bytes;
    uint8_t rex = *next >> 4 == 4 ? *next++ : 0;
    size_t map = *next == 0x0f ? TWO_BYTE : 0;
    next += map != 0;
    const struct opcode *opcode = &opcodes[map + *next];
    *shape = (struct shape){.form = opcode->form,
                            .traits = opcode->pushes ? STORES | STORES_TO_STACK : 0,
                            .length = (uint8_t)(next + 1 - bytes),
                            .opcode = *next,
                            .immediate_size = opcode->immediate_size,
                            .rex = rex,
                            .accesses_memory = opcode->pushes || opcode->pops};
    if (opcode->operands == UNCOMMON ||
        (opcode->operands >= READS && !add_modrm(next + 1, opcode, shape)))
        return false;
    if (opcode->operands == IN_OPCODE) {
        shape->traits |= register_of(*next, rex, REX_B) == R11 ? USES_R11 : 0;
        shape->immediate_size *= rex & REX_W && shape->immediate_size == 4 ? 2 : 1;
    }
    shape->length += shape->immediate_size;
    return true;
}
