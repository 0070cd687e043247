# Counters of any width, ITTAGE and the hard branches.
load common
load simulator

# outcomes PATTERN ROUNDS: one branch.
outcomes() {
    /usr/bin/python3 -c 'import sys; print("".join(f"400000 {c}\n" for c in sys.argv[1] * int(sys.argv[2])), end="")' "$@"
}

@test "a counter's width sets how long it takes to turn" {
    outcomes tttn 4 >loop
    [ "$(misses -p bimodal:width=1..3 loop)" = "7 4 4" ]
    outcomes ttttttttttttttttnnnnnnnnnnnnnnnn 1 >turn
    for name in bimodal gshare:history=0 gag:history=0 agree:history=0; do
        [[ $name = *:* ]] && name+=, || name+=:
        [ "$(misses -p "${name}width=1..4" turn)" = "1 2 4 8" ]
    done
    [ "$(misses -p tournament:history=0,local-history=0,width=1..4 turn)" = "2 3 5 9" ]
    [ "$(misses -p hybrid:bits=0,width=1..4 turn)" = "1 2 4 8" ]
    [ "$(misses -p bimode:history=0,width=1 -p yags:history=0,width=1 turn)" = "1 1" ]
    [ "$(column storage_bits -p bimodal:bits=10,width=1/3 turn)" = "1024 3072" ]
}

@test "a first value must fit the width" {
    outcomes t 4 >trace
    [ "$(misses -p bimodal:width=3,init=0/7 trace)" = "4 0" ]
    run -2 bough sim -p gshare:width=1,init=2 trace
    [[ $output = *"from 0 to 1 when width is 1"* ]]
}

# interpreter LENGTH ROUNDS: one indirect jump that follows a random program of 8 operations.
interpreter() {
    /usr/bin/python3 -c '
import random, sys
random.seed(1)
program = [random.randrange(8) for _ in range(int(sys.argv[1]))]
print("address kind taken target")
for operation in program * int(sys.argv[2]):
    print(f"400000 indirect-jump 1 {0x401000 + 64 * operation:x}")' "$@"
}

@test "ITTAGE learns an interpreter's program, and cannot learn one that never repeats" {
    interpreter 300 40 >repeats
    [ "$(column branches -p ittage --by trace repeats)" = 12000 ]
    [ "$(misses -p ittage repeats)" -lt 900 ]
    [ "$(misses -p btb repeats)" -gt 9000 ]
    interpreter 12000 1 >fresh
    [ "$(misses -p ittage fresh)" -gt 10200 ]
}

@test "hard lists the random branch, and not those that history explains" {
    /usr/bin/python3 -c '
import random
random.seed(2)
for i in range(30000):
    coin = random.randrange(2)
    print(f"1000 {coin}\n2000 {1 - coin}\n3000 {int(i % 7 > 0)}\n4000 1")' >trace
    bough hard --format json trace >hard.json
    [ "$(jq -c '[.rows[] | [.address, .executed, .cause]]' hard.json)" = '[["0x1000",30000,"random"]]' ]
    [ "$(jq '.rows[0].mispredicts' hard.json)" = "$(misses -p tage-sc-l:kb=192 --by branch trace | cut -d" " -f1)" ]
    bough hard -p bimodal --format json trace >weak.json
    [ "$(jq '.rows | length' weak.json)" = 3 ]
}

@test "a limit past the trace's end is said" {
    outcomes tn 50 >trace
    run -0 bough sim -p gshare --warmup 30 --limit 1000 trace
    [[ $output = *"ends after 100 conditional branches, so only 70 of --limit's 1,000"* ]]
    run -0 bough sim -p gshare --warmup 30 --limit 70 trace
    [[ $output != *"ends after"* ]]
}

@test "sim says when a filter names nothing" {
    outcomes tn 50 >trace
    run -0 bough sim -p gshare --function absent trace
    [[ $output = *"bough: trace: "*absent* ]]
}

@test "a plug-in or a routine that crashes is named" {
    outcomes tn 50 >trace
    for fault in '*(volatile int *)0 = 1' '__builtin_abort()' 'dive(1)'; do
        local dive='int dive(int n) { volatile char room[512]; room[0] = n; return dive(n + 1) + room[0]; }'
        echo "$dive void _bt_record(unsigned number, int taken) { $fault; }" >routines.c
        run -2 bough replay --analysis routines.c trace
        [[ ${lines[-1]} = "bough: routines.c: crashed on "* ]]
    done
    cat >mine.c <<'END'
#include <bough/predictor.h>
static bool predict(void *state, const struct bough_branch *branch) { return *(volatile bool *)8; }
static void update(void *state, const struct bough_branch *branch, bool taken) {}
BOUGH_PREDICTOR(.predict = predict, .update = update)
END
    run -2 bough sim -p mine.c -p gshare -j 2 trace
    [[ ${lines[-1]} = "bough: mine.c: crashed on a bad address"* ]]
}
