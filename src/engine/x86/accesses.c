/* Registers are borrowed into their own places in the thread, which are idle inside the cache. Not
 * rax or rcx: an indirect branch keeps those there. */
#include "engine/x86/accesses.h"

#include "engine/cache.h"
#include "engine/channel.h"
#include "engine/x86/emit.h"

enum { ENTRY = sizeof(struct access_entry), PROBE_SIZE = 4, STORE = 0x89, LOAD = 0x8b };

_Static_assert(MAX_ACCESSING_INSTRUCTIONS *MAX_ACCESSES *ENTRY < PAGE, "they must fit the guard");

/* Loads of 1, 2, 4 and 8 bytes from [rdx] into rdx, and the store to the ring that follows each. */
static const char probes[][PROBE_SIZE + 1] = {"\x48\x0f\xb6\x12", "\x48\x0f\xb7\x12",
                                              "\x8b\x54\x22\x00", "\x48\x8b\x52\x00"};
static const char after_probe[] = "\x49\x89\x93";

/* Between a register and [r11 + RING_MIRROR + offset]. */
static uint8_t *emit_ring_access(uint8_t *at, uint8_t opcode, unsigned reg, size_t offset)
{
    *at++ = reg >= R8 ? 0x4d : 0x49;
    *at++ = opcode;
    *at++ = (uint8_t)(0x83 | reg % 8 << 3);
    return emit_32(at, (uint32_t)(RING_MIRROR + offset));
}

uint8_t *emit_ring_store(uint8_t *at, unsigned reg, size_t offset)
{
    return emit_ring_access(at, STORE, reg, offset);
}

/* lea reg, [base + index*scale + displacement] */
static uint8_t *emit_sum(uint8_t *at, unsigned reg, struct operand operand)
{
    enum { SIB_NO_INDEX = 4, SIB_NO_BASE = 5 };
    bool has_base = operand.base != NO_REGISTER, has_index = operand.index != NO_REGISTER;
    *at++ = (uint8_t)((operand.is_32_bit ? 0x40 : 0x48) | (operand.index >= R8 ? 2 : 0) |
                      (operand.base >= R8));
    *at++ = 0x8d;
    *at++ = (uint8_t)((has_base ? 0x84 : 0x04) | reg << 3);
    *at++ = (uint8_t)((has_index ? __builtin_ctz(operand.scale) << 6 | operand.index % 8 << 3
                                 : SIB_NO_INDEX << 3) |
                      (has_base ? operand.base % 8 : SIB_NO_BASE));
    return emit_32(at, (uint32_t)operand.displacement);
}

static uint8_t *emit_offset(uint8_t *at, unsigned reg, struct operand operand)
{
    if (operand.base == NO_REGISTER && operand.index == NO_REGISTER)
        return emit_constant(at, reg,
                             operand.is_32_bit ? (uint32_t)operand.displacement
                                               : (uint64_t)operand.displacement);
    if (operand.base == R11 || operand.index == R11) {
        at = emit_load(at, reg, THREAD_REGISTER(R11));
        if (operand.base == R11)
            operand.base = (int8_t)reg;
        if (operand.index == R11)
            operand.index = (int8_t)reg;
    }
    return emit_sum(at, reg, operand);
}

static uint8_t *emit_segment_base(uint8_t *at, unsigned reg, uint8_t segment_prefix)
{
    at = emit_store(at, THREAD_REGISTER(RSI), RSI);
    at = segment_prefix == 0x64 ? EMIT(at, "\xf3\x48\x0f\xae\xc6") /* rdfsbase rsi */
                                : emit_load(at, RSI, THREAD_GUEST_GS);
    return emit_load(emit_add(at, reg, RSI), RSI, THREAD_REGISTER(RSI));
}

uint8_t *emit_address(uint8_t *at, struct operand operand, size_t offset)
{
    /* The guest's r11 is loaded over it, so it must not be the operand's other register. */
    unsigned reg = operand.base == RDX || operand.index == RDX ? RBX : RDX;
    at = emit_offset(emit_store(at, THREAD_REGISTER(reg), reg), reg, operand);
    if (operand.segment_prefix)
        at = emit_segment_base(at, reg, operand.segment_prefix);
    at = emit_ring_store(at, reg, offset);
    return emit_load(at, reg, THREAD_REGISTER(reg));
}

uint8_t *emit_staging(uint8_t *at, const uint8_t *bytes, size_t length, struct access_record record,
                      struct staged_accesses *staged)
{
    decode_accesses(bytes, length, record.pc + length, &staged->accesses);
    for (size_t i = 0; i < staged->accesses.count; i++) {
        struct operand operand = staged->accesses.operands[i];
        record.size = operand.size;
        record.form = operand.form;
        record.ordinal = (uint8_t)i;
        staged->ids[i] = log_access(&record);
        if (operand.form != ACCESS_UNRECORDED)
            at = emit_address(at, operand, i * ENTRY + offsetof(struct access_entry, address));
    }
    return at;
}

static uint8_t *emit_id(uint8_t *at, uint32_t id, size_t entry_size)
{
    at = emit_32(EMIT(at, "\x41\xc7\x83"), RING_MIRROR); /* mov dword [r11 + RING_MIRROR], id */
    return emit_advance(emit_32(at, id), entry_size);
}

uint8_t *emit_commit(uint8_t *at, const struct staged_accesses *staged)
{
    if (staged->accesses.operands[0].form == ACCESS_UNRECORDED)
        return emit_id(at, staged->ids[0], WIDE_WORD);
    at = emit_store(at, THREAD_REGISTER(RDX), RDX);
    for (size_t i = 0; i < staged->accesses.count; i++) {
        uint32_t size = MIN(staged->accesses.operands[i].size, sizeof(uint64_t));
        at = emit_ring_access(at, LOAD, RDX, offsetof(struct access_entry, address));
        at = emit_bytes(at, probes[31 - __builtin_clz(size)], PROBE_SIZE);
        at = emit_ring_access(at, STORE, RDX, offsetof(struct access_entry, value));
        at = emit_id(at, staged->ids[i], ENTRY);
    }
    return emit_load(at, RDX, THREAD_REGISTER(RDX));
}

void drop_staged_accesses(struct thread *thread)
{
    clear_bytes(thread->cursor + RING_MIRROR, MAX_ACCESSES * ENTRY);
}

static bool starts_with(const uint8_t *code, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (code[i] != (uint8_t)bytes[i])
            return false;
    return true;
}

/* A guest's own load looks like a probe, but a commit's save of rdx comes after it. */
bool finish_value_probe(greg_t *registers)
{
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    for (size_t i = 0; i < COUNT_OF(probes) && channel->records_memory; i++)
        if (starts_with(code, probes[i], PROBE_SIZE) &&
            starts_with(code + PROBE_SIZE, after_probe, sizeof after_probe - 1)) {
            uint64_t value = 0;
            bool is_readable = read_guest(&value, (uint64_t)registers[REG_RDX], (size_t)1 << i);
            registers[REG_RDX] = is_readable ? (greg_t)value : 0;
            registers[REG_RIP] += PROBE_SIZE;
            return true;
        }
    return false;
}
