#include "record/x86/miss_clock.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Many short trials, so that an interruption spoils few of them. */
enum { TRIALS = 21, TOSSES = 8192 };

static double nanoseconds_since(const struct timespec *start)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start->tv_sec) * 1e9 + (double)(end.tv_nsec - start->tv_nsec);
}

static double nanoseconds_to_branch_on(const uint8_t *tosses)
{
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t i = 0; i < TOSSES; i++)
        __asm__ volatile("cmpb $128, %0; jb 1f; nop; 1:" : : "m"(tosses[i]) : "cc");
    return nanoseconds_since(&start);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double time_a_miss_in_nanoseconds(void)
{
    uint8_t tosses[TOSSES];
    double costs[TRIALS];
    uint64_t state = 1;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        memset(tosses, 0, TOSSES / 2);
        memset(tosses + TOSSES / 2, UINT8_MAX, TOSSES / 2);
        double sorted = nanoseconds_to_branch_on(tosses);
        /* New tosses each time, which no predictor can have learnt: it misses half. */
        for (size_t i = 0; i < TOSSES; i++) {
            state = state * UINT64_C(6364136223846793005) + 1;
            tosses[i] = (uint8_t)(state >> 56);
        }
        costs[trial] = (nanoseconds_to_branch_on(tosses) - sorted) / (TOSSES / 2.0);
    }
    qsort(costs, TRIALS, sizeof *costs, ascending);
    return costs[TRIALS / 2];
}

/* A chain of rotations, which take a cycle each on every core. The quickest trial is undisturbed.
 */
double time_a_cycle_in_nanoseconds(void)
{
    enum { ROUNDS = 1024, CHAIN = 32 };
    double least = INFINITY;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        struct timespec start;
        uint64_t value = trial;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (size_t i = 0; i < ROUNDS; i++)
            __asm__ volatile(".rept %c1; rol $7, %0; .endr" : "+r"(value) : "i"(CHAIN) : "cc");
        least = fmin(least, nanoseconds_since(&start));
    }
    return least / (ROUNDS * CHAIN);
}
