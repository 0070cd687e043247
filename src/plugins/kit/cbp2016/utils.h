// The names that CBP2016 entries expect their simulator to define.
#ifndef BOUGH_CBP2016_UTILS_H
#define BOUGH_CBP2016_UTILS_H

#include <assert.h>
#include <fstream>
#include <inttypes.h>
#include <iomanip>
#include <iostream>
#include <map>
#include <math.h>
#include <sstream>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <vector>

using namespace std;

#define UINT32 unsigned int
#define INT32 int
#define UINT64 unsigned long long
#define COUNTER unsigned long long

#define NOT_TAKEN 0
#define TAKEN 1
#define FAILURE 0
#define SUCCESS 1

enum OpType {
    OPTYPE_OP = 2,
    OPTYPE_RET_UNCOND,
    OPTYPE_JMP_DIRECT_UNCOND,
    OPTYPE_JMP_INDIRECT_UNCOND,
    OPTYPE_CALL_DIRECT_UNCOND,
    OPTYPE_CALL_INDIRECT_UNCOND,
    OPTYPE_RET_COND,
    OPTYPE_JMP_DIRECT_COND,
    OPTYPE_JMP_INDIRECT_COND,
    OPTYPE_CALL_DIRECT_COND,
    OPTYPE_CALL_INDIRECT_COND,
    OPTYPE_ERROR,
    OPTYPE_MAX,
};

static inline UINT32 SatIncrement(UINT32 value, UINT32 most)
{
    return value + (value < most);
}

static inline UINT32 SatDecrement(UINT32 value)
{
    return value - (value > 0);
}

#endif
