# Shared by the tests of sim, convert and plug-ins.

# column NAME ARGUMENTS...: one column of sim's result, on one line.
column() {
    local name=$1
    shift
    bough sim --format json "$@" >result.json || return
    jq -r --arg name "$name" '[.rows[][$name] | tostring] | join(" ")' result.json
}

misses() {
    column mispredicts "$@"
}

# noisy_trace COUNT: seeded conditionals, some biased, some periodic and some random.
noisy_trace() {
    awk -v count="$1" 'BEGIN {
        srand(7)
        for (i = 0; i < count; i++) {
            site = i % 5 ? i % 40 : int(rand() * 300)
            taken = site % 3 == 0 ? rand() < 0.9 : site % 3 == 1 ? int(i / 40) % 3 == 0 : rand() < 0.5
            printf "%x %s\n", 4194304 + 4 * site, taken ? "t" : "n"
        }
    }'
}

# loop_trace ROUNDS: BT9. A round is 40 instructions: a call, four trips round a loop, a return, and
# an indirect jump whose target alternates.
loop_trace() {
    cat <<END
BT9_SPA_TRACE_FORMAT
total_instruction_count: $((40 * $1)) # A comment
branch_instruction_count: $((7 * $1 + 1))
BT9_NODES
NODE 0 0 - 0 0
NODE 1 0x1010 - 0 4 class: CALL+DIR+UCD
NODE 2 0xffffffc000002010 - 0 4 class: JMP+DIR+CND # mnemonic: "b #4"
NODE 3 0xffffffc000002020 - 0 4 class: RET+IND+UCD
NODE 4 0x1020 - 0 4 class: JMP+IND+UCD
NODE 5 0xffffffffffffffff - 0 0
BT9_EDGES
EDGE 0 0 1 N 0 - 0 traverse_cnt: 1
EDGE 1 1 2 T 0xffffffc000002000 - 4 traverse_cnt: 1
EDGE 2 2 2 T 0xffffffc000002000 - 4 traverse_cnt: 1
EDGE 3 2 3 N 0xffffffc000002000 - 3 traverse_cnt: 1
EDGE 4 3 4 T 0x1014 - 3 traverse_cnt: 1
EDGE 5 4 1 T 0x900 - 11 traverse_cnt: 1
EDGE 6 4 1 T 0x800 - 11 traverse_cnt: 1
BT9_EDGE_SEQUENCE
0
END
    awk -v rounds="$1" 'BEGIN { for (i = 0; i < rounds; i++) print "1\n2\n2\n2\n3\n4\n" 5 + i % 2 }'
    echo EOF
}
