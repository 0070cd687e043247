#include "analysis/clock.h"

#include "timing/operations.h"

#include <math.h>

enum { FLAT_PENALTY = 25, USUAL_MISS_PICOSECONDS = 10000, USUAL_CYCLE_PICOSECONDS = 333 };

/* Far from the usual, the timing ran in an emulator or was disturbed. */
static double noted_nanoseconds(const struct subject *subject, const char *key, double usual)
{
    const char *note = subject_note(subject, key);
    double picoseconds = note ? (double)strtoull(note, NULL, 10) : 0;
    return (picoseconds >= usual / 10 && picoseconds <= 5 * usual ? picoseconds : usual) / 1000;
}

double cycle_nanoseconds(const struct subject *subject)
{
    if (subject_is_timed(subject))
        return noted_nanoseconds(subject, "cycle_picoseconds", USUAL_CYCLE_PICOSECONDS);
    return noted_nanoseconds(subject, "miss_picoseconds", USUAL_MISS_PICOSECONDS) / FLAT_PENALTY;
}

double miss_nanoseconds(const struct subject *subject)
{
    return subject->miss_nanoseconds
               ? subject->miss_nanoseconds
               : noted_nanoseconds(subject, "miss_picoseconds", USUAL_MISS_PICOSECONDS);
}

double flat_penalty(const struct subject *subject)
{
    return subject->miss_nanoseconds ? subject->miss_nanoseconds / cycle_nanoseconds(subject)
                                     : FLAT_PENALTY;
}

uint32_t timed_penalty(const struct subject *subject)
{
    /* A plain branch has waited this long for a load and a comparison. */
    enum { USUAL_WAIT = 5, LONGEST_PENALTY = 10000 };
    double cycles = fmin(fmax(flat_penalty(subject) - USUAL_WAIT, 1), LONGEST_PENALTY);
    return subject->miss_nanoseconds ? (uint32_t)(cycles * TICKS_PER_CYCLE) : 0;
}
