#include "engine/system.h"

#include "engine/channel.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { UNLOCKED, LOCKED, CONTENDED };
enum { SPINS_BEFORE_SLEEP = 200, ENGINE_FAILED = 125 };

static struct lock main_lock;

bool guest_has_keys;

void die(const char *reason)
{
    channel_notify(NOTICE_ENGINE_FAILED, reason);
    for (;;)
        sys(SYS_exit_group, ENGINE_FAILED);
}

bool is_mapped(uint64_t start, uint64_t end)
{
    return sys(SYS_msync, start, end - start, MS_ASYNC) == 0;
}

void *try_reserve(size_t size, int protection, int flags)
{
    long address = sys(SYS_mmap, 0, size, protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
    return is_error(address) ? NULL : (void *)address;
}

void *try_reserve_at(const void *address, size_t size, int protection)
{
    long result = sys(SYS_mmap, address, size, protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!is_error(result) && address && result != (long)address)
        sys(SYS_munmap, result, size);
    return is_error(result) || (address && result != (long)address) ? NULL : (void *)result;
}

void *reserve(size_t size)
{
    void *memory = try_reserve(size, PROT_READ | PROT_WRITE, 0);
    if (!memory)
        die("the engine is out of address space; raise ulimit -v and ulimit -d");
    return memory;
}

struct file_identity identity_of_descriptor(int fd)
{
    struct stat status = {0};
    sys(SYS_fstat, fd, &status);
    return file_identity_of(&status);
}

rlim_t soft_limit(int resource)
{
    struct rlimit limit = {0};
    sys(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

uint64_t page_faults(void)
{
    struct rusage usage = {0};
    sys(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

void nap(void)
{
    sys(SYS_futex, &(uint32_t){0}, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = 20000});
}

void lock_take(struct lock *lock)
{
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        uint32_t expected = UNLOCKED;
        if (lock->state == UNLOCKED &&
            atomic_compare_exchange_weak(&lock->state, &expected, LOCKED))
            return;
        __asm__ volatile("pause");
    }
    while (atomic_exchange(&lock->state, CONTENDED) != UNLOCKED)
        sys(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->state, UNLOCKED) == CONTENDED)
        sys(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

void engine_lock(void)
{
    lock_take(&main_lock);
}

bool engine_try_lock(void)
{
    uint32_t expected = UNLOCKED;
    return atomic_compare_exchange_strong(&main_lock.state, &expected, LOCKED);
}

void engine_unlock(void)
{
    lock_release(&main_lock);
}

void copy_bytes(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

void move_bytes(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size) {
        copy_bytes(to, from, size);
        return;
    }
    for (; size >= 8; size -= 8) {
        uint64_t word;
        __builtin_memcpy(&word, (const char *)from + size - 8, 8);
        __builtin_memcpy((char *)to + size - 8, &word, 8);
    }
    while (size-- > 0)
        ((char *)to)[size] = ((const char *)from)[size];
}

uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        hash = mix_hash(hash, word);
    }
    for (word = 1; size > 0; size--)
        word = word << 8 | *next++;
    return mix_hash(hash, word);
}

void clear_bytes(void *bytes, size_t size)
{
    __asm__ volatile("rep stosb" : "+D"(bytes), "+c"(size) : "a"(0) : "memory");
}

size_t text_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

const char *after_prefix(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

bool texts_equal(const char *a, const char *b)
{
    const char *rest = after_prefix(a, b);
    return rest && !*rest;
}

const char *last_part(const char *path)
{
    const char *part = path;
    for (; *path; path++)
        if (*path == '/')
            part = path + 1;
    return part;
}

char *append_text(char *end, const char *text)
{
    while (*text)
        *end++ = *text++;
    *end = '\0';
    return end;
}

static char *append_digits(char *end, uint64_t number, unsigned base)
{
    if (number >= base)
        end = append_digits(end, number / base, base);
    *end++ = "0123456789abcdef"[number % base];
    *end = '\0';
    return end;
}

char *append_number(char *end, uint64_t number)
{
    return append_digits(end, number, 10);
}

char *append_hex(char *end, uint64_t number)
{
    return append_digits(end, number, 16);
}

uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}

static uint32_t exchange_key_rights(uint32_t rights)
{
    uint32_t old;
    __asm__ volatile("rdpkru" : "=a"(old) : "c"(0) : "rdx");
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
    return old;
}

bool copy_despite_keys(void *to, const void *from, size_t size)
{
    if (!guest_has_keys)
        return guarded_copy(to, from, size) == size;
    uint32_t rights = exchange_key_rights(0);
    size_t copied = guarded_copy(to, from, size);
    exchange_key_rights(rights);
    return copied == size;
}

long read_guest_text(char *to, uint64_t from, size_t size)
{
    enum { STRIDE = 256 }; /* Aligned, so that no read strays into a page beyond the text. */
    for (size_t length = 0; length < size;) {
        size_t end = MIN(length + STRIDE - (from + length) % STRIDE, size);
        if (!read_guest(to + length, from + length, end - length))
            return -EFAULT;
        for (; length < end; length++)
            if (to[length] == '\0')
                return (long)length;
    }
    return -ENAMETOOLONG;
}
