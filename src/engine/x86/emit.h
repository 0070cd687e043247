/* The machine code that the engine adds to the guest's. Each emitter takes the place to write at
 * and returns the place after. None of this code changes the flags or writes to the guest's stack,
 * unless it says so. */
#ifndef BOUGH_ENGINE_X86_EMIT_H
#define BOUGH_ENGINE_X86_EMIT_H

#include "engine/x86/decode.h"

enum { EXIT_STUB_SIZE = 17, MAX_SOURCE_CHECK = 512, ALWAYS = -1, NOT_EQUAL = 5 };

uint8_t *emit_bytes(uint8_t *at, const void *bytes, size_t size);
#define EMIT(at, literal) emit_bytes(at, literal, sizeof(literal) - 1)
uint8_t *emit_32(uint8_t *at, uint32_t value);

/* Between a register and a field of the thread. */
uint8_t *emit_load(uint8_t *at, unsigned reg, uint32_t field);
uint8_t *emit_store(uint8_t *at, uint32_t field, unsigned reg);
uint8_t *emit_constant(uint8_t *at, unsigned reg, uint64_t value);
/* lea reg, [other + reg] */
uint8_t *emit_add(uint8_t *at, unsigned reg, unsigned other);

/* A jump on a condition code or ALWAYS, which ends in a displacement that aim_jump can change. */
uint8_t *emit_jump(uint8_t *at, int condition);
void aim_jump(uint8_t *displacement, const uint8_t *target);
uint8_t *emit_far_jump(uint8_t *at, const void *target);
void emit_exit_stub(uint8_t *at, uint32_t exit, const uint8_t *routine);

/* Moves the cursor on. */
uint8_t *emit_advance(uint8_t *at, size_t size);
/* If `is_tagged`, it writes its id sign-extended. */
uint8_t *emit_record(uint8_t *at, size_t word_size, bool is_tagged);
/* Takes a record's place where nothing is recorded, so that the thread can still be stopped. */
uint8_t *emit_tick(uint8_t *at);
void set_record_id(uint8_t *record, uint32_t id);
uint8_t *emit_r11_to_guest(uint8_t *at);
uint8_t *emit_r11_to_cursor(uint8_t *at);

/* An indirect branch saves rax and rcx, puts its target in rax, and jumps through the table. Each
 * block in the table begins with a check that the target is its own address. */
uint8_t *emit_lookup_save(uint8_t *at);
/* Before that jump: goes to `miss` if the stack pointer is above the thread's bound. */
uint8_t *emit_bound_check(uint8_t *at, const uint8_t *miss);
uint8_t *emit_lookup_jump(uint8_t *at, const void *table);
/* A routine that a table's entry may lead to. It goes on through a table of 2^bits entries, by
 * hash_to_bits of the target, or to `miss` where that holds NULL. */
uint8_t *emit_hashed_lookup(uint8_t *at, const void *table, unsigned bits, const uint8_t *miss);
uint8_t *emit_lookup_check(uint8_t *at, uint64_t pc);
uint8_t *lookup_check_displacement(uint8_t *check);
/* The first place from `at` where a check's displacement can be changed safely. */
uint8_t *align_lookup_check(uint8_t *at);

/* Turns rcx into 0 just when it held `expected`. */
uint8_t *emit_difference(uint8_t *at, uint64_t expected);

/* Pushes a return address onto the guest's stack. If *literal is then set, the block's end must
 * give it to emit_literal. */
uint8_t *emit_push(uint8_t *at, uint64_t value, uint8_t **literal);
uint8_t *emit_literal(uint8_t *at, uint64_t value, uint8_t *literal);

/* Goes on if the guest's code at `pc` still equals `bytes`. Otherwise takes the jump that ends at
 * *stale_jump. Keeps rax and rcx in the thread while it reads. */
uint8_t *emit_source_check(uint8_t *at, uint64_t pc, const uint8_t *bytes, size_t size,
                           uint8_t **stale_jump);
/* One of that check's comparisons, for when it has faulted. */
struct source_read {
    uint32_t offset, size, expected;
    const uint8_t *next;
};

struct source_read parse_source_read(const uint8_t *code);

#endif
