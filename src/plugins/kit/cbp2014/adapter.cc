// Presents a CBP2014 entry's PREDICTOR class as a plug-in.
#include "../entry.h"

#ifdef BOUGH_ENTRY_FILE
#include BOUGH_ENTRY_FILE
#else
#include "stand_in.h"
struct PREDICTOR {
    bool GetPrediction(UINT32 address);
    void UpdatePredictor(UINT32 address, bool taken, bool guess, UINT32 target);
    void TrackOtherInst(UINT32 address, OpType kind, UINT32 target);
};
#endif

namespace bough_adapter
{
typedef BOUGH_ENTRY_CLASS entry_type;
static bool last_prediction;

static OpType kind_of(const bough_branch *branch)
{
    return branch->kind == BOUGH_RETURN ? OPTYPE_RET
           : branch->indirect           ? OPTYPE_INDIRECT_BR_CALL
           : branch->kind == BOUGH_CALL ? OPTYPE_CALL_DIRECT
                                        : OPTYPE_BRANCH_UNCOND;
}

static void start_entry(void *state)
{
    new (state) entry_type(BOUGH_ENTRY_ARGUMENTS);
}

static bool predict_with_entry(void *state, uint64_t address)
{
    return last_prediction = static_cast<entry_type *>(state)->GetPrediction(address);
}

static void update_entry(void *state, const bough_branch *branch)
{
    static_cast<entry_type *>(state)->UpdatePredictor(branch->pc, branch->taken, last_prediction,
                                                      branch->target);
}

static void track_in_entry(void *state, const bough_branch *branch)
{
    static_cast<entry_type *>(state)->TrackOtherInst(branch->pc, kind_of(branch), branch->target);
}
} // namespace bough_adapter

BOUGH_PREDICTOR(sizeof(bough_adapter::entry_type), 0, bough_adapter::predict_with_entry,
                bough_adapter::update_entry, bough_adapter::track_in_entry,
                bough_adapter::start_entry, bough_adapter::stop_entry<bough_adapter::entry_type>)
