# Steering a recording that is under way, and following daemons.
load recording

setup_file() {
    export STEERED=$BATS_FILE_TMPDIR/steered
    cc -O1 -g -pthread -o "$STEERED" "$ROOT/tests/programs/steered.c"
}

rounds() {
    thirds "$@" | cut -d" " -f1
}

teardown() {
    [ -z "${recorder:-}" ] || kill "$recorder" 2>/dev/null || true
}

start_steered() {
    mkfifo orders answers
    bough record "$@" -- "$STEERED" <orders >answers 3>&- &
    recorder=$!
    exec 5>orders 6<answers
    order 3
    await test -e trace.bough
}

order() {
    echo "$1" >&5
    read -r _ <&6
}

ends_with() {
    local status=0
    exec 5>&-
    wait "$recorder" || status=$?
    recorder=
    [ "$status" -eq "$1" ]
}

# bats test_tags=long
@test "windows hold just what ran in them, in every thread and process" {
    start_steered --paused --wait-all
    total=0
    for size in 30 600000 300; do
        order 9000
        bough control start
        order $size
        bough control stop trace.bough
        bytes=$(stat -c %s trace.bough)
        order 9000
        total=$((total + size))
        [ "$(rounds 2>warning)" = "$((2 * total))" ]
        grep 'still being written' warning
        [ "$(stat -c %s trace.bough)" -eq "$bytes" ]
    done
    [ "$(fact conditional_branches --function spin)" -gt 0 ]
    [ "$(fact still_being_written)" = True ]
    for view in report functions annotate phases paths "sim -p gshare"; do
        # shellcheck disable=SC2086
        bough $view 2>&1 >/dev/null | grep 'still being written'
    done
    ends_with 7
    [ "$(rounds) $(fact complete)" = "$((2 * total)) True" ]
}

@test "finish closes the trace, and the program runs on" {
    start_steered
    order 300
    bough control finish
    cp trace.bough finished.bough
    [ "$(rounds) $(fact complete)" = "606 True" ]
    order 30000000
    refuses 2 "has finished" bough control start
    ends_with 7
    cmp trace.bough finished.bough
}

@test "a request twice over, or to no recording, gets one line and harms nothing" {
    refuses 2 "no such recording" bough control start
    refuses 2 "expected start, stop or finish" bough control pause
    start_steered --paused
    refuses 2 "already stopped" bough control stop
    bough control start
    refuses 2 "already being recorded" bough control start
    order 30
    bough control stop
    [ "$(rounds)" = "60" ]
    kill -KILL "$recorder"
    has_died() { bough control start 2>&1 | grep -q died; }
    await has_died
    refuses 2 "its recorder has died" bough control finish
    order 30000000
    refuses 2 "--partial" bough branches
    ends_with 137
}

@test "--wait-all follows a daemon, and passes signals on to it" {
    mkfifo orders answers
    bough record --wait-all -- sh -c 'setsid -f "$0" <orders >answers; exit 3' "$STEERED" 3>&- &
    recorder=$!
    exec 5>orders 6<answers
    order 300
    await test -e trace.bough
    first=$(bough info --threads --format csv 2>/dev/null | sed -n 2p | cut -d, -f3)
    await test ! -e "/proc/$first"
    kill -TERM "$recorder"
    ends_with 3
    [ "$(rounds) $(fact complete)" = "600 True" ]
}

# bats test_tags=long
@test "the manual's server is loaded and reported on while it goes on serving" {
    command -v redis-server || skip "no redis-server"
    port=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    sed -n '/^## A running server/,/^## /s/^    //p' "$ROOT/docs/regions.md" | sed "s/7777/$port/g" >how-to
    grep -q 'bough control start' how-to
    # The last line of the manual ends the server, so the window is counted before it.
    sed -i "\$i bough functions --format csv --function 'incr*Command' redis.bough >calls; redis-cli -p $port get counter:__rand_int__ >served" how-to
    echo wait >>how-to
    timeout 120 bash -e how-to >output 2>&1 3>&- || { cat output; redis-cli -p "$port" shutdown nosave; false; }
    grep ',incrCommand,20000,' calls
    [ "$(cat served)" -eq 30000 ]
    grep 'still being written' output
    [ "$(fact complete redis.bough)" = True ]
}
