// Presents a CBP2016 entry's PREDICTOR class as a plug-in. Compiled with the entry, at run time.
#include <bough/predictor.h>
#include <cstdlib>
#include <new>
#include <set>

#include "utils.h"

// Some entries leave members unset. Their results should not depend on what the heap last held.
void *operator new(std::size_t size)
{
    if (void *zeros = std::calloc(1, size))
        return zeros;
    throw std::bad_alloc();
}

// Some count from 1 in arrays made for counting from 0, and got away with it in the contest.
void *operator new[](std::size_t size)
{
    const std::size_t slack = 64;
    return operator new(size + slack > size ? size + slack : size);
}

// The contest never ran an entry's destructor, and some delete things twice. So what one deletes is
// kept until it has finished.
static std::set<void *> *deleted_by_destructor;

void operator delete(void *block) noexcept
{
    if (deleted_by_destructor)
        deleted_by_destructor->insert(block);
    else
        std::free(block);
}

void operator delete[](void *block) noexcept
{
    operator delete(block);
}

namespace bough_adapter
{
static OpType kind_of(const bough_branch *branch)
{
    int kind = branch->kind == BOUGH_RETURN ? OPTYPE_RET_UNCOND
               : branch->kind == BOUGH_CALL ? OPTYPE_CALL_DIRECT_UNCOND + branch->indirect
                                            : OPTYPE_JMP_DIRECT_UNCOND + branch->indirect;
    return OpType(kind + (branch->conditional ? OPTYPE_RET_COND - OPTYPE_RET_UNCOND : 0));
}
} // namespace bough_adapter

#ifdef BOUGH_ENTRY_HEADER
#include BOUGH_ENTRY_HEADER
#else
// What an entry declares, so that this file can be checked without one.
struct PREDICTOR {
    bool GetPrediction(UINT64 address);
    void UpdatePredictor(UINT64 address, OpType kind, bool taken, bool guess, UINT64 target);
    void TrackOtherInst(UINT64 address, OpType kind, bool taken, UINT64 target);
};
#endif

// Entries define short macros freely, so the names below are long.
namespace bough_adapter
{
static bool last_prediction;

static void start_entry(void *state)
{
    new (state) PREDICTOR;
}

static void stop_entry(void *state)
{
    std::set<void *> deleted_blocks;
    deleted_by_destructor = &deleted_blocks;
    static_cast<PREDICTOR *>(state)->~PREDICTOR();
    deleted_by_destructor = nullptr;
    for (void *deleted_block : deleted_blocks)
        std::free(deleted_block);
}

static bool predict_with_entry(void *state, uint64_t address)
{
    return last_prediction = static_cast<PREDICTOR *>(state)->GetPrediction(address);
}

static void update_entry(void *state, const bough_branch *branch)
{
    static_cast<PREDICTOR *>(state)->UpdatePredictor(branch->pc, kind_of(branch), branch->taken,
                                                     last_prediction, branch->target);
}

static void track_in_entry(void *state, const bough_branch *branch)
{
    static_cast<PREDICTOR *>(state)->TrackOtherInst(branch->pc, kind_of(branch), branch->taken,
                                                    branch->target);
}
} // namespace bough_adapter

BOUGH_PREDICTOR(sizeof(PREDICTOR), 0, bough_adapter::predict_with_entry,
                bough_adapter::update_entry, bough_adapter::track_in_entry,
                bough_adapter::start_entry, bough_adapter::stop_entry)
