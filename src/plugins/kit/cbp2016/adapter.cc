// Presents a CBP2016 entry's PREDICTOR class as a plug-in.
#include "../entry.h"

#ifdef BOUGH_ENTRY_FILE
#include BOUGH_ENTRY_FILE
#else
#include "stand_in.h"
struct PREDICTOR {
    bool GetPrediction(UINT64 address);
    void UpdatePredictor(UINT64 address, OpType kind, bool taken, bool guess, UINT64 target);
    void TrackOtherInst(UINT64 address, OpType kind, bool taken, UINT64 target);
};
#endif

namespace bough_adapter
{
typedef BOUGH_ENTRY_CLASS entry_type;
static bool last_prediction;

// By number, since the entry may bring a utils.h of its own.
static OpType kind_of(const bough_branch *branch)
{
    enum { first_return = 3, first_jump = 4, first_call = 6, to_conditional = 5 };
    int kind = branch->kind == BOUGH_RETURN ? first_return
               : branch->kind == BOUGH_CALL ? first_call + branch->indirect
                                            : first_jump + branch->indirect;
    return OpType(kind + (branch->conditional ? to_conditional : 0));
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
    static_cast<entry_type *>(state)->UpdatePredictor(branch->pc, kind_of(branch), branch->taken,
                                                      last_prediction, branch->target);
}

static void track_in_entry(void *state, const bough_branch *branch)
{
    static_cast<entry_type *>(state)->TrackOtherInst(branch->pc, kind_of(branch), branch->taken,
                                                     branch->target);
}
} // namespace bough_adapter

BOUGH_PREDICTOR(sizeof(bough_adapter::entry_type), 0, bough_adapter::predict_with_entry,
                bough_adapter::update_entry, bough_adapter::track_in_entry,
                bough_adapter::start_entry, bough_adapter::stop_entry<bough_adapter::entry_type>)
