#include "engine/x86/unknown.h"

#include "engine/thread.h"
#include "engine/x86/common.h"

#include <cpuid.h>

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAP_APX, MAP_5, MAP_6 };

struct encoding {
    size_t opcode_offset;
    unsigned map, second_register; /* The low bits of the one that a VEX or EVEX prefix names. */
    bool extends_base;
};

static size_t read_prefixes(const uint8_t *bytes, struct shape *shape)
{
    for (size_t i = 0; i < MAX_INSTRUCTION_LENGTH; i++) {
        uint8_t byte = bytes[i];
        bool is_rex = (byte & 0xf0) == 0x40;
        if (byte == 0x64 || byte == 0x65)
            shape->segment_prefix = byte;
        else if (byte == 0x67)
            shape->traits |= ADDRESS_32;
        else if (!is_rex && byte != 0x66 && byte != 0xf0 && byte != 0xf2 && byte != 0xf3 &&
                 (byte & 0xe7) != 0x26)
            return i;
        shape->rex = is_rex ? byte : 0;
    }
    return MAX_INSTRUCTION_LENGTH;
}

/* The map is 0 where the encoding is not a regular one. */
static struct encoding read_escape(const uint8_t *at, uint8_t rex)
{
    if (at[0] == 0xc5)
        return (struct encoding){
            .opcode_offset = 2, .map = MAP_0F, .second_register = ~at[1] >> 3 & 7};
    if (at[0] == 0xc4 || at[0] == 0x62)
        return (struct encoding){.opcode_offset = at[0] == 0xc4 ? 3 : 4,
                                 .map = at[1] & (at[0] == 0xc4 ? 0x1f : 7),
                                 .second_register = ~at[2] >> 3 & 7,
                                 .extends_base = !(at[1] & 0x20)};
    struct encoding legacy = {.opcode_offset = 2, .extends_base = rex & 1};
    if (at[0] == 0x0f && (at[1] == 0x38 || at[1] == 0x3a)) {
        legacy.map = at[1] == 0x38 ? MAP_0F38 : MAP_0F3A;
    } else if (at[0] == 0x0f &&
               (at[1] == 0x01 || at[1] == 0xae || at[1] == 0xc7 || (at[1] & 0xf8) == 0x18)) {
        legacy.opcode_offset = 1;
        legacy.map = MAP_0F;
    }
    return legacy;
}

static bool has_immediate(unsigned map, uint8_t opcode)
{
    return map == MAP_0F3A || (map == MAP_0F && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                                 (opcode >= 0xc4 && opcode <= 0xc6)));
}

/* APX gives old instructions new encodings and more registers, branches included. */
static bool has_apx(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && edx >> 21 & 1;
}

struct shape shape_of_unknown(const uint8_t *bytes, size_t available)
{
    uint8_t padded[2 * MAX_INSTRUCTION_LENGTH] = {0};
    copy_bytes(padded, bytes, MIN(available, MAX_INSTRUCTION_LENGTH));
    /* It may use any register, and store. */
    struct shape shape = {.form = FORM_PLAIN, .traits = USES_R11};
    size_t prefixes = read_prefixes(padded, &shape);
    struct encoding encoding = read_escape(padded + prefixes, shape.rex);
    const uint8_t *modrm = padded + prefixes + encoding.opcode_offset + 1;
    shape.opcode = modrm[-1];
    shape.modrm_offset = (uint8_t)(modrm - padded);
    shape.length = (uint8_t)(shape.modrm_offset + modrm_size(modrm) +
                             has_immediate(encoding.map, shape.opcode));
    if (encoding.map == 0 || encoding.map == MAP_APX || encoding.map > MAP_6 ||
        shape.length > MAX_INSTRUCTION_LENGTH)
        return (struct shape){.form = has_apx() ? FORM_UNSUPPORTED : FORM_INVALID, .length = 1};
    if (shape.length > available)
        return (struct shape){.form = FORM_INCOMPLETE};

    shape.accesses_memory = *modrm >> 6 != 3;
    if (shape.accesses_memory)
        shape.traits |= STORES | (shape.segment_prefix == 0x65 ? USES_GS : 0);
    if ((*modrm & 0xc7) == RBP) {
        shape.traits |= RIP_RELATIVE;
        unsigned spare = RBP;
        while (spare == (*modrm >> 3 & 7u) || spare == encoding.second_register)
            spare++;
        shape.spare_register = (uint8_t)(spare + (encoding.extends_base ? R8 : 0));
    }
    return shape;
}
