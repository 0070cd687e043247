#include "engine/x86/emit.h"

#include "engine/thread.h"

enum { JUMP_WINDOW = 32, CHECK_DISPLACEMENT = 17 };

uint8_t *emit_bytes(uint8_t *at, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = ((const uint8_t *)bytes)[i];
    return at + size;
}

uint8_t *emit_32(uint8_t *at, uint32_t value)
{
    __builtin_memcpy(at, &value, sizeof value);
    return at + sizeof value;
}

static uint8_t *emit_64(uint8_t *at, uint64_t value)
{
    __builtin_memcpy(at, &value, sizeof value);
    return at + sizeof value;
}

static uint8_t *emit_field_access(uint8_t *at, uint8_t opcode, unsigned reg, uint32_t field)
{
    *at++ = 0x65;
    *at++ = reg >= R8 ? 0x4c : 0x48;
    *at++ = opcode;
    *at++ = (uint8_t)(reg % 8 << 3 | 4);
    *at++ = 0x25;
    return emit_32(at, field);
}

uint8_t *emit_load(uint8_t *at, unsigned reg, uint32_t field)
{
    return emit_field_access(at, 0x8b, reg, field);
}

uint8_t *emit_store(uint8_t *at, uint32_t field, unsigned reg)
{
    return emit_field_access(at, 0x89, reg, field);
}

uint8_t *emit_constant(uint8_t *at, unsigned reg, uint64_t value)
{
    *at++ = reg >= R8 ? 0x49 : 0x48;
    *at++ = (uint8_t)(0xb8 + reg % 8);
    return emit_64(at, value);
}

uint8_t *emit_add(uint8_t *at, unsigned reg, unsigned other)
{
    *at++ = (uint8_t)(0x48 | (reg >= R8 ? 6 : 0) | (other >= R8));
    *at++ = 0x8d;
    *at++ = (uint8_t)(0x44 | reg % 8 << 3);
    *at++ = (uint8_t)(reg % 8 << 3 | other % 8);
    *at++ = 0;
    return at;
}

/* Keeping a jump inside 32 bytes makes its displacement safe to change under running threads. It
 * also suits the Intel cores that cannot keep decoded a jump that reaches such a boundary. */
static uint8_t *pad_for_jump(uint8_t *at, size_t size)
{
    static const char *const nops[] = {"",
                                       "\x90",
                                       "\x66\x90",
                                       "\x0f\x1f\x00",
                                       "\x0f\x1f\x40\x00",
                                       "\x0f\x1f\x44\x00\x00",
                                       "\x66\x0f\x1f\x44\x00\x00",
                                       "\x0f\x1f\x80\x00\x00\x00\x00"};
    size_t left = JUMP_WINDOW - (uintptr_t)at % JUMP_WINDOW;
    return left <= size ? emit_bytes(at, nops[left], left) : at;
}

uint8_t *emit_jump(uint8_t *at, int condition)
{
    if (condition == ALWAYS)
        return emit_32(EMIT(pad_for_jump(at, 5), "\xe9"), 0);
    at = EMIT(pad_for_jump(at, 6), "\x0f");
    *at++ = (uint8_t)(0x80 + condition);
    return emit_32(at, 0);
}

void aim_jump(uint8_t *displacement, const uint8_t *target)
{
    int32_t value = (int32_t)(target - (displacement + sizeof value));
    __asm__ volatile("movl %1, (%0)" : : "r"(displacement), "r"(value) : "memory");
}

uint8_t *emit_far_jump(uint8_t *at, const void *target)
{
    at = EMIT(at, "\xff\x25"); /* jmp [rip + ...] */
    return emit_literal(at + sizeof(int32_t), (uint64_t)target, at);
}

void emit_exit_stub(uint8_t *at, uint32_t exit, const uint8_t *routine)
{
    /* mov dword gs:[exit], ...; jmp. Writing the same stub again disturbs no thread inside it. */
    at = emit_32(emit_32(EMIT(at, "\x65\xc7\x04\x25"), THREAD_EXIT), exit);
    aim_jump(EMIT(at, "\xe9"), routine);
}

uint8_t *emit_advance(uint8_t *at, size_t size)
{
    at = EMIT(at, "\x4d\x8d\x5b"); /* lea r11, [r11 + size] */
    *at++ = (uint8_t)size;
    return at;
}

