/* Two ways to do each of 23 jobs, for judging an estimate of time. The last eight are kept
 * aside: do not tune the model on them.
 *
 * Usage: pairs [NAME a|b]. Runs that side inside `measured`, and prints its nanoseconds and its
 * result, which is the same for both sides. With no arguments, lists the names.
 * Build with -O2 -fno-tree-vectorize. */
#include <emmintrin.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WAY __attribute__((noinline, aligned(64))) static uint64_t
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
#define REPEAT(times) for (int repeat = 0; repeat < (times); repeat++)

enum { COUNT = 1 << 18, SMALL = 2048, LARGE = 1 << 24, EDGE = 2048 };

static uint32_t words[COUNT], spare[2 * COUNT], *large;
static float floats[SMALL];
static char text[COUNT + 8];

static uint32_t draw(void)
{
    static uint64_t state = 1;
    return (uint32_t)((state = state * 6364136223846793005u + 1442695040888963407u) >> 32);
}

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void fill(void)
{
    for (size_t i = 0; i < COUNT; i++) {
        spare[i] = spare[COUNT + i] = words[i] = draw();
        text[i] = (char)(i % 200 == 199 ? 0 : 'a');
        floats[i % SMALL] = (float)(i % 8);
    }
}

static void sort_halves(void)
{
    fill();
    qsort(words, COUNT / 2, sizeof *words, ascending);
    qsort(words + COUNT / 2, COUNT / 2, sizeof *words, ascending);
}

static void sort_spare(void)
{
    fill();
    qsort(spare, COUNT, sizeof *spare, ascending);
}

static void fill_large(void)
{
    fill();
    large = malloc(LARGE * sizeof *large);
    for (size_t i = 0; i < LARGE; i++)
        large[i] = 0;
    for (size_t i = 0; i < LARGE; i += 16)
        large[i] = i % 7;
}

/* Counting a run of one byte in one table, and in four. */
static uint64_t count_bytes(size_t tables)
{
    static uint32_t counts[4][256];
    REPEAT(24)
    for (size_t i = 0; i < COUNT; i += 4)
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++)
            counts[k & (tables - 1)][(uint8_t)text[i + k]]++;
    return counts[0]['a'] + counts[1]['a'] + counts[2]['a'] + counts[3]['a'];
}

WAY histogram_a(void)
{
    return count_bytes(1);
}

WAY histogram_b(void)
{
    return count_bytes(4);
}

/* Bits counted one at a time, and in parallel. */
WAY bits_a(void)
{
    uint64_t sum = 0;
    REPEAT(4)
    for (size_t i = 0; i < COUNT; i++)
        for (uint32_t word = words[i]; word; word &= word - 1) {
            sum++;
            OPAQUE(sum);
        }
    return sum;
}

