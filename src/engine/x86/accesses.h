/* The code that records an instruction's loads and stores. Before the instruction, it stages their
 * addresses in the ring. After it, it reads their values back and commits each by writing its id.
 * So an instruction that faults leaves none. Both parts need r11 to be the cursor. */
#ifndef BOUGH_ENGINE_X86_ACCESSES_H
#define BOUGH_ENGINE_X86_ACCESSES_H

#include "engine/thread.h"
#include "engine/x86/operands.h"

#include <sys/ucontext.h>

struct staged_accesses {
    struct accesses accesses;
    uint32_t ids[MAX_ACCESSES];
};

/* These write to the ring, at this offset from the cursor. */
uint8_t *emit_ring_store(uint8_t *at, unsigned reg, size_t offset);
uint8_t *emit_address(uint8_t *at, struct operand operand, size_t offset);

/* Logs the accesses, for which `record` gives the mapping and the pc. */
uint8_t *emit_staging(uint8_t *at, const uint8_t *bytes, size_t length, struct access_record record,
                      struct staged_accesses *staged);
uint8_t *emit_commit(uint8_t *at, const struct staged_accesses *staged);

/* After a fault, so that no staged address is later taken for an id. */
void drop_staged_accesses(struct thread *thread);
/* Reading a value back can fault where the instruction did not: under a mask or alignment checking,
 * or when another thread has unmapped it. Returns false if the fault was not such a one. */
bool finish_value_probe(greg_t *registers);

#endif