uint8_t *emit_record(uint8_t *at, size_t word_size, bool is_tagged)
{
    *at++ = is_tagged ? 0x49 : 0x41;
    return emit_advance(EMIT(at, "\xc7\x03\0\0\0\0"), word_size); /* mov [r11], id */
}

uint8_t *emit_tick(uint8_t *at)
{
    return emit_advance(EMIT(at, "\x41\x88\x03"), 1); /* mov [r11], al */
}

void set_record_id(uint8_t *record, uint32_t id)
{
    emit_32(record + 3, id);
}

uint8_t *emit_r11_to_guest(uint8_t *at)
{
    return emit_load(emit_store(at, THREAD_CURSOR, R11), R11, THREAD_REGISTER(R11));
}

uint8_t *emit_r11_to_cursor(uint8_t *at)
{
    return emit_load(emit_store(at, THREAD_REGISTER(R11), R11), R11, THREAD_CURSOR);
}

uint8_t *emit_lookup_save(uint8_t *at)
{
    return emit_store(emit_store(at, THREAD_REGISTER(RAX), RAX), THREAD_REGISTER(RCX), RCX);
}

static uint8_t *emit_lookup_restore(uint8_t *at)
{
    return emit_load(emit_load(at, RAX, THREAD_REGISTER(RAX)), RCX, THREAD_REGISTER(RCX));
}

/* The bound is a complement, so the sum's top byte is 0 just when the stack pointer is above it. */
uint8_t *emit_bound_check(uint8_t *at, const uint8_t *miss)
{
    at = EMIT(emit_load(at, RCX, THREAD_STACK_BOUND), "\x48\x8d\x0c\x0c" /* lea rcx, [rsp+rcx] */
                                                      "\x48\x0f\xc9"     /* bswap rcx */
                                                      "\xf6\xd1"         /* not cl */
                                                      "\x0f\xb6\xc9"     /* movzx ecx, cl */
                                                      "\xe3\x05\xe9");   /* jrcxz, over: jmp miss */
    aim_jump(at, miss);
    return at + sizeof(int32_t);
}

/* The table is aligned to its size, so it can lie anywhere and still need no third register. */
uint8_t *emit_lookup_jump(uint8_t *at, const void *table)
{
    at = emit_constant(at, RCX, (uintptr_t)table / sizeof(void *));
    at = EMIT(at, "\x66\x89\xc1");                            /* mov cx, ax */
    return EMIT(pad_for_jump(at, 7), "\xff\x24\xcd\0\0\0\0"); /* jmp [rcx*8] */
}

uint8_t *emit_hashed_lookup(uint8_t *at, const void *table, unsigned bits, const uint8_t *miss)
{
    at = emit_store(at, THREAD_REGISTER(RDX), RDX);
    at = EMIT(at, "\x48\x89\xc2\x9f\x0f\x90\xc0"); /* mov rdx, rax; lahf; seto al */
    at = emit_constant(at, RCX, HASH_MULTIPLIER);
    at = EMIT(at, "\x48\x0f\xaf\xca\x48\xc1\xe9"); /* imul rcx, rdx; shr rcx, ... */
    *at++ = (uint8_t)(64 - bits);
    at = EMIT(at, "\x04\x7f\x9e\x48\x89\xd0"); /* add al, 127; sahf; mov rax, rdx */
    at = EMIT(emit_constant(at, RDX, (uintptr_t)table),
              "\x48\x8b\x0c\xca"); /* mov rcx, [rdx+rcx*8] */
    at = EMIT(emit_load(at, RDX, THREAD_REGISTER(RDX)),
              "\xe3\x02\xff\xe1"); /* jrcxz over; jmp rcx */
    at = emit_jump(at, ALWAYS);
    aim_jump(at - sizeof(int32_t), miss);
    return at;
}

uint8_t *emit_lookup_check(uint8_t *at, uint64_t pc)
{
    at = emit_constant(at, RCX, -pc);
    at = EMIT(at, "\x48\x8d\x0c\x01" /* lea rcx, [rcx+rax] */
                  "\xe3\x05"         /* jrcxz, over: */
                  "\xe9\0\0\0\0");   /* jmp, to the next in the chain */
    return emit_lookup_restore(at);
}