WAY bits_b(void)
{
    uint64_t sum = 0;
    REPEAT(4)
    for (size_t i = 0; i < COUNT; i++) {
        uint32_t word = words[i] - (words[i] >> 1 & 0x55555555);
        word = (word & 0x33333333) + (word >> 2 & 0x33333333);
        sum += ((word + (word >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
    }
    return sum;
}

/* Scalar and vector arithmetic. */
WAY scale_a(void)
{
    REPEAT(8000)
    for (size_t i = 0; i < SMALL; i++)
        floats[i] = floats[i] * 0.5f + 1;
    return (uint64_t)floats[5];
}

WAY scale_b(void)
{
    REPEAT(8000)
    for (size_t i = 0; i < SMALL; i += 4)
        _mm_storeu_ps(floats + i, _mm_loadu_ps(floats + i) * 0.5f + 1);
    return (uint64_t)floats[5];
}

/* Calls through pointers, in random order and grouped. */
#define METHOD(number)                                                                             \
    __attribute__((noinline)) static uint64_t method_##number(uint64_t value)                      \
    {                                                                                              \
        return value + (number);                                                                   \
    }
METHOD(1)
METHOD(2)
METHOD(3)
METHOD(4)

static uint64_t call_methods(const uint32_t *kinds)
{
    static uint64_t (*const methods[])(uint64_t) = {method_1, method_2, method_3, method_4};
    uint64_t sum = 0;
    REPEAT(8)
    for (size_t i = 0; i < COUNT; i++)
        sum = methods[kinds[i] >> 30](sum);
    return sum;
}

WAY methods_a(void)
{
    return call_methods(words);
}

WAY methods_b(void)
{
    return call_methods(spare);
}

/* One field of large records, and the same values packed. */
WAY fields_a(void)
{
    uint64_t sum = 0;
    REPEAT(4)
    for (size_t i = 0; i < LARGE; i += 16)
        sum += large[i] > 9;
    return sum;
}

WAY fields_b(void)
{
    uint64_t sum = 0;
    REPEAT(4)
    for (size_t i = 0; i < LARGE / 16; i++)
        sum += large[i] > 9;
    return sum;
}

/* Random look-ups that each wait for the last, and that do not. */
static uint64_t look_up(uint32_t is_chained)
{
    uint64_t sum = 0;
    uint32_t last = 0;
    for (size_t i = 0; i < COUNT; i++)
        sum += last = large[(words[i] + (is_chained ? last >> 8 : 0)) % LARGE];
    return sum;
}

WAY lookups_a(void)
{
    return look_up(1);
}

WAY lookups_b(void)
{
    return look_up(0);
}

/* Division, and multiplication by the reciprocal. */
WAY reciprocal_a(void)
{
    volatile float divisor = 1;
    REPEAT(2000)
    {
        float own = divisor;
        for (size_t i = 0; i < SMALL; i++)
            floats[i] /= own;
    }
    return (uint64_t)floats[5];
}

WAY reciprocal_b(void)
{
    volatile float divisor = 1;
    REPEAT(2000)
    {
        float own = 1 / divisor;
        for (size_t i = 0; i < SMALL; i++)
            floats[i] *= own;
    }
    return (uint64_t)floats[5];
}

/* A polynomial hash a byte at a time, and four at a time. */
WAY hash_a(void)
{
    uint64_t hash = 0, factor = 1000003;
    OPAQUE(factor);
    REPEAT(24)
    for (size_t i = 0; i < COUNT; i++)
        hash = hash * factor + (uint8_t)text[i];
    return hash;
}

WAY hash_b(void)
{
    const uint64_t factor = 1000003, square = factor * factor;
    const uint8_t *bytes = (const uint8_t *)text;
    uint64_t hash = 0;
    REPEAT(24)
    for (size_t i = 0; i < COUNT; i += 4) {
        uint64_t part =
            (bytes[i] * factor + bytes[i + 1]) * square + bytes[i + 2] * factor + bytes[i + 3];
        OPAQUE(part);
        hash = hash * (square * square) + part;
    }
    return hash;
}

/* A running maximum with a predictable branch, and with a select. */
WAY maximum_a(void)
{
    uint32_t most = 0;
    REPEAT(48)
    for (size_t i = 0; i < COUNT; i++)
        if (__builtin_expect(words[i] > most, 0)) {
            most = words[i];
            OPAQUE(most);
        }
    return most;
}

WAY maximum_b(void)
{
    uint32_t most = 0;
    REPEAT(48)
    for (size_t i = 0; i < COUNT; i++)
        most = words[i] > most ? words[i] : most;
    return most;
}

/* Recursion, and the same with half of its calls made a loop. */
WAY fibonacci(uint64_t number)
{
    uint64_t sum = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
    OPAQUE(sum);
    return sum;
}

WAY looping_fibonacci(uint64_t number)
{
    uint64_t sum = 0;
    for (; number >= 2; number -= 2)
        sum += looping_fibonacci(number - 1);
    return sum + number;
}

WAY recursion_a(void)
{
    return fibonacci(32);
}

WAY recursion_b(void)
{
    return looping_fibonacci(32);
}

/* Merging with a branch, and without. */
static inline uint64_t merge(int is_branchless)
{
    REPEAT(12)
    for (size_t left = 0, right = COUNT / 2, out = 0; left < COUNT / 2 && right < COUNT;) {
        uint32_t a = words[left], b = words[right];
        if (is_branchless) {
            size_t is_left = a <= b;
            OPAQUE(is_left);
            spare[out++] = a < b ? a : b;
            left += is_left;
            right += 1 - is_left;
        } else if (a <= b) {
            spare[out++] = words[left++];
            OPAQUE(left);
        } else {
            spare[out++] = words[right++];
        }
    }
    return spare[COUNT / 2];
}

WAY merge_a(void)
{
    return merge(0);
}

WAY merge_b(void)
{
    return merge(1);
}

/* Transposing by whole rows, and in tiles. */
static inline uint64_t transpose(size_t tile)
{
    uint32_t *to = large + LARGE / 2;
    for (size_t top = 0; top < EDGE; top += tile)
        for (size_t left = 0; left < EDGE; left += tile)
            for (size_t row = top; row < top + tile; row++)
                for (size_t column = left; column < left + tile; column++)
                    to[column * EDGE + row] = large[row * EDGE + column];
    return to[(size_t)16 * EDGE];
}

WAY transpose_a(void)
{
    return transpose(EDGE);
}

WAY transpose_b(void)
{
    return transpose(8);
}

/* Sums of decimal digits one at a time, and two by a table. */
WAY digits_a(void)
{
    uint64_t sum = 0;
    REPEAT(6)
    for (size_t i = 0; i < COUNT; i++)
        for (uint32_t rest = words[i]; rest; rest /= 10)
            sum += rest % 10;
    return sum;
}

WAY digits_b(void)
{
    uint8_t sums[100];
    for (size_t i = 0; i < 100; i++)
        sums[i] = (uint8_t)(i / 10 + i % 10);
    uint64_t sum = 0;
    REPEAT(6)
    for (size_t i = 0; i < COUNT; i++)
        for (uint32_t rest = words[i]; rest; rest /= 100)
            sum += sums[rest % 100];
    return sum;
}

/* Finding the ends of strings a byte at a time, and a word at a time. */
WAY lengths_a(void)
{
    uint64_t count = 0;
    REPEAT(60)
    for (size_t i = 0; i < COUNT; i++, count++)
        while (text[i]) {
            i++;
            OPAQUE(i);
        }
    return count;
}

WAY lengths_b(void)
{
    uint64_t count = 0;
    REPEAT(60)
    for (size_t i = 0; i < COUNT; i++, count++)
        for (uint64_t word, zeros;; i += sizeof word) {
            memcpy(&word, text + i, sizeof word);
            zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
            if (zeros) {
                i += (size_t)__builtin_ctzll(zeros) / 8;
                break;
            }
        }
    return count;
}

/* Euclid's algorithm, and Stein's. */
WAY divisors_a(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i + 1 < COUNT; i++) {
        uint32_t a = words[i] | 1, b = words[i + 1] | 1;
        for (uint32_t rest; b; a = b, b = rest)
            rest = a % b;
        sum += a;
    }
    return sum;
}

WAY divisors_b(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i + 1 < COUNT; i++) {
        int64_t a = words[i] | 1, b = words[i + 1] | 1;
        for (int64_t difference; (difference = a - b);) {
            b = a < b ? a : b;
            a = llabs(difference) >> __builtin_ctzll((uint64_t)difference);
        }
        sum += (uint64_t)a;
    }
    return sum;
}

/* Two halves stored and then read as one word, and joined in a register. */
WAY joining_a(void)
{
    volatile union {
        uint32_t halves[2];
        uint64_t whole;
    } cell;
    uint64_t sum = 0;
    REPEAT(12)
    for (size_t i = 0; i < COUNT; i++) {
        cell.halves[0] = words[i];
        cell.halves[1] = spare[i];
        sum += cell.whole;
    }
    return sum;
}

WAY joining_b(void)
{
    uint64_t sum = 0;
    REPEAT(12)
    for (size_t i = 0; i < COUNT; i++)
        sum += words[i] | (uint64_t)spare[i] << 32;
    return sum;
}

/* Random look-ups that each decide a branch, without a prefetch and with one. */
static inline uint64_t probe(int prefetches)
{
    enum { AHEAD = 16 };
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        if (prefetches)
            __builtin_prefetch(&large[spare[i + AHEAD] % LARGE & ~15u]);
        if (large[spare[i] % LARGE & ~15u] > 3) {
            sum += i;
            OPAQUE(sum);
        }
    }
    return sum;
}

