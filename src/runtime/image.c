/* The entry points that instrumented code calls: the part of the runtime that every image runs. */
#include "runtime/runtime.h"
#include "runtime/system.h"
#include "runtime/units.h"

#include <dlfcn.h>
#include <errno.h>

__attribute__((visibility("default"))) const struct runtime *const __bough_runtime = &own_runtime;

static const struct runtime *runtime;
static struct image image;
static bool has_whole_file; /* One that was instrumented with no choice of branches. */
/* The start of a buffer that is always full, for a thread that has none. */
static uint64_t no_room = BUFFER_WORDS;
THREAD_LOCAL struct buffer *__bough_buffer = (struct buffer *)&no_room;
static THREAD_LOCAL bool is_attaching;

/* By name, since a version script or -Bsymbolic binds a plain reference to this image's copy. */
static void attach(void)
{
    is_attaching = true;
    Dl_info info;
    bool is_named = dladdr(&image, &info) && info.dli_fname && *info.dli_fname;
    image.path = is_named ? info.dli_fname : program_invocation_name;
    const struct runtime *const *first = find_symbol("__bough_runtime");
    runtime = first && (*first)->version == UNIT_VERSION ? *first : &own_runtime;
    is_attaching = false;
}

void __bough_enrol_choice(struct unit *unit)
{
    if (is_attaching)
        return;
    int saved_errno = errno;
    if (!runtime)
        attach();
    runtime->enrol(&image, unit);
    errno = saved_errno;
}

void __bough_enrol(struct unit *unit)
{
    has_whole_file = true;
    __bough_enrol_choice(unit);
}

void complain_if_idle(void)
{
    uint32_t count;
    const struct known_unit *units = units_all(&count);
    bool has_work = has_whole_file;
    for (uint32_t i = 0; i < count; i++)
        has_work |= unit_count(&units[i], TABLE_SITES) > 0;
    if (!has_work)
        complain("%s: nothing was recorded, as %s", program_invocation_name,
                 image.number
                     ? "no branch matched --function, --file or --branch; check them"
                     : "none of its code was compiled with --instrument; build it all again");
}

static __attribute__((noinline, cold)) KEEPS_REGISTERS void take_slowly(struct unit *unit,
                                                                        uint32_t word)
{
    /* Another image's constructor may call in here before this one's have run. */
    if (!unit->first_word)
        __bough_enrol(unit);
    if (!unit->first_word)
        return;
    int saved_errno = errno;
    struct buffer *own = runtime->take(unit, word);
    __bough_buffer = own ? own : (struct buffer *)&no_room;
    errno = saved_errno;
}

/* In one step, so that a signal handler cannot take the same place. */
static inline uint64_t reserve_word(struct buffer *own)
{
#ifdef __x86_64__
    uint64_t place = 1;
    __asm__("xaddq %0, %1" : "+r"(place), "+m"(own->used)); /* No other thread adds: no lock. */
    return place;
#else
    return __atomic_fetch_add(&own->used, 1, __ATOMIC_RELAXED);
#endif
}

KEEPS_REGISTERS void __bough_path(struct unit *unit, uint32_t word)
{
    struct buffer *own = __bough_buffer;
    if (__builtin_expect(own != (struct buffer *)&no_room && unit->first_word, 1)) {
        uint64_t place = reserve_word(own);
        if (__builtin_expect(place < BUFFER_WORDS, 1)) {
            own->words[place] = unit->first_word + word;
            return;
        }
    }
    take_slowly(unit, word);
}

void __bough_access(uint64_t address, uint32_t size, uint32_t is_store)
{
    if (!runtime)
        return;
    int saved_errno = errno;
    runtime->access(address, size, is_store);
    errno = saved_errno;
}

static void depart(enum departure departure)
{
    int saved_errno = errno;
    if (image.number)
        runtime->depart(departure);
    errno = saved_errno;
}

void __bough_before_exit(void)
{
    depart(PROCESS_EXITS);
}

void __bough_before_exec(void)
{
    depart(PROCESS_EXECS);
}

void __bough_stay_alone(void)
{
    depart(THREADS_MATTER);
}

/* The lowest priority that is not reserved runs last. */
static __attribute__((destructor(101))) void unload(void)
{
    depart(IMAGE_UNLOADS);
}
