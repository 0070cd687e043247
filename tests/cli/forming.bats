# Superblocks, shared translations and drains change how fast a recording is made, and nothing in it.
load recording

build_hot_paths() { cc -D_GNU_SOURCE -O1 -pthread "$@" -o hot_paths "$ROOT/tests/programs/hot_paths.c"; }

superblocks() { bough info --format json "$@" | jq -er .summary.superblocks; }

# bats test_tags=long
@test "a re-formed loop gives the same stream through other targets, changed returns, faults and single steps" {
    for flags in -pie -no-pie; do
        build_hot_paths $flags
        for what in plain target return fault step; do
            ./hot_paths $what >native
            for forming in never phased; do
                bough record -o $forming.bough --forming $forming -- ./hot_paths $what >recorded
                cmp recorded native
                bough dump --all --module hot_paths $forming.bough | cksum >$forming.stream
                bough functions --module hot_paths --format csv $forming.bough | cut -d, -f1-3 | sort >>$forming.stream
            done
            cmp never.stream phased.stream
            [ "$(superblocks never.bough)" -eq 0 ]
            [ "$(superblocks phased.bough)" -gt 0 ]
        done
    done
}

@test "signals find the program's own registers in a re-formed loop, and lose no branch" {
    build_hot_paths
    bough record -- ./hot_paths storm >recorded
    cmp recorded <(./hot_paths storm)
    bough branches --format json --module hot_paths | jq -e '[.rows[].executed] | sort | .[-3:] == [41943040, 41943040, 41943040]'
    [ "$(superblocks)" -gt 0 ]
}

@test "a thread does not run a superblock's copy of code that another has patched" {
    build_hot_paths
    bough record -- ./hot_paths patch >recorded
    cmp recorded <(./hot_paths patch)
}

@test "several drains lose nothing" {
    bough record --drains 4 --forming never -- "$COUNTED" 24 3000000
    [ "$(thirds)" = "72000000 24000000" ]
    [ "$(thirds --thread 7)" = "3000000 1000000" ]
    bough sim -p always-taken --format json | jq -e ".rows[0].branches == $(fact conditional_branches)"
}

# `runs MODE...` runs a program on a library once for each mode. The library's loop goes round 30,000 times, or 300 in other.so.
build_runs() {
    echo 'long spin(long n) { long sum = 0; for (volatile long i = 0; i < n * FACTOR; i++) sum += i % 3 ? i : 1; return sum; }' >spin.c
    cc -O1 -shared -fPIC -DFACTOR=100 -o libspin.so spin.c
    cc -O1 -shared -fPIC -DFACTOR=1 -o other.so spin.c
    cc -D_GNU_SOURCE -O1 -o stocked "$ROOT/tests/programs/stocked.c" "$@"
    printf '#!/bin/sh\nfor mode; do ./stocked $mode; sleep 0.02; done 2>&1\n' >runs
    chmod +x runs
}

spins() { bough branches --format json --module libspin.so | jq '[.rows[].executed] | max'; }

@test "later runs of a program start with its translations, and are recorded as the first was" {
    for flags in -pie -no-pie; do
        build_runs $flags
        modes=(plain plain plain plain plain plain plain plain)
        bough record -- ./runs "${modes[@]}" >recorded
        ./runs "${modes[@]}" | cmp - recorded
        [ "$(fact stocked_runs)" -ge 3 ]
        [ "$(spins)" -eq $((8 * 30000)) ]
        for process in 2 16; do
            bough dump --all --module stocked --module libspin.so --process $process | cut -d' ' -f1,2 >$process.stream
        done
        [ -s 2.stream ]
        cmp 2.stream 16.stream
    done
}

@test "shared translations are dropped for a library that is patched, replaced or displaced" {
    build_runs
    modes=(plain plain plain plain plain plain patch plain displace plain replace plain)
    bough record -- ./runs "${modes[@]}" >recorded
    [ "$(fact stocked_runs)" -ge 6 ]
    build_runs
    ./runs "${modes[@]}" | cmp - recorded
}

@test "a run that overwrites its translations harms no other" {
    build_runs
    run bough record -- ./runs plain plain plain plain plain plain scribble plain plain
    [[ $output == *"overwrote a stock"* ]]
    [ "$(grep -cx "$(./stocked plain)" <<<"$output")" -eq 8 ]
}