WAY probes_a(void)
{
    return probe(0);
}

WAY probes_b(void)
{
    return probe(1);
}

/* Atomic counters, and plain ones. */
WAY counters_a(void)
{
    static uint64_t counters[64];
    REPEAT(8)
    for (size_t i = 0; i < COUNT; i++)
        __atomic_fetch_add(&counters[words[i] % 64], 1, __ATOMIC_RELAXED);
    return counters[0];
}

WAY counters_b(void)
{
    static uint64_t counters[64];
    REPEAT(8)
    for (size_t i = 0; i < COUNT; i++)
        counters[words[i] % 64]++;
    return counters[0];
}

/* Short strings of varying length copied by memcpy, and in blocks of one size. */
static inline uint64_t copy_strings(int is_fixed)
{
    char *to = (char *)spare;
    REPEAT(8)
    for (size_t i = 0, used = 0; i < COUNT; i++) {
        size_t length = 1 + words[i] % 32;
        OPAQUE(length);
        memcpy(to + used, text + i % SMALL, is_fixed ? 32 : length);
        used = (used + length) % COUNT;
    }
    return to[100] != 1;
}

WAY copies_a(void)
{
    return copy_strings(0);
}

WAY copies_b(void)
{
    return copy_strings(1);
}

/* A list's nodes from malloc, and from an array. */
static inline uint64_t build_lists(int is_pooled)
{
    static struct link {
        struct link *next;
        uint64_t value;
    } pool[SMALL];
    uint64_t sum = 0;
    REPEAT(500)
    {
        struct link *list = NULL;
        for (size_t i = 0; i < SMALL; i++) {
            struct link *link = is_pooled ? &pool[i] : malloc(sizeof *link);
            *link = (struct link){list, words[i]};
            list = link;
        }
        for (struct link *next; list; list = next) {
            next = list->next;
            sum += list->value;
            if (!is_pooled)
                free(list);
        }
    }
    return sum;
}

