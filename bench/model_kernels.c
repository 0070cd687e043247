/* Kernels for bench/model.py. Each has a predictable and an unpredictable input: the same bytes,
 * sorted or shuffled, so that it does the same work on both.
 *
 * Usage: model_kernels [KERNEL sorted|shuffled]. Prints the kernel's nanoseconds; without
 * arguments, lists the kernels. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Too long for a predictor to memorise, and short enough to stream from a cache. */
enum { LENGTH = 1 << 19, ROUNDS = 8, KEYS = 255 };

#define NOINLINE __attribute__((noinline))
/* Stops the compiler from replacing the enclosing branch with a conditional move. */
#define KEEP_BRANCH() __asm__ volatile("")

static uint8_t input[LENGTH], output[LENGTH];
static unsigned keys[KEYS];
static volatile unsigned sink;

NOINLINE static unsigned kernel_even_split(unsigned sum)
{
    for (size_t i = 0; i < LENGTH; i++) {
        if (input[i] >= 128) {
            KEEP_BRANCH();
            sum += input[i];
        }
    }
    return sum;
}

NOINLINE static unsigned kernel_rare_filter(unsigned seed)
{
    unsigned count = 0;
    for (size_t i = 0; i < LENGTH; i++)
        if (input[i] < 26)
            output[count++] = (uint8_t)i;
    return seed + output[count / 2];
}

NOINLINE static unsigned kernel_classify(unsigned sum)
{
    for (size_t i = 0; i < LENGTH; i++) {
        if (input[i] < 64)
            sink = sum++;
        else if (input[i] < 128)
            output[i] = 1;
        else if (input[i] < 192)
            sink = sum ^= (unsigned)i;
    }
    return sum;
}

NOINLINE static unsigned kernel_correlated(unsigned sum)
{
    const volatile uint8_t *bytes = input;
    for (size_t i = 0; i < LENGTH; i++) {
        if (bytes[i] & 128)
            sink = sum++;
        if (bytes[i] & 128)
            sink = sum += 3;
    }
    return sum;
}

NOINLINE static unsigned kernel_short_loops(unsigned sum)
{
    for (size_t i = 0; i < LENGTH; i++)
        for (unsigned left = 1 + (input[i] >> 5); left > 0; left--)
            sink = sum += left;
    return sum;
}

NOINLINE static unsigned kernel_binary_search(unsigned sum)
{
    for (size_t i = 0; i < LENGTH; i++) {
        unsigned low = 0, high = KEYS;
        while (low < high) {
            unsigned middle = (low + high) / 2;
            if (keys[middle] < input[i]) {
                KEEP_BRANCH();
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        sum += low;
    }
    return sum;
}

NOINLINE static unsigned kernel_varints(unsigned sum)
{
    size_t size = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        uint64_t value = (uint64_t)(i % 64 + 64) << (input[i] >> 6) * 7;
        for (; value >= 128; value >>= 7)
            output[size++ % LENGTH] = (uint8_t)(value | 128);
        output[size++ % LENGTH] = (uint8_t)value;
    }
    return sum + output[size % LENGTH];
}

NOINLINE static unsigned kernel_interpreter(unsigned value)
{
    for (size_t i = 0; i < LENGTH; i++) {
        switch (input[i] >> 5) {
        case 0:
            value += 7;
            break;
        case 1:
            value ^= (unsigned)i;
            break;
        case 2:
            value *= 3;
            break;
        case 3:
            value >>= 1;
            break;
        case 4:
            value = ~value;
            break;
        case 5:
            value -= input[i];
            break;
        case 6:
            sink = value;
            break;
        default:
            value |= 1;
        }
    }
    return value;
}

NOINLINE static unsigned increment(unsigned value)
{
    return value + 1;
}

NOINLINE static unsigned triple(unsigned value)
{
    return value * 3;
}

NOINLINE static unsigned kernel_virtual_calls(unsigned value)
{
    static unsigned (*volatile methods[])(unsigned) = {increment, triple};
    for (size_t i = 0; i < LENGTH; i++)
        value = methods[input[i] >> 7](value);
    return value;
}

/* The condition waits on a long calculation, which the model does not know. */
NOINLINE static unsigned kernel_late_condition(unsigned sum)
{
    static volatile double three = 3;
    for (size_t i = 0; i < LENGTH; i++)
        if (input[i] / three / three >= 128.0 / 9)
            sink = sum++;
    return sum;
}

static const struct kernel {
    const char *name;
    unsigned (*run)(unsigned seed);
} kernels[] = {
    {"even_split", kernel_even_split},
    {"rare_filter", kernel_rare_filter},
    {"classify", kernel_classify},
    {"correlated", kernel_correlated},
    {"short_loops", kernel_short_loops},
    {"binary_search", kernel_binary_search},
    {"varints", kernel_varints},
    {"interpreter", kernel_interpreter},
    {"virtual_calls", kernel_virtual_calls},
    {"late_condition", kernel_late_condition},
};

static void fill_input(int shuffled)
{
    for (size_t i = 0; i < LENGTH; i++)
        input[i] = output[i] = (uint8_t)(i * 256 / LENGTH);
    for (unsigned i = 0; i < KEYS; i++)
        keys[i] = i;
    uint64_t state = 1;
    for (size_t i = LENGTH - 1; shuffled && i > 0; i--) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        size_t other = (state >> 33) % (i + 1);
        uint8_t byte = input[i];
        input[i] = input[other];
        input[other] = byte;
    }
}

static long long nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (argc == 1)
            puts(kernels[i].name);
        if (argc != 3 || strcmp(argv[1], kernels[i].name) != 0)
            continue;
        fill_input(strcmp(argv[2], "shuffled") == 0);
        long long start = nanoseconds();
        for (int round = 0; round < ROUNDS; round++)
            sink = kernels[i].run(sink);
        printf("%lld\n", nanoseconds() - start);
        return 0;
    }
    if (argc > 1)
        fputs("usage: model_kernels [KERNEL sorted|shuffled]\n", stderr);
    return argc > 1 ? 2 : 0;
}
