# `record --memory` and `phases --memory`.
load common
load zoo

setup_file() {
    export PLANTED=$BATS_FILE_TMPDIR/planted SOURCE=$ROOT/tests/programs/planted_memory.c
    cc -O1 -g -pthread -fno-if-conversion -o "$PLANTED" "$SOURCE"
}

line_of() {
    grep -n "// $1" "$SOURCE" | cut -d: -f1
}

# rows MARK KIND TEMPLATE OPTION...: the rows for the load on a marked line.
rows() {
    bough phases --memory --format json --module planted "${@:4}" |
        jq -r ".rows[] | select(.line == $(line_of "$1") and .kind == \"$2\") | \"$3\""
}

@test "each form of operand gives its address, size and value" {
    cc -nostdlib -static -no-pie -g -Wl,-Tdata=0x10000000,-Ttext=0x401000 -o operands "$ROOT/tests/programs/operands.S"
    bough record --memory -- ./operands
    awk -F'// ' 'NF == 2 { for (i = split($2, parts, "; "); i > 0; i--) {
        split(parts[i], f, " ")
        printf "%d %s address 0x10000%s\n", NR, f[1], substr("00" f[3], length(f[3]))
        printf "%d %s value 0x%s\n%d %s %d\n", NR, f[1], f[4], NR, f[1], f[2] } }' \
        "$ROOT/tests/programs/operands.S" | sort >expected
    bough phases --memory -g 1 --format json | jq -r '.rows[] |
        "\(.line) \(.access) \(.kind) \(.longest_dominant)",
        (select(.kind == "value") | "\(.line) \(.access) \(.size)")' | sort >actual
    diff expected actual
    [ "$(bough info --format json | jq -r '.summary | "\(.memory_accesses) \(.unrecorded_accesses)"')" = "$(grep -c value expected) 1" ]
    bough phases --memory -g 1 | grep -q '^Not recorded: 1 '
}

@test "planted address and value phases come back exactly" {
    bough record --memory -- "$PLANTED" >printed
    read -r first last <printed
    for size in 1000 500 100; do
        [ "$(rows ADDRESSES address '\(.label) \(.dominant) \(.start) \(.length)' --list -g $size)" = "constant $first 0 20000
stride 16 20000 20000
varied null 40000 20000
constant $last 60000 20000" ]
        [ "$(rows VALUES value '\(.dominant) \(.length)' --list -g $size | xargs)" = "0xfffffffb 20000 0x3 20000 0xfffffffb 20000 0x3 20000" ]
    done
    [ "$(rows ADDRESSES address '\(.granularity) \(.executed) \(.phases) \(.dominated_share)' | xargs)" = "1000 80000 4 0.75 500 80000 4 0.75 100 80000 4 0.75" ]
    [ "$(rows ADDRESSES value '\(.phases)' -g 1000)" = 1 ]
    [ "$(rows VALUES address '\(.phases) \(.branch)' -g 1000)" = "1 null" ]
    [ "$(rows VALUES value '\(.phases) \(.branch) \(.shared_borders)' -g 500)" = "4 planted_memory.c:$(line_of COMPANION) 1" ]
}

@test "each thread has phases of its own" {
    bough record --memory -- "$PLANTED" two
    [ "$(rows ADDRESSES address '\(.executed) \(.phases)' -g 1000)" = "160000 7" ]
    [ "$(rows ADDRESSES address '\(.thread) \(.start)' -g 1000 --list --thread 2 | xargs)" = "2 0 2 20000 2 40000 2 60000" ]
}

@test "the branches are the same with and without it" {
    bough record --memory -o with.bough -- "$PLANTED"
    bough record -o without.bough -- "$PLANTED"
    cmp <(bough dump --module planted with.bough) <(bough dump --module planted without.bough)
}

@test "the choice of what to record applies to loads and stores" {
    bough record --memory --function at -- "$PLANTED"
    # A load and a return for each call.
    [ "$(bough info --format json | jq -r .summary.memory_accesses)" = 160000 ]
    bough record --memory --start-at walk_addresses --limit 10000 -- "$PLANTED"
    [ -z "$(rows VALUES value '\(.executed)' -g 1)" ]
    executed=$(rows ADDRESSES value '\(.executed)' -g 1)
    [ "$executed" -ge 4999 ]
    [ "$executed" -le 10001 ]
}

# bats test_tags=long
@test "every program of the zoo passes under it" {
    build_zoo
    OUT=$ZOO_BIN "$ROOT/tests/zoo/programs/check" bough record --memory --
}

@test "what cannot be shown is refused" {
    bough record -- "$PLANTED"
    refuses 2 "record --memory" bough phases --memory
    bough record --memory -- "$PLANTED"
    refuses 2 "at most 10000000" bough phases --memory -g 10000001
    refuses 2 "only --list" bough phases --memory --cdf
    refuses 2 "no load or store matches" bough phases --memory --function absent
}