WAY nodes_a(void)
{
    return build_lists(0);
}

WAY nodes_b(void)
{
    return build_lists(1);
}

/* Distances compared by their roots, and by their squares. */
static inline uint64_t count_near(int takes_roots)
{
    uint64_t count = 0;
    REPEAT(2000)
    for (size_t i = 0; i + 1 < SMALL; i++) {
        __m128d square = _mm_set_sd(floats[i] * floats[i] + floats[i + 1] * floats[i + 1]);
        count += _mm_cvtsd_f64(takes_roots ? _mm_sqrt_sd(square, square) : square) <
                 (takes_roots ? 6 : 36);
        OPAQUE(count);
    }
    return count;
}

WAY distances_a(void)
{
    return count_near(1);
}

WAY distances_b(void)
{
    return count_near(0);
}

/* Small sorted tables searched by halves, and by counting what is below. */
WAY ranks_a(void)
{
    uint64_t sum = 0;
    REPEAT(4)
    for (size_t i = 0; i < COUNT; i++) {
        size_t low = 0, high = 16;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (spare[middle * (COUNT / 16)] < words[i]) {
                low = middle + 1;
                OPAQUE(low);
            } else {
                high = middle;
            }
        }
        sum += low;
    }
    return sum;
}

WAY ranks_b(void)
{
    uint32_t keys[16];
    for (size_t k = 0; k < 16; k++)
        keys[k] = spare[k * (COUNT / 16)];
    uint64_t sum = 0;
    REPEAT(4)
    for (size_t i = 0; i < COUNT; i++)
        for (size_t k = 0; k < 16; k++)
            sum += keys[k] < words[i];
    return sum;
}

/* A sieve with a byte for each number, and with a bit. */
static inline uint64_t sieve(int is_packed)
{
    uint8_t *marks = (uint8_t *)large;
    uint64_t count = 0;
    memset(marks, 0, is_packed ? LARGE / 8 : LARGE);
    for (size_t number = 2; number * number < LARGE; number++) {
        if (is_packed ? marks[number / 8] >> number % 8 & 1 : marks[number])
            continue;
        count++;
        for (size_t multiple = number * number; multiple < LARGE; multiple += number)
            if (is_packed)
                marks[multiple / 8] |= 1 << multiple % 8;
            else
                marks[multiple] = 1;
    }
    return count;
}

WAY sieve_a(void)
{
    return sieve(0);
}

WAY sieve_b(void)
{
    return sieve(1);
}

__attribute__((noinline)) uint64_t measured(uint64_t (*way)(void))
{
    uint64_t result = way();
    OPAQUE(result);
    return result;
}

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int main(int count, char **arguments)
{
    static const struct job {
        const char *name;
        void (*prepare)(void);
        uint64_t (*a)(void), (*b)(void);
    } jobs[] = {{"histogram", fill, histogram_a, histogram_b},
                {"bits", fill, bits_a, bits_b},
                {"scale", fill, scale_a, scale_b},
                {"methods", sort_spare, methods_a, methods_b},
                {"fields", fill_large, fields_a, fields_b},
                {"lookups", fill_large, lookups_a, lookups_b},
                {"reciprocal", fill, reciprocal_a, reciprocal_b},
                {"hash", fill, hash_a, hash_b},
                {"maximum", fill, maximum_a, maximum_b},
                {"recursion", fill, recursion_a, recursion_b},
                {"merge", sort_halves, merge_a, merge_b},
                {"transpose", fill_large, transpose_a, transpose_b},
                {"digits", fill, digits_a, digits_b},
                {"lengths", fill, lengths_a, lengths_b},
                {"divisors", fill, divisors_a, divisors_b},
                {"joining", fill, joining_a, joining_b},
                {"probes", fill_large, probes_a, probes_b},
                {"counters", fill, counters_a, counters_b},
                {"copies", fill, copies_a, copies_b},
                {"nodes", fill, nodes_a, nodes_b},
                {"distances", fill, distances_a, distances_b},
                {"ranks", sort_spare, ranks_a, ranks_b},
                {"sieve", fill_large, sieve_a, sieve_b}};
    for (const struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
        if (count < 3) {
            puts(job->name);
        } else if (strcmp(arguments[1], job->name) == 0) {
            job->prepare();
            uint64_t start = nanoseconds(),
                     result = measured(*arguments[2] == 'a' ? job->a : job->b);
            printf("%" PRIu64 " %" PRIu64 "\n", nanoseconds() - start, result);
        }
    }
}
