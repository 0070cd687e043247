# Kills at seeded random moments, and a disk that really fills. BOUGH_KILLS sets the number of kills.
load recording

teardown() {
    pkill -KILL -f "^$COUNTED " || true
}

# Whatever was written must decode, to as many branches as its chunks claim, and in thirds.
reads_back() {
    local claimed executed taken
    claimed=$(fact conditional_branches 2>/dev/null)
    [ "$(bough sim --partial -p always-taken --format json | jq '.rows[0].branches')" -eq "$claimed" ]
    read -r executed taken < <(thirds --partial 2>/dev/null || echo 0 0)
    ((executed - 3 * taken >= 0 && executed - 3 * taken <= 2 * 4))
}

# kill_at_random VICTIM: "program" or "recorder". Leaves `status` as the recorder's.
kill_at_random() {
    rm -f trace.bough
    bough record -- "$COUNTED" 3 3000000 forever >/dev/null 3>&- &
    local recorder=$! program
    await test -e trace.bough
    program=$(await pgrep -x -P $recorder counted)
    sleep "0.$(printf %03d $((RANDOM % 150)))"
    if [ "$1" = program ]; then kill -KILL "$program"; else kill -KILL $recorder; fi
    status=0
    wait $recorder || status=$?
    [ "$1" = program ] || kill -KILL "$program"
}

@test "a program killed at any moment leaves a complete trace" {
    RANDOM=1
    for _ in $(seq "${BOUGH_KILLS:-4}"); do
        kill_at_random program
        [ "$status $(fact complete) $(fact ended)" = "137 True signal 9 (Killed)" ]
        reads_back
    done
}

@test "a recorder killed at any moment leaves the program running, and a trace that reads in part" {
    RANDOM=2
    for _ in $(seq "${BOUGH_KILLS:-4}"); do
        kill_at_random recorder
        [ "$(fact complete)" = False ]
        reads_back
    done
}

@test "a disk that fills leaves the program running, and a trace that reads in part" {
    mkdir small
    unshare -rm true || skip "mounting a small disk needs user namespaces"
    run -125 unshare -rm sh -c 'mount -t tmpfs -o size=100k none small && bough record -o small/t -- "$0" 3 100000000
        status=$?; cp small/t trace.bough; exit $status' "$COUNTED"
    [[ $output == *ready* && $output == *"No space left on device"* ]]
    [ "$(fact conditional_branches)" -gt 1000000 ]
    reads_back
}

@test "the channel is its user's alone" {
    # Its maker is the trace's writer, the program's sibling.
    bough record -- sh -c 'awk -v recorder="$(pgrep -P $PPID trace-writer)" '\''$5 == recorder { print $3, $8 }'\'' /proc/sysvipc/shm' >channel
    # The 1 is its mark for removal.
    [ "$(cat channel)" = "1600 $(id -u)" ]
}
