#include "engine/channel.h"

#include "engine/entries.h"
#include "engine/syscalls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { PATIENCE_NS = 100 * 1000 * 1000, LOG_DOORBELL_BYTES = LOG_SIZE / 4 };
/* A quiet block takes a byte. The fault at the end is when a busy thread hears of `bough control`.
 */
enum { SCRATCH_SIZE = 256 << 10 };

struct channel *channel;
int channel_id;

static uint32_t log_slot = SPARE_SLOT, logged_blocks, logged_mappings;

static uint64_t pid_namespace; /* Its inode, or 0 if unknown. */

static uint8_t *slot_memory(uint32_t slot)
{
    return (uint8_t *)channel + slot_offset(slot);
}

void channel_attach(int id)
{
    long address = sys(SYS_shmat, id, NULL, 0);
    if (is_error(address) || ((struct channel *)address)->magic != CHANNEL_MAGIC)
        die("the engine cannot reach its recorder; start it through `bough record`");
    channel = (struct channel *)address;
    channel_id = id;
    sys(SYS_madvise, channel, slot_offset(SLOT_COUNT), MADV_DONTDUMP);
}

static bool recorder_lives(void)
{
    /* A robust mutex begins with the futex word that the kernel marks. */
    return !(*(volatile uint32_t *)&channel->recorder_life & FUTEX_OWNER_DIED);
}

bool channel_is_open(void)
{
    return !channel->closed && recorder_lives();
}

bool channel_shares_pids(void)
{
    return pid_namespace == channel->pid_namespace;
}

