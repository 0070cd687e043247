/* What the engine has in place of a C library. Once the guest runs, %fs, errno and the vector
 * registers are the guest's, so the engine makes raw system calls and uses no others. */
#ifndef BOUGH_ENGINE_SYSTEM_H
#define BOUGH_ENGINE_SYSTEM_H

#include "engine/protocol.h"

#include <errno.h>
#include <sys/syscall.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline long system_call6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* sys(SYS_name, arguments...) returns the result, or minus an errno. */
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(n, a, b, c, d, e, f, ...)                                                       \
    system_call6(n, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool is_error(long result)
{
    return (unsigned long)result > -4096ul;
}

static inline uint64_t page_floor(uint64_t address)
{
    return address & -(uint64_t)PAGE;
}

static inline uint64_t page_ceiling(uint64_t address)
{
    return page_floor(address + PAGE - 1);
}

static inline bool overlaps(uint64_t start, uint64_t end, const void *memory, size_t size)
{
    return start < (uint64_t)memory + size && end > (uint64_t)memory;
}

#define HASH_MULTIPLIER 0x9e3779b97f4a7c15u

static inline size_t hash_to_bits(uint64_t value, unsigned bits)
{
    return value * HASH_MULTIPLIER >> (64 - bits);
}

static inline uint64_t mix_hash(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word ^ 1) * HASH_MULTIPLIER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Advice that older headers lack. Older kernels refuse it, harmlessly. */
enum { ADVICE_POPULATE_WRITE = 23, ADVICE_DONTNEED_LOCKED = 24, ADVICE_GUARD_INSTALL = 102 };

/* Whether every page between the two has a mapping. */
bool is_mapped(uint64_t start, uint64_t end);

/* Tells the user the reason, and ends the process with status 125. */
_Noreturn void die(const char *reason);

/* Zeroed memory that costs nothing until it is touched; NULL if there is none. */
void *try_reserve(size_t size, int protection, int flags);
/* The same at `address`, if that is free; or anywhere, for NULL. */
void *try_reserve_at(const void *address, size_t size, int protection);
void *reserve(size_t size) __attribute__((returns_nonnull));

/* All zero if there is no such descriptor. */
struct file_identity identity_of_descriptor(int fd);
/* 0 if it cannot be read. */
rlim_t soft_limit(int resource);

static inline bool memory_is_unlimited(void)
{
    return soft_limit(RLIMIT_AS) == RLIM_INFINITY && soft_limit(RLIMIT_DATA) == RLIM_INFINITY;
}

/* The calling thread's so far, which an exec does not reset. */
uint64_t page_faults(void);

/* Lets other threads run for a moment. */
void nap(void);

/* One lock guards all that an address space's threads share. Signal handlers that interrupt the
 * engine never take it. */
void engine_lock(void);
bool engine_try_lock(void);
void engine_unlock(void);

/* Zeroed, it is free. */
struct lock {
    _Atomic uint32_t state;
};

void lock_take(struct lock *lock);
void lock_release(struct lock *lock);

void copy_bytes(void *to, const void *from, size_t size);
void move_bytes(void *to, const void *from, size_t size);
uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t size);
void clear_bytes(void *bytes, size_t size);
size_t text_length(const char *text);
bool texts_equal(const char *a, const char *b);
/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);
/* What follows a path's last slash. */
const char *last_part(const char *path);
/* These return the new end, where they leave a zero. */
char *append_text(char *end, const char *text);
char *append_number(char *end, uint64_t number);
char *append_hex(char *end, uint64_t number);
/* Reads digits and moves past them. */
uint64_t take_number(const char **text);

/* The guest's pointers may be bad. Returns how many bytes were copied. */
size_t guarded_copy(void *to, const void *from, size_t size);

static inline bool read_guest(void *to, uint64_t from, size_t size)
{
    return guarded_copy(to, (const void *)from, size) == size;
}

static inline bool write_guest(uint64_t to, const void *from, size_t size)
{
    return guarded_copy((void *)to, from, size) == size;
}

/* Set once the guest has put memory under a protection key. */
extern bool guest_has_keys;

/* As guarded_copy, whatever the thread's protection keys allow. They do not stop the processor from
 * fetching code, or the kernel from writing a signal's frame. */
bool copy_despite_keys(void *to, const void *from, size_t size);

static inline bool read_code(void *to, uint64_t from, size_t size)
{
    return copy_despite_keys(to, (const void *)from, size);
}

/* Returns the length, -EFAULT, or -ENAMETOOLONG if the text and its zero exceed `size`. */
long read_guest_text(char *to, uint64_t from, size_t size);

#endif