uint8_t *lookup_check_displacement(uint8_t *check)
{
    return check + CHECK_DISPLACEMENT;
}

uint8_t *align_lookup_check(uint8_t *at)
{
    size_t offset = (uintptr_t)at % JUMP_WINDOW;
    return offset + CHECK_DISPLACEMENT + sizeof(int32_t) < JUMP_WINDOW ? at
                                                                       : at + JUMP_WINDOW - offset;
}

/* lea rcx, [rcx + ...] */
static uint8_t *emit_addition(uint8_t *at, int32_t value)
{
    return emit_32(EMIT(at, "\x48\x8d\x89"), (uint32_t)value);
}

/* An addition takes only 32 bits. So the first clears the low half, and a swap of bytes brings the
 * high half down. */
uint8_t *emit_difference(uint8_t *at, uint64_t expected)
{
    int32_t low = (int32_t)-expected;
    at = emit_addition(at, low);
    uint64_t rest = __builtin_bswap64(expected + (uint64_t)low);
    if (rest != 0)
        at = EMIT(at, "\x48\x0f\xc9"); /* bswap rcx */
    for (uint64_t part; rest != 0; rest -= part) {
        part = MIN(rest, 1u << 31);
        at = emit_addition(at, (int32_t)-part);
    }
    return at;
}

uint8_t *emit_push(uint8_t *at, uint64_t value, uint8_t **literal)
{
    if (value <= INT32_MAX)
        return emit_32(EMIT(at, "\x68"), (uint32_t)value);
    /* Not two halves: the return's one load could not be forwarded from two stores. */
    *literal = EMIT(at, "\xff\x35"); /* push [rip + ...] */
    return emit_32(*literal, 0);
}

uint8_t *emit_literal(uint8_t *at, uint64_t value, uint8_t *literal)
{
    at += -(uintptr_t)at % sizeof value; /* The guest may turn on alignment checking. */
    aim_jump(literal, at);
    return emit_64(at, value);
}

static uint8_t *emit_flags_restore(uint8_t *at)
{
    return emit_lookup_restore(EMIT(at, "\x04\x7f\x9e")); /* add al, 127; sahf */
}

/* cmp [rcx + offset], with four of the bytes or with one */
static uint8_t *emit_compare(uint8_t *at, const uint8_t *bytes, size_t offset, size_t size)
{
    *at++ = size == 1 ? 0x80 : 0x81;
    if (offset <= INT8_MAX) {
        *at++ = 0x79;
        *at++ = (uint8_t)offset;
    } else {
        at = emit_32(EMIT(at, "\xb9"), (uint32_t)offset);
    }
    return emit_bytes(at, bytes + offset, size);
}

struct source_read parse_source_read(const uint8_t *code)
{
    struct source_read read = {.size = code[0] == 0x80 ? 1 : 4};
    size_t offset_size = code[1] == 0x79 ? 1 : 4;
    copy_bytes(&read.offset, code + 2, offset_size);
    copy_bytes(&read.expected, code + 2 + offset_size, read.size);
    read.next = code + 2 + offset_size + read.size;
    return read;
}

uint8_t *emit_source_check(uint8_t *at, uint64_t pc, const uint8_t *bytes, size_t size,
                           uint8_t **stale_jump)
{
    uint8_t *mismatches[MAX_SOURCE_CHECK / 4 + 3];
    size_t count = 0, width = size < 4 ? 1 : 4;
    at = EMIT(emit_lookup_save(at), "\x9f\x0f\x90\xc0"); /* lahf; seto al */
    at = emit_constant(at, RCX, pc);
    for (size_t offset = 0; offset < size; offset += width) {
        at = emit_jump(emit_compare(at, bytes, MIN(offset, size - width), width), NOT_EQUAL);
        mismatches[count++] = at - sizeof(int32_t);
    }
    uint8_t *skip = EMIT(emit_flags_restore(at), "\xeb\x00"); /* jmp short, over: */
    for (size_t i = 0; i < count; i++)
        aim_jump(mismatches[i], skip);
    *stale_jump = emit_jump(emit_flags_restore(skip), ALWAYS);
    skip[-1] = (uint8_t)(*stale_jump - skip);
    return *stale_jump;
}
