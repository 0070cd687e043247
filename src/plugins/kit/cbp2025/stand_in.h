// Stands in for the 2025 kit's cbp.h and lib/sim_common_structs.h.
#ifndef BOUGH_KIT_CBP2025_STAND_IN_H
#define BOUGH_KIT_CBP2025_STAND_IN_H

#include "../standard.h"

#include <optional>

enum class InstClass : uint8_t {
    aluInstClass,
    loadInstClass,
    storeInstClass,
    condBranchInstClass,
    uncondDirectBranchInstClass,
    uncondIndirectBranchInstClass,
    fpInstClass,
    slowAluInstClass,
    undefInstClass,
    callDirectInstClass,
    callIndirectInstClass,
    ReturnInstClass,
};

// Each test is a set of classes, with a bit for each.
#define BOUGH_CLASS_TEST(name, members)                                                            \
    inline bool name(InstClass kind)                                                               \
    {                                                                                              \
        return (members) >> static_cast<int>(kind) & 1;                                            \
    }
BOUGH_CLASS_TEST(is_load, 0x002)
BOUGH_CLASS_TEST(is_store, 0x004)
BOUGH_CLASS_TEST(is_mem, 0x006)
BOUGH_CLASS_TEST(is_cond_br, 0x008)
BOUGH_CLASS_TEST(is_uncond_ind_br, 0xc20)
BOUGH_CLASS_TEST(is_uncond_br, 0xe30)
BOUGH_CLASS_TEST(is_br, 0xe38)

struct DecodeInfo {
    InstClass insn_class = InstClass::undefInstClass;
    std::vector<uint64_t> src_reg_info;
    std::optional<uint64_t> dst_reg_info;
};

struct ExecuteInfo {
    DecodeInfo dec_info;
    std::optional<bool> taken;
    uint64_t next_pc = 0;
    std::optional<uint64_t> taken_target, mem_va, mem_sz, dst_reg_value;
};

// Each hook but the first and last starts with a sequence number, a piece and an address.
void beginCondDirPredictor();
bool get_cond_dir_prediction(uint64_t, uint8_t, uint64_t, uint64_t cycle);
void spec_update(uint64_t, uint8_t, uint64_t, InstClass, bool taken, bool guess, uint64_t next);
void notify_instr_execute_resolve(uint64_t, uint8_t, uint64_t, bool guess, const ExecuteInfo &,
                                  uint64_t cycle);
void endCondDirPredictor();

// Entries for early versions of the kit lack some of these.
#define BOUGH_OPTIONAL __attribute__((weak, visibility("hidden")))
BOUGH_OPTIONAL void notify_instr_fetch(uint64_t, uint8_t, uint64_t, uint64_t cycle);
BOUGH_OPTIONAL void notify_instr_decode(uint64_t, uint8_t, uint64_t, const DecodeInfo &,
                                        uint64_t cycle);
BOUGH_OPTIONAL void notify_instr_commit(uint64_t, uint8_t, uint64_t, bool guess,
                                        const ExecuteInfo &, uint64_t cycle);

#endif
