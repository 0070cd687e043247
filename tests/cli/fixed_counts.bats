# Exact counts on a generated trace, which need nothing from outside the tree.
load common
load simulator

setup_file() {
    /usr/bin/python3 "$ROOT/tests/programs/mixed_trace.py" >"$BATS_FILE_TMPDIR/mixed"
}

# counts SPEC MISPREDICTIONS: with and without vector instructions.
counts() {
    [ "$(column branches -p "$1" "$BATS_FILE_TMPDIR/mixed")" = 183068 ]
    [ "$(misses -p "$1" "$BATS_FILE_TMPDIR/mixed")" = "$2" ]
    [ "$(BOUGH_PORTABLE=1 misses -p "$1" "$BATS_FILE_TMPDIR/mixed")" = "$2" ]
}

@test "TAGE-SC-L gives the counts of Seznec's entries in the CBP2016 simulator" {
    counts tage-sc-l:kb=8 15665
    counts tage-sc-l:kb=64 14938
    counts tage-sc-l:kb=192 14573 # The 64 KB entry, with the sizes of CBP2025.
}

@test "gshare and the tournament give those of a solution in UCSD's kit" {
    counts ucsd-gshare:bits=13 34718
    counts ucsd-tournament:history=9,local-history=10,registers=10 25247
}

@test "those without a reference program give the counts of a second implementation" {
    counts agree:shift=2 35076
    counts bimode:shift=2 25573
    counts yags:shift=2 23057
    counts alpha21264 22670
}
