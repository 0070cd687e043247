#!/usr/bin/env bats
load common
load simulator

@test "the example equals the built-in gshare, though it keeps its state in globals" {
    noisy_trace 20000 | tee a >b
    cp "$ROOT/examples/gshare.c" 'my gshare.c'
    expected=$(misses -p gshare:bits=6/10,init=0 a b)
    [ "$(misses -j4 -p 'my gshare.c:BITS=6/10' a b)" = "$expected" ]
    [ "$(misses -j1 -p 'my gshare.c:BITS=6/10' a b)" = "$expected" ]
    [ "$(misses -p "$BUILD/libexample_gshare.so" a)" = "$(misses -p gshare:init=0 a)" ]
}

@test "a CBP2016 entry sees each kind of branch, and its printing stays out of the results" {
    loop_trace 100 >loop.bt9
    mkdir entry
    echo '#error the kit needs Boost' >entry/utils.h
    cat >entry/predictor.h <<'END'
#include "bt9_reader.h"
#include "utils.h"
class PREDICTOR {
    UINT32 trips;
public:
    PREDICTOR() { trips = 0; cout << "size 2 bits" << endl; }
    bool GetPrediction(UINT64 pc);
    void UpdatePredictor(UINT64 pc, OpType kind, bool taken, bool guess, UINT64 target)
    {
        assert(kind == 9 && target == pc - 16 && guess == (trips < 3));
        trips = SatIncrement(trips, 3);
    }
    void TrackOtherInst(UINT64 pc, OpType kind, bool taken, UINT64 target)
    {
        assert(taken && kind == (pc == 0x1010 ? 6 : pc == 0x1020 ? 5 : 3));
        if (target == 0x900)
            trips = 0;
    }
};
END
    printf '#include "predictor.h"\nbool PREDICTOR::GetPrediction(UINT64) { return trips < 3; }\n' \
        >entry/predictor.cc
    # It is right after a jump to 0x900 and in the first round, and misses three trips otherwise.
    [ "$(misses -p entry/predictor.h loop.bt9 2>printed)" = $((49 * 3)) ]
    grep -x 'size 2 bits' printed
}

@test "a CBP2016 entry gets zeros from new, also where memory was used before" {
    loop_trace 100 >loop.bt9
    cat >predictor.h <<'END'
#include "utils.h"
struct PREDICTOR {
    char *volatile table;
    PREDICTOR() { table = new char[64]; table[40] = 1; delete[] table; table = new char[64]; }
    bool GetPrediction(UINT64) { return table[40] == 0; }
    void UpdatePredictor(UINT64, OpType, bool, bool, UINT64) {}
    void TrackOtherInst(UINT64, OpType, bool, UINT64) {}
    ~PREDICTOR() { delete[] table; }
};
END
    [ "$(misses -p predictor.h loop.bt9)" = "$(misses -p always-taken loop.bt9)" ]
}

@test "a CBP2016 entry may write one item past an array, and delete it twice at the end" {
    loop_trace 100 >loop.bt9
    cat >predictor.h <<'END'
#include "utils.h"
struct Item { long fields[4]; };
struct PREDICTOR {
    Item *volatile tables[50];
    PREDICTOR() { for (auto &t : tables) t = new Item[2]; for (auto &t : tables) t[2] = Item{{1, 1, 1, 1}}; }
    bool GetPrediction(UINT64) { long sum = 0; for (auto &t : tables) sum += t[0].fields[0]; return sum == 0; }
    void UpdatePredictor(UINT64, OpType, bool, bool, UINT64) {}
    void TrackOtherInst(UINT64, OpType, bool, UINT64) {}
    ~PREDICTOR() { for (auto &t : tables) delete[] t; delete[] tables[49]; }
};
END
    [ "$(misses -p predictor.h loop.bt9)" = "$(misses -p always-taken loop.bt9)" ]
}

@test "a plug-in's random numbers do not depend on other plug-ins" {
    noisy_trace 20000 | tee a b >c
    cat >coin.c <<'END'
#include <bough/predictor.h>
#include <stdlib.h>
static bool predict(void *state, uint64_t pc) { return rand() % 2; }
static void update(void *state, const struct bough_branch *branch) {}
BOUGH_PREDICTOR(.predict = predict, .update = update)
END
    read -r first second third < <(misses -j3 -p coin.c a b c)
    [ "$first" -gt 9000 ]
    [ "$second $third" = "$first $first" ]
}

@test "a faulty plug-in gets one line" {
    echo '40 T' >trace
    export TMPDIR=$PWD/scratch
    mkdir scratch
    printf '#include <bough/predictor.h>\n\nint x = y;\n' >broken.c
    refuses 2 'broken.c:3:' bough sim -p broken.c trace
    refuses 2 'broken.c:3:' env --ignore-signal=CHLD bough sim -p broken.c trace
    echo 'int x;' >empty.c
    refuses 2 'defines no predictor' bough sim -p empty.c trace
    printf '#include <bough/predictor.h>\nconst struct bough_plugin *bough_plugin(void)\n%s\n' \
        '{ static struct bough_plugin plugin = {.version = 99}; return &plugin; }' >future.c
    refuses 2 'interface 99' bough sim -p future.c trace
    refuses 2 "unknown key 'SIZE'" bough sim -p "$ROOT/examples/gshare.c:SIZE=3" trace
    grep -v '#ifndef\|#endif' "$ROOT/examples/gshare.c" >fixed.c
    refuses 2 'under #ifndef' bough sim -p fixed.c:BITS=3 trace
    refuses 2 'cannot read it' bough sim -p absent.c trace
    CC=no-such-compiler refuses 2 'cannot run no-such-compiler' bough sim -p empty.c trace
    rmdir scratch
}