static uint64_t namespace_at(const char *path)
{
    struct stat status = {0};
    sys(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_ino;
}

bool channel_is_reachable(void)
{
    /* Capabilities that open the segment to another user do not survive an exec. */
    struct shmid_ds status = {0};
    long user = sys(SYS_geteuid);
    return namespace_at("/proc/self/ns/ipc") == channel->ipc_namespace &&
           sys(SYS_shmctl, channel_id, IPC_STAT, &status) == 0 &&
           (status.shm_perm.uid == user || user == 0);
}

static void ring_doorbell(void)
{
    channel->doorbell++;
    if (channel->recorder_sleeps)
        sys(SYS_futex, &channel->doorbell, FUTEX_WAKE, 1);
}

static void copy_text(char *to, size_t size, const char *text)
{
    copy_bytes(to, text, MIN(text_length(text), size - 1));
}

void channel_notify(enum notice_kind kind, const char *text)
{
    if (!channel || !channel_is_open()) {
        struct iovec parts[] = {{"bough: ", 7}, {(void *)text, text_length(text)}, {"\n", 1}};
        if (kind == NOTICE_ENGINE_FAILED)
            sys(SYS_writev, 2, parts, COUNT_OF(parts));
        return;
    }
    channel->notice_counts[kind]++;
    uint32_t index = channel->notice_count++;
    if (index >= MAX_NOTICES)
        return;
    struct notice *notice = &channel->notices[index];
    copy_text(notice->program, sizeof notice->program, last_part(guest_executable));
    copy_text(notice->text, sizeof notice->text, text);
    notice->kind = kind;
    ring_doorbell();
}

bool channel_have_job_killed(void)
{
    channel->job.kill_wanted = true;
    ring_doorbell();
    while (channel->job.kill_wanted && recorder_lives())
        nap();
    return !channel->job.kill_wanted;
}

uint32_t channel_slot_of_thread(uint32_t tid)
{
    uint32_t slot = 0;
    while (slot < SPARE_SLOT && !(channel->slots[slot].state == SLOT_CLAIMED &&
                                  channel->slots[slot].pid_namespace == pid_namespace &&
                                  channel->slots[slot].tid == tid))
        slot++;
    return slot;
}

/* Waits until at most `limit` is unconsumed, or nobody will consume it. */
static void wait_for_recorder(struct slot *slot, uint32_t limit)
{
    for (;;) {
        uint32_t consumed = slot->consumed;
        if (slot->produced - consumed <= limit || !channel_is_open())
            return;
        slot->producer_waits = true;
        ring_doorbell();
        sys(SYS_futex, &slot->consumed, FUTEX_WAIT, consumed,
            &(struct timespec){.tv_nsec = PATIENCE_NS});
    }
}

static uint32_t claim_slot(uint32_t first)
{
    for (uint32_t slot = first; slot < SPARE_SLOT && channel_is_open(); slot++) {
        uint32_t expected = SLOT_FREE;
        if (channel->slots[slot].state == SLOT_FREE &&
            atomic_compare_exchange_strong(&channel->slots[slot].state, &expected, SLOT_CLAIMED))
            return slot;
    }
    channel->unrecorded_threads++;
    return SPARE_SLOT;
}

uint32_t channel_claim_ring(void)
{
    return claim_slot(0);
}

uint32_t channel_claim_log(void)
{
    return claim_slot(LARGE_SLOT_COUNT);
}

void channel_finish_slot(uint32_t slot)
{
    channel->slots[slot].state = SLOT_DONE;
    ring_doorbell();
}

void channel_return_slot(uint32_t slot)
{
    channel->slots[slot].state = SLOT_FREE;
}

static size_t view_size(uint32_t slot)
{
    return slot_size(slot) + (ring_is_wide() ? RING_MIRROR : 0);
}

/* With an old size of 0, mremap maps shared memory a second time. */
static long map_view(uint32_t slot)
{
    if (!ring_is_wide())
        return sys(SYS_mremap, slot_memory(slot), 0, slot_size(slot), MREMAP_MAYMOVE);
    uint8_t *view = try_reserve(view_size(slot), PROT_NONE, 0);
    for (size_t offset = 0; view && offset <= RING_MIRROR; offset += RING_MIRROR)
        if (is_error(sys(SYS_mremap, slot_memory(slot), 0, slot_size(slot),
                         MREMAP_MAYMOVE | MREMAP_FIXED, view + offset))) {
            sys(SYS_munmap, view, view_size(slot));
            view = NULL;
        }
    return view ? (long)view : -ENOMEM;
}

bool ring_open(struct thread *thread, uint32_t slot)
{
    long view = map_view(slot);
    if (is_error(view))
        return false;
    for (size_t guard = segment_size(slot); guard < slot_size(slot); guard += segment_stride(slot))
        if (sys(SYS_mprotect, view + guard, PAGE, PROT_NONE) != 0) {
            sys(SYS_munmap, view, view_size(slot));
            return false;
        }
    thread->ring.is_quiet = false;
    thread->ring.slot = slot;
    thread->ring.view = (uint8_t *)view;
    thread->cursor = thread->ring.view + segment_offset(slot, channel->slots[slot].produced);
    thread->ring.segment = thread->cursor;
    return true;
}

void ring_unmap(struct thread *thread)
{
    sys(SYS_munmap, thread->ring.view, view_size(thread->ring.slot));
    if (thread->ring.scratch)
        sys(SYS_munmap, thread->ring.scratch, SCRATCH_SIZE + PAGE);
    thread->ring.scratch = NULL;
}

void ring_set_quiet(struct thread *thread, bool is_quiet)
{
    struct ring *ring = &thread->ring;
    if (!ring->scratch) {
        ring->scratch = reserve(SCRATCH_SIZE + PAGE);
        sys(SYS_mprotect, ring->scratch + SCRATCH_SIZE, PAGE, PROT_NONE);
    }
    if (is_quiet)
        ring->parked_cursor = thread->cursor;
    thread->cursor = is_quiet ? ring->scratch : ring->parked_cursor;
    ring->is_quiet = is_quiet;
}

static uint8_t **ring_cursor(struct thread *thread)
{
    return thread->ring.is_quiet ? &thread->ring.parked_cursor : &thread->cursor;
}

void ring_introduce(struct thread *thread)
{
    static long checked_pid;
    long pid = sys(SYS_getpid);
    if (pid != checked_pid)
        pid_namespace = namespace_at("/proc/self/ns/pid");
    checked_pid = pid;
    ring_slot(thread)->tid = thread->tid;
    ring_slot(thread)->pid_namespace = pid_namespace;
    ring_slot(thread)->pid = channel_shares_pids() ? (uint32_t)pid : 0;
}

void ring_advance(struct thread *thread)
{
    uint32_t number = thread->ring.slot;
    struct slot *slot = ring_slot(thread);
    uint32_t serial = 0;
    if (number != SPARE_SLOT) {
        serial = ++slot->produced;
        ring_doorbell();
        wait_for_recorder(slot, (uint32_t)(slot_size(number) / segment_stride(number)) - 1);
    }
    thread->ring.segment = *ring_cursor(thread) =
        thread->ring.view + segment_offset(number, serial);
}

uint8_t *ring_unguarded(const struct thread *thread, const uint8_t *place)
{
    return slot_memory(thread->ring.slot) + (place - thread->ring.view);
}

static uint32_t *take_room(struct thread *thread, size_t size)
{
    size += -size % ring_word_size();
    uint8_t **cursor = ring_cursor(thread);
    if (*cursor + size > thread->ring.segment + segment_size(thread->ring.slot))
        ring_advance(thread);
    uint8_t *room = ring_unguarded(thread, *cursor);
    *cursor += size;
    return (uint32_t *)room;
}

void ring_write_id(struct thread *thread, uint32_t id)
{
    if (thread->ring.is_quiet)
        return;
    if (channel->records_addresses)
        *(int64_t *)take_room(thread, sizeof id) = (int32_t)(id | TAGGED_ID);
    else
        *take_room(thread, sizeof id) = id;
}

void ring_write_escape(struct thread *thread, enum escape_kind kind, struct escape escape)
{
    size_t tag_size = channel->records_addresses ? WIDE_WORD : 0;
    uint8_t *tag = (uint8_t *)take_room(thread, tag_size + sizeof escape);
    struct escape *room = (struct escape *)(tag + tag_size);
    /* The first word comes last, so that a thread killed here leaves no half of an escape. */
    *room = escape;
    atomic_signal_fence(memory_order_seq_cst);
    room->word = FIRST_ESCAPE + kind;
    atomic_signal_fence(memory_order_seq_cst);
    if (tag_size > 0)
        *(int64_t *)tag = (int32_t)room->word;
}

void ring_write_cut(struct thread *thread, uint32_t completed)
{
    if (!thread->ring.is_quiet)
        ring_write_escape(thread, ESCAPE_CUT, (struct escape){.first = completed});
}

static long protect_segment(const struct ring *ring, int protection)
{
    return ring->is_quiet ? sys(SYS_mprotect, ring->scratch, SCRATCH_SIZE, protection)
                          : sys(SYS_mprotect, ring->segment, segment_size(ring->slot), protection);
}

void ring_arm(struct thread *thread)
{
    protect_segment(&thread->ring, PROT_NONE);
}

bool ring_is_full(const struct thread *thread)
{
    const struct ring *ring = &thread->ring;
    return !ring->is_quiet && thread->cursor >= ring->segment + segment_size(ring->slot);
}

void ring_mend(struct thread *thread)
{
    struct ring *ring = &thread->ring;
    if (ring->is_quiet && thread->cursor >= ring->scratch + SCRATCH_SIZE)
        thread->cursor = ring->scratch;
    else if (ring_is_full(thread))
        ring_advance(thread);
    else if (protect_segment(ring, PROT_READ | PROT_WRITE) != 0)
        die("the program has forbidden mprotect, which the engine needs; run it unrecorded");
}

void log_open(uint32_t slot)
{
    log_slot = slot;
}

bool log_is_recorded(void)
{
    return log_slot != SPARE_SLOT;
}

static void log_append(struct record_header *record, enum record_type type, size_t size)
{
    if (!log_is_recorded())
        return;
    struct slot *slot = &channel->slots[log_slot];
    *record = (struct record_header){type, (uint16_t)size};
    wait_for_recorder(slot, LOG_SIZE - (uint32_t)size);
    uint32_t start = slot->produced, end = start + (uint32_t)size;
    size_t before_wrap = MIN(size, LOG_SIZE - start % LOG_SIZE);
    copy_bytes(slot_memory(log_slot) + start % LOG_SIZE, record, before_wrap);
    if (before_wrap < size)
        copy_bytes(slot_memory(log_slot), (uint8_t *)record + before_wrap, size - before_wrap);
    atomic_store_explicit(&slot->produced, end, memory_order_release);
    /* A mapped file may soon be deleted, so the recorder should open it now. */
    if (type == RECORD_MAPPING || start / LOG_DOORBELL_BYTES != end / LOG_DOORBELL_BYTES)
        ring_doorbell();
}

static uint32_t log_with_id(struct record_header *record, enum record_type type, size_t size)
{
    if (logged_blocks == (FIRST_ESCAPE & ID_MASK) - 1)
        die("the program has run more than 2^27 distinct blocks; record less of it");
    log_append(record, type, size);
    return ++logged_blocks;
}

uint32_t log_block(struct block_record *record, const uint8_t *code, size_t size)
{
    size_t offset =
        offsetof(struct block_record, branches) + record->branch_count * sizeof *record->branches;
    copy_bytes((uint8_t *)record + offset, code, size);
    return log_with_id(&record->header, RECORD_BLOCK, offset + size);
}

uint32_t log_superblock(struct superblock_record *record, size_t length)
{
    return log_with_id(&record->header, RECORD_SUPERBLOCK,
                       offsetof(struct superblock_record, path) + length * sizeof *record->path);
}

uint32_t log_access(struct access_record *record)
{
    return log_with_id(&record->header, RECORD_ACCESS, sizeof *record);
}

uint32_t log_mapping(struct mapping_record *record)
{
    size_t size = text_length(record->path) + 1;
    size += size < PAGE ? text_length(record->path + size) + 1 : 0;
    log_append(&record->header, RECORD_MAPPING, offsetof(struct mapping_record, path) + size);
    logged_mappings++;
    if (channel->steering.has_entries && log_is_recorded()) {
        wait_for_recorder(&channel->slots[log_slot], 0);
        entries_note(logged_mappings, record->bias, channel->slots[log_slot].entries);
    }
    return logged_mappings;
}

void log_address_uses(struct address_record *record, size_t count)
{
    log_append(&record->header, RECORD_ADDRESSES,
               offsetof(struct address_record, uses) + count * sizeof *record->uses);
}

void log_part(struct part_record *record)
{
    log_append(&record->header, RECORD_PART,
               offsetof(struct part_record, label) + text_length(record->label) + 1);
}

void log_stock(struct stock_record *record, uint32_t blocks, uint32_t mappings)
{
    log_append(&record->header, RECORD_STOCK, sizeof *record);
    logged_blocks += blocks;
    logged_mappings += mappings;
    if (record->use == STOCK_MADE)
        ring_doorbell();
}

void log_counts(uint32_t *blocks, uint32_t *mappings)
{
    *blocks = logged_blocks;
    *mappings = logged_mappings;
}
