// Stands in for the headers that ChampSim's branch modules include, old and new.
#ifndef BOUGH_KIT_CHAMPSIM_STAND_IN_H
#define BOUGH_KIT_CHAMPSIM_STAND_IN_H

#include "../standard.h"
#include "numbers.h"

#ifdef BOUGH_OLD_CHAMPSIM
using namespace std;
#endif

// The old interface counts from NOT_BRANCH.
enum branch_type {
#ifdef BOUGH_OLD_CHAMPSIM
    NOT_BRANCH,
#endif
    BRANCH_DIRECT_JUMP,
    BRANCH_INDIRECT,
    BRANCH_CONDITIONAL,
    BRANCH_DIRECT_CALL,
    BRANCH_INDIRECT_CALL,
    BRANCH_RETURN,
    BRANCH_OTHER,
#ifndef BOUGH_OLD_CHAMPSIM
    NOT_BRANCH,
#endif
};

constexpr std::size_t NUM_CPUS = 1;

// An old module defines one form of each function.
class O3_CPU
{
  public:
    uint32_t cpu = 0;
    bool warmup = false;

    void initialize_branch_predictor();
    uint8_t predict_branch(uint64_t address);
    uint8_t predict_branch(uint64_t address, uint64_t target, uint8_t always_taken, uint8_t kind);
    void last_branch_result(uint64_t address, uint8_t taken);
    void last_branch_result(uint64_t address, uint64_t target, uint8_t taken, uint8_t kind);
    void branch_predictor_final_stats();
};

namespace champsim::modules
{
struct branch_predictor {
    O3_CPU *intern_;
    explicit branch_predictor(O3_CPU *owner) : intern_(owner)
    {
    }
};
} // namespace champsim::modules

#endif
