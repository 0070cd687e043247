# Predictors that were written for other simulators.
load common
load simulator

setup_file() {
    /usr/bin/python3 "$ROOT/tests/programs/mixed_trace.py" | head -30000 >"$BATS_FILE_TMPDIR/mixed"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && ln -s "$BATS_FILE_TMPDIR/mixed" .
    export CXXFLAGS=-O0
    # gshare:bits=10,init=0,sees=all, for each interface to wrap.
    cat >table.h <<'END'
#pragma once
struct Table {
    unsigned char counters[4096] = {};
    unsigned history = 0, bits = 10;
    unsigned char &at(unsigned long pc) { return counters[(pc ^ history) & ((1 << bits) - 1)]; }
    bool guess(unsigned long pc) { return at(pc) >= 2; }
    void learn(unsigned long pc, bool taken);
    void see(bool taken) { history = 2 * history + taken; }
};
END
    printf '#include "table.h"\n%s\n' \
        'void Table::learn(unsigned long pc, bool taken) { at(pc) += taken ? at(pc) < 3 : -(at(pc) > 0); }' >table.cc
}

# is_gshare SPEC [BITS]
is_gshare() {
    [ "$(misses -p "$1" mixed)" = "$(misses -p "gshare:bits=${2:-10},init=0,sees=all" mixed)" ]
}

@test "a 2014 entry, under a name of its own" {
    cat >mine.hpp <<'END'
#include "tracer.h"
#include "table.h"
class PREDICTOR { Table table; public:
    bool GetPrediction(UINT32 pc);
    void UpdatePredictor(UINT32 pc, bool taken, bool, UINT32) { table.learn(pc, taken); table.see(taken); }
    void TrackOtherInst(UINT32, OpType kind, UINT32) {
        table.see(kind == OPTYPE_RET || kind == OPTYPE_CALL_DIRECT || kind == OPTYPE_INDIRECT_BR_CALL); }
};
END
    printf '#include "predictor.h"\nbool PREDICTOR::GetPrediction(UINT32 pc) { return table.guess(pc); }\n' >mine.cpp
    is_gshare mine.cpp
}

# bats test_tags=long
@test "a 2016 entry with its own utils.h, and a command line" {
    printf '#pragma once\n#define UINT64 unsigned long long\nenum OpType { OPTYPE_OP = 2 };\n#define OWN 1\n' >utils.h
    cat >predictor.h <<'END'
#include "utils.h"
#include "bt9_reader.h"
#include "table.h"
struct PREDICTOR { Table table;
    PREDICTOR(char *name, int count, char **words) { table.bits = count == 2 ? atoi(words[OWN]) : 0; }
    bool GetPrediction(UINT64 pc) { return table.guess(pc); }
    void UpdatePredictor(UINT64 pc, OpType, bool taken, bool, UINT64 target) { table.learn(pc, taken); table.see(taken); }
    void TrackOtherInst(UINT64, OpType, bool taken, UINT64 target) { table.see(taken && target); }
};
END
    echo '#error needs Boost' >bt9_reader.h
    is_gshare '.:args=local 12' 12
    echo '40 T' >plain
    bough sim -p .:args=1 plain 2>&1 | grep -F 'reads branch targets, which the trace lacks'
}

@test "2025 hooks, which are refused if they read registers" {
    cat >cond_branch_predictor_interface.cc <<'END'
#include "lib/sim_common_structs.h"
#include "table.h"
static Table table;
static uint64_t pending;
void beginCondDirPredictor() { table.bits = 11; }
bool get_cond_dir_prediction(uint64_t number, uint8_t, uint64_t pc, uint64_t) { pending = number; return table.guess(pc); }
void spec_update(uint64_t, uint8_t, uint64_t, InstClass, bool, bool, uint64_t) {}
void notify_instr_execute_resolve(uint64_t number, uint8_t, uint64_t pc, bool, const ExecuteInfo &info, uint64_t) {
    if (is_cond_br(info.dec_info.insn_class) && number == pending) table.learn(pc, info.next_pc != pc + 4);
    table.see(info.taken.value() && is_br(info.dec_info.insn_class)); // info.dst_reg_value
}
void endCondDirPredictor() {}
END
    is_gshare table.h 11
    sed -i 's,// info,info,; s,dst_reg_value$,&;,' ./*interface.cc
    refuses 2 'reads dst_reg_value' bough sim -p . mixed
}

@test "a 2025 object alone is given TAGE-SC-L's predictions" {
    cat >mine.h <<'END'
struct Echo {
    void setup() {}
    void terminate() {}
    bool predict(uint64_t, uint8_t, uint64_t, bool by_tage) { return by_tage; }
    void history_update(uint64_t, uint8_t, uint64_t, bool, uint64_t) {}
    void update(uint64_t, uint8_t, uint64_t, bool, bool, uint64_t) {}
};
static Echo cond_predictor_impl;
END
    [ "$(misses -p mine.h mixed)" = "$(misses -p tage-sc-l:kb=64 mixed)" ]
}

@test "ChampSim's modules, new and old" {
    cat >new.h <<'END'
#include "modules.h"
#include "msl/fwcounter.h"
class mine : champsim::modules::branch_predictor {
    std::array<champsim::msl::fwcounter<2>, 1024> counters;
    unsigned history = 0;
    auto &at(champsim::address pc) { return counters[(pc.slice_lower<champsim::data::bits{10}>().to<unsigned>() ^ history) % 1024]; }
  public:
    using branch_predictor::branch_predictor;
    bool predict_branch(champsim::address pc) { return at(pc) >= 2; }
    void last_branch_result(champsim::address pc, champsim::address, bool taken, uint8_t kind) {
        if (kind == BRANCH_CONDITIONAL) at(pc) += taken ? 1 : -1;
        history = 2 * history + taken;
    }
};
END
    is_gshare new.h
    cat >old.bpred <<'END'
#include "ooo_cpu.h"
#include "table.h"
Table tables[NUM_CPUS];
void O3_CPU::initialize_branch_predictor() { tables[cpu].bits = 9; }
uint8_t O3_CPU::predict_branch(uint64_t pc, uint64_t, uint8_t, uint8_t) { return tables[cpu].guess(pc); }
void O3_CPU::last_branch_result(uint64_t pc, uint64_t, uint8_t taken, uint8_t kind) {
    if (kind == 3) tables[cpu].learn(pc, taken);
    tables[cpu].see(taken);
}
END
    is_gshare old.bpred 9
    refuses 2 'holds 2 predictors' bough sim -p . mixed
}

# bats test_tags=long
@test "an MBPlib class, with template and constructor arguments" {
    cat >mine.hpp <<'END'
#include <mbp/core/predictor.hpp>
#include "table.h"
template <int BITS = 10> struct Mine final : public mbp::Predictor { Table table;
    Mine(int more = 0, int less = 0) { table.bits = BITS + more - less; }
    bool predict(uint64_t pc) override { return table.guess(pc); }
    void train(const mbp::Branch &branch) override { table.learn(branch.ip(), branch.isTaken()); }
    void track(const mbp::Branch &branch) override { table.see(branch.isTaken()); }
    mbp::json metadata_stats() const override { return {{"name", "mine"}, {"bits", BITS}}; }
};
END
    is_gshare mine.hpp
    is_gshare 'mine.hpp:class=[Mine<6>],args=[3,1]' 8
    refuses 2 'holds no predictor' bough sim -p table.cc mixed
}
