// Stands in for MBPlib's mbp/core/ and mbp/sim/simulator.hpp.
#ifndef BOUGH_KIT_MBPLIB_STAND_IN_H
#define BOUGH_KIT_MBPLIB_STAND_IN_H

#include "../standard.h"

#if __has_include(<nlohmann/json.hpp>)
#include <nlohmann/json.hpp>
#else
namespace nlohmann
{
// A predictor's statistics are not asked for, so this need only accept them.
struct ordered_json {
    ordered_json() = default;
    ordered_json(std::initializer_list<ordered_json>)
    {
    }
    template <class Value> ordered_json(const Value &)
    {
    }
    template <class Key> ordered_json &operator[](const Key &)
    {
        return *this;
    }
    static ordered_json object()
    {
        return {};
    }
};
} // namespace nlohmann
#endif

// MBPlib's own examples use this without including it.
#if __has_include(<mbp/utils/saturated_reg.hpp>)
#include <mbp/utils/saturated_reg.hpp>
#endif

namespace mbp
{
using json = nlohmann::ordered_json;

class Branch
{
  public:
    enum OpCode { JUMP = 0, CND = 1, IND = 2, RET = 4, CALL = 8, TYPE = 12, NUMBER = 16 };

    Branch() = default;
    constexpr Branch(uint64_t from, uint64_t to, OpCode kind, uint8_t outcome)
        : address(from), destination(to), code(kind), taken(outcome)
    {
    }

    constexpr uint64_t ip() const
    {
        return address;
    }
    constexpr uint64_t target() const
    {
        return destination;
    }
    constexpr OpCode opcode() const
    {
        return code;
    }
    constexpr OpCode type() const
    {
        return OpCode(code & TYPE);
    }
    constexpr bool isTaken() const
    {
        return taken;
    }
    constexpr bool isConditional() const
    {
        return code & CND;
    }
    constexpr bool isIndirect() const
    {
        return code & IND;
    }

  private:
    uint64_t address = 0, destination = 0;
    OpCode code = JUMP;
    bool taken = false;
};

struct Predictor {
    virtual bool predict(uint64_t address) = 0;
    virtual void train(const Branch &branch) = 0;
    virtual void track(const Branch &branch) = 0;
    virtual json metadata_stats() const
    {
        return {};
    }
    virtual json execution_stats() const
    {
        return {};
    }
    virtual void clear_execution_stats()
    {
    }
};

// For an entry that has its main function in the same file. That is never called.
inline int SimMain(int, char **, Predictor *)
{
    return 0;
}
} // namespace mbp

#endif
