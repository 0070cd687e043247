// Presents a class derived from mbp::Predictor as a plug-in.
#include "../entry.h"

#include "stand_in.h"

#ifdef BOUGH_ENTRY_FILE
#include BOUGH_ENTRY_FILE
#else
struct PREDICTOR : mbp::Predictor {
    bool predict(uint64_t address) override;
    void train(const mbp::Branch &branch) override;
    void track(const mbp::Branch &branch) override;
};
#endif

namespace bough_adapter
{
using namespace mbp;
using entry_type = BOUGH_ENTRY_CLASS;

static Branch branch_of(const bough_branch *branch)
{
    int kind = branch->kind == BOUGH_CALL     ? Branch::CALL
               : branch->kind == BOUGH_RETURN ? Branch::RET
                                              : Branch::JUMP;
    kind |= (branch->conditional ? Branch::CND : 0) | (branch->indirect ? Branch::IND : 0);
    return Branch(branch->pc, branch->target, Branch::OpCode(kind), branch->taken);
}

static void start_entry(void *state)
{
    new (state) entry_type{BOUGH_ENTRY_ARGUMENTS};
}

// The calls name the class, so that they are not virtual.
static bool predict_with_entry(void *state, uint64_t address)
{
    return static_cast<entry_type *>(state)->entry_type::predict(address);
}

static void track_in_entry(void *state, const bough_branch *branch)
{
    static_cast<entry_type *>(state)->entry_type::track(branch_of(branch));
}

static void update_entry(void *state, const bough_branch *branch)
{
    static_cast<entry_type *>(state)->entry_type::train(branch_of(branch));
    track_in_entry(state, branch);
}
} // namespace bough_adapter

BOUGH_PREDICTOR(sizeof(bough_adapter::entry_type), 0, bough_adapter::predict_with_entry,
                bough_adapter::update_entry, bough_adapter::track_in_entry,
                bough_adapter::start_entry, bough_adapter::stop_entry<bough_adapter::entry_type>)
