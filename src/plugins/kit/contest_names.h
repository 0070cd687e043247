// The names that entries for 2014 and 2016 expect their simulator to define.
#ifndef BOUGH_KIT_CONTEST_NAMES_H
#define BOUGH_KIT_CONTEST_NAMES_H

#include "standard.h"

using namespace std;

#define UINT32 unsigned int
#define INT32 int
#define UINT64 unsigned long long
#define COUNTER unsigned long long

#define NOT_TAKEN 0
#define TAKEN 1
#define FAILURE 0
#define SUCCESS 1

static inline UINT32 SatIncrement(UINT32 value, UINT32 most)
{
    return value + (value < most);
}

static inline UINT32 SatDecrement(UINT32 value)
{
    return value - (value > 0);
}

#endif
