# A gate never passes by accident.
load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    bough record -o old -- sh -c 'i=0; while [ $i -lt 300 ]; do i=$((i + 1)); done'
}

@test "a run that failed or crashed is not judged" {
    bough record -o failed -- sh -c 'exit 3' || true
    refuses 2 'old with exit status 0 and failed with exit status 3' bough diff --fail-above 5 old failed
    refuses 2 'ended differently' bough diff --fail-above 5 failed old
    bough record -o killed -- sh -c 'kill -KILL $$' || true
    refuses 2 'killed with signal 9' bough diff --fail-above 5 old killed
    bough diff --fail-above 5 failed failed
    bough diff old failed
}

@test "an empty, cut or limited trace is not judged" {
    bough record -o empty --module absent -- true
    refuses 2 'empty: is empty' bough diff --fail-above 5 old empty
    refuses 2 'empty: is empty' bough diff --fail-above 5 empty old
    head -c -20 old >short
    run -2 bough diff --partial --fail-above 5 old short
    [[ $output == *'short: is cut short'* ]]
    bough record -o limited --limit 1000 -- true
    refuses 2 'different --limit values' bough diff --fail-above 5 old limited
    bough diff --fail-above 5 limited limited
}
