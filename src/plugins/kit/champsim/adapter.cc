// Presents a ChampSim branch module as a plug-in. As there, it predicts and learns every kind of
// branch. There is no target buffer, so it is given no predicted target.
#include "../entry.h"

#include "stand_in.h"

#ifdef BOUGH_ENTRY_FILE
#include BOUGH_ENTRY_FILE
#else
struct PREDICTOR : champsim::modules::branch_predictor {
    using branch_predictor::branch_predictor;
    bool predict_branch(champsim::address address);
    void last_branch_result(uint64_t address, uint64_t target, bool taken, uint8_t kind);
};
#endif

namespace bough_adapter
{
#ifdef BOUGH_OLD_CHAMPSIM
// Its functions are all declared, so the build says which of them it defines.
struct entry_type : O3_CPU {
    explicit entry_type(O3_CPU *)
    {
    }

    void initialize_branch_predictor()
    {
        if constexpr (BOUGH_INITIALIZES)
            O3_CPU::initialize_branch_predictor();
    }

    bool predict_branch(uint64_t address, uint64_t target, bool always_taken, uint8_t kind)
    {
        if constexpr (BOUGH_LONG_PREDICT)
            return O3_CPU::predict_branch(address, target, always_taken, kind);
        else
            return O3_CPU::predict_branch(address);
    }

    void last_branch_result(uint64_t address, uint64_t target, bool taken, uint8_t kind)
    {
        if constexpr (BOUGH_LONG_RESULT)
            O3_CPU::last_branch_result(address, target, taken, kind);
        else
            O3_CPU::last_branch_result(address, taken);
    }
};
#else
using entry_type = BOUGH_ENTRY_CLASS;
#endif

// Calls the first of these functions that suits the entry.
template <class Entry, class First, class... Others>
static auto call_any(Entry &entry, First first, Others... others)
{
    if constexpr (std::is_invocable_v<First, Entry &> || sizeof...(others) == 0)
        return first(entry);
    else
        return call_any(entry, others...);
}

#define BOUGH_CALL_OF(call) [&](auto &entry) -> decltype(entry.call) { return entry.call; }

static uint8_t kind_of(const bough_branch &branch)
{
    if (branch.conditional)
        return BRANCH_CONDITIONAL;
    if (branch.kind == BOUGH_CALL)
        return branch.indirect ? BRANCH_INDIRECT_CALL : BRANCH_DIRECT_CALL;
    return branch.kind == BOUGH_RETURN ? BRANCH_RETURN
           : branch.indirect           ? BRANCH_INDIRECT
                                       : BRANCH_DIRECT_JUMP;
}

static void start_entry(void *state)
{
    static O3_CPU owner;
    call_any(*new (state) entry_type(&owner), BOUGH_CALL_OF(initialize_branch_predictor()),
             [](auto &) {});
}

static bool predict_kind(void *state, uint64_t number, uint8_t kind)
{
    champsim::address place(number), nowhere;
    return call_any(*static_cast<entry_type *>(state),
                    BOUGH_CALL_OF(predict_branch(place, nowhere, false, kind)),
                    BOUGH_CALL_OF(predict_branch(number, uint64_t(0), false, kind)),
                    BOUGH_CALL_OF(predict_branch(number)), BOUGH_CALL_OF(predict_branch(place)));
}

static bool predict_with_entry(void *state, uint64_t address)
{
    return predict_kind(state, address, BRANCH_CONDITIONAL);
}

static void update_entry(void *state, const bough_branch *branch)
{
    uint64_t number = branch->pc, next = branch->taken ? branch->target : 0;
    champsim::address place(number), destination(next);
    bool outcome = branch->taken;
    uint8_t kind = kind_of(*branch);
    call_any(*static_cast<entry_type *>(state),
             BOUGH_CALL_OF(last_branch_result(number, next, outcome, kind)),
             BOUGH_CALL_OF(last_branch_result(place, destination, outcome, kind)), [](auto &) {});
}

static void track_in_entry(void *state, const bough_branch *branch)
{
    predict_kind(state, branch->pc, kind_of(*branch));
    update_entry(state, branch);
}
} // namespace bough_adapter

BOUGH_PREDICTOR(sizeof(bough_adapter::entry_type), 0, bough_adapter::predict_with_entry,
                bough_adapter::update_entry, bough_adapter::track_in_entry,
                bough_adapter::start_entry, bough_adapter::stop_entry<bough_adapter::entry_type>)
