#!/usr/bin/env bats
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir moved
    { printf '\n%.0s' {1..10} && cat "$CAUSES"; } >moved/shifted.cc
    g++ -O2 -g "$CAUSES" -o base
    g++ -O2 -g -DBRANCHLESS "$CAUSES" -o fixed
    g++ -O2 -g moved/shifted.cc -o shifted
    for name in base fixed shifted; do
        record "$name" 100000
    done
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "the gate passes a fix and fails its revert, naming the line" {
    bough diff --fail-above 2 base.bough fixed.bough
    run --separate-stderr bough diff --fail-above 2% fixed.bough base.bough
    [ "$status" -eq 1 ]
    # shellcheck disable=SC2154
    sed -n 2p <<<"$stderr" | grep -F "causes.cc:$(line_of 'two inlined copies' "$CAUSES"):"
    bough diff --fail-above 200 fixed.bough base.bough
    bough diff --fail-above 2 --function leader_and_follower fixed.bough base.bough
}

@test "branches match across a renamed file, program and shifted lines" {
    bough diff --fail-above 1 --format json base.bough shifted.bough >diff.json
    same "$(jq -r '[.rows[] | select(.module == "base" or (.file // "" | endswith("shifted.cc")))
                    | select(.old_executed > 9 or .new_executed > 9)
                    | "\(.status) \(.line - .old_line) \(.old_executed == .new_executed)"]
                   | unique[]' diff.json)" 'matched 10 true'
}

@test "a fix shows as removed branches, and the rest still match" {
    same "$(rows 'select(.status != "matched" and .old_executed + .new_executed > 9999)
                  | "\(.status) \(.line)"' diff base.bough fixed.bough)" \
        "removed $(line_of 'two inlined copies' "$CAUSES")"
}

@test "branches match across compilers" {
    clang++-19 -O2 -g "$CAUSES" -o other
    record other 100000
    same "$(rows 'select(.old_mispredicts + .new_mispredicts > 40000).status' \
        diff base.bough other.bough)" matched
}

@test "two inputs differ in bias and phases" {
    outcomes 0x10 11111111 >steady
    outcomes 0x10 11110000 >phased
    same "$(rows '"\(.old_phases) \(.new_phases) \(.old_taken_share) \(.new_taken_share)"' \
        diff -g 4 steady phased)" '1 2 1 0.5'
}

@test "a trace equals itself, and a gate over nothing is an error" {
    same "$(rows '.new_mispredicts - .old_mispredicts' diff --fail-above 0 base.bough base.bough)" 0
    refuses 2 absent.bough bough diff --fail-above 5 absent.bough base.bough
    refuses 2 'no branch matches' bough diff --fail-above 5 --module typo base.bough fixed.bough
    refuses 2 'two traces' bough diff base.bough
    refuses 2 "not 'nan'" bough diff --fail-above nan base.bough base.bough
}

@test "another CPU or C library is warned of" {
    trace_from old.bough Skylake aa
    trace_from cpu.bough Zen aa
    trace_from libc.bough Skylake bb
    same "$(bough diff old.bough old.bough 2>&1 >/dev/null)" ''
    bough diff old.bough cpu.bough 2>&1 >/dev/null | grep -F 'the CPUs differ (Skylake; Zen)'
    bough diff old.bough libc.bough 2>&1 >/dev/null | grep -F 'the C libraries differ'
}
