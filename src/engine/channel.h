/* The engine's end of the channel: its threads' rings, and its address space's log. */
#ifndef BOUGH_ENGINE_CHANNEL_H
#define BOUGH_ENGINE_CHANNEL_H

#include "engine/thread.h"

extern struct channel *channel;
extern int channel_id;

void channel_attach(int id);
bool channel_is_open(void);
/* Whether a new engine could attach, with this process's present user and namespace. */
bool channel_is_reachable(void);
/* Whether a pid means the same here as it does to the recorder. */
bool channel_shares_pids(void);
/* Has the recorder tell the user; or does so itself, if there is none. */
void channel_notify(enum notice_kind kind, const char *text);
/* Has the recorder kill the job but for bough. Returns false if it cannot. */
bool channel_have_job_killed(void);
/* SPARE_SLOT if that thread has no ring. */
uint32_t channel_slot_of_thread(uint32_t tid);
/* These return SPARE_SLOT if there is none, or no use in one. */
uint32_t channel_claim_ring(void);
uint32_t channel_claim_log(void);
/* Tells the recorder that a slot it knows of will get nothing more. */
void channel_finish_slot(uint32_t slot);
/* Gives back a slot that the recorder has not been told of. */
void channel_return_slot(uint32_t slot);

static inline struct slot *ring_slot(const struct thread *thread)
{
    return &channel->slots[thread->ring.slot];
}

/* Blocks write their accesses through a mirror of the view, this far above it, which has no guards
 * and is never armed. So a thread stops only at a block's beginning. */
enum { RING_MIRROR = LARGE_SLOT_SIZE };

static inline bool ring_is_wide(void)
{
    return channel->records_memory || channel->records_addresses;
}

static inline size_t ring_word_size(void)
{
    return ring_is_wide() ? WIDE_WORD : sizeof(uint32_t);
}

bool ring_open(struct thread *thread, uint32_t slot);
void ring_unmap(struct thread *thread);
/* Tells the recorder which process and thread the caller is. */
void ring_introduce(struct thread *thread);
/* Hands the segment to the recorder, and waits until the next is free. */
void ring_advance(struct thread *thread);
/* Moves the cursor to the scratch segment, or back. */
void ring_set_quiet(struct thread *thread, bool is_quiet);
/* Ids and cuts are dropped while it is quiet. */
void ring_write_id(struct thread *thread, uint32_t id);
void ring_write_escape(struct thread *thread, enum escape_kind kind, struct escape escape);
void ring_write_cut(struct thread *thread, uint32_t completed);

/* Makes the thread's next record fault, which brings it to the engine at a block's beginning. A
 * segment stays armed until it faults; one fault too many does no harm. */
void ring_arm(struct thread *thread);
/* A place in the ring's view, in the channel's own mapping, which is never armed. */
uint8_t *ring_unguarded(const struct thread *thread, const uint8_t *place);
/* Whether the cursor is at the end of a segment of records. */
bool ring_is_full(const struct thread *thread);
/* After a fault at the cursor, makes the cursor writable. */
void ring_mend(struct thread *thread);

/* The log needs the engine's lock. */
void log_open(uint32_t slot);
bool log_is_recorded(void);
/* These return the new id. */
uint32_t log_block(struct block_record *record, const uint8_t *code, size_t size);
uint32_t log_superblock(struct superblock_record *record, size_t length);
uint32_t log_access(struct access_record *record);
uint32_t log_mapping(struct mapping_record *record);
void log_address_uses(struct address_record *record, size_t count);
void log_part(struct part_record *record);
/* For a stock that is used, the counts are of what it defines. */
void log_stock(struct stock_record *record, uint32_t blocks, uint32_t mappings);
/* What a forked child inherits. */
void log_counts(uint32_t *blocks, uint32_t *mappings);

#endif
