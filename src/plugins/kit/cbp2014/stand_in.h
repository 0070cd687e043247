// Stands in for the 2014 kit's utils.h and tracer.h.
#ifndef BOUGH_KIT_CBP2014_STAND_IN_H
#define BOUGH_KIT_CBP2014_STAND_IN_H

#include "../contest_names.h"

enum OpType {
    OPTYPE_LOAD,
    OPTYPE_STORE,
    OPTYPE_OP,
    OPTYPE_CALL_DIRECT,
    OPTYPE_RET,
    OPTYPE_BRANCH_UNCOND,
    OPTYPE_BRANCH_COND,
    OPTYPE_INDIRECT_BR_CALL,
    OPTYPE_MAX,
};

#endif
