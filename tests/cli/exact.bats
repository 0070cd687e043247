# What `record` writes is what ran.
load recording
load zoo

@test "order and counts equal those of single-stepping" {
    build_zoo
    for name in exact_counts exact_interp exact_signals exact_sort exact_virtual; do
        "$ZOO_BIN/stepper" -s -o stepped "$ZOO_BIN/$name"
        bough record -- "$ZOO_BIN/$name"
        bough dump --module "$name" | tr ' ' '\t' | cmp - stepped
        awk '{ n[$1]++; t[$1] += $2 == "T" } END { for (a in n) print a "," n[a] "," t[a] }' stepped |
            sort >expected
        bough branches --format csv --module "$name" | /usr/bin/python3 -c '
import csv, sys
for row in csv.DictReader(sys.stdin):
    print(row["address"], row["executed"], row["taken"], sep=",")' | sort | diff - expected
    done
}

@test "so do those of generated code that is rewritten" {
    build_zoo
    "$ZOO_BIN/stepper" -s -g -o stepped "$ZOO_BIN/exact_generated"
    [ "$(grep -c '^0xf000' stepped)" -eq $((60 * 2 * 12)) ]
    bough record -- "$ZOO_BIN/exact_generated"
    bough dump --module exact_generated --module '[generated]' | tr ' ' '\t' | cmp - stepped
}

@test "the single-stepper itself gives the counts that are known by construction" {
    build_zoo
    OUT=$ZOO_BIN "$ROOT/tests/zoo/oracle/selftest"
}

@test "every kind of event is there, with its target, and instructions are counted" {
    cc -nostdlib -static -o events "$ROOT/tests/programs/events.S"
    run -4 bough record -- ./events
    [ "$(fact instructions)" -eq 19 ]
    [ "$(fact conditional_branches)" -eq 1 ]
    bough dump --all >events.txt
    cat events.txt
    at() { nm events | awk -v name="$1" '$3 == name { sub(/^0*/, "0x", $1); print $1 }'; }
    [ "$(wc -l <events.txt)" -eq 7 ]
    sed -n 1p events.txt | grep "call.*$(at callee)"
    sed -n 3p events.txt | grep return
    sed -n 4p events.txt | grep -x "signal 4"
    sed -n 5p events.txt | grep "jump.*$(at restorer)"
    sed -n 7p events.txt | grep "jump.*$(at finish)"
}

@test "counts are exact under a storm of signals, thread by thread" {
    bough record -- "$COUNTED" 4 6000000
    [ "$(thirds)" = "24000000 8000000" ]
    [ "$(fact threads)" -eq 4 ]
    for thread in 1 2 3 4; do
        [ "$(thirds --thread $thread)" = "6000000 2000000" ]
    done
}

@test "a thousand threads at once are all recorded" {
    bough record -- "$COUNTED" 1000 30000
    [ "$(thirds)" = "30000000 10000000" ]
    [ "$(fact threads) $(fact complete)" = "1000 True" ]
}

@test "forks and execs share their sites in one trace" {
    bough record -- sh -c '"$0" 1 300 fork; exec "$0" 1 30' "$COUNTED"
    [ "$(thirds)" = "630 210" ]
    [ "$(fact processes) $(fact threads) $(fact untraced_processes)" = "3 3 0" ]
    [ "$(thirds --process 1) $(thirds --process 3)" = "30 10 300 100" ]
}

@test "addresses are the same from run to run" {
    for run in 1 2; do
        bough record -o $run.bough -- "$COUNTED" 1 300
        bough dump --module 'counted*' --function thirds $run.bough >$run.txt
        bough dump $run.bough | sed -n 1,20p >>$run.txt
    done
    cmp 1.txt 2.txt
}

@test "--skip and --limit cut out exactly the branches asked for" {
    build_zoo
    bough record -- "$ZOO_BIN/exact_counts"
    bough dump >whole
    for skip in 0 1 2 3 1001 3762 3763 3764 9000; do
        for limit in 1 2 5 4000; do
            bough record --skip $skip --limit $limit -- "$ZOO_BIN/exact_counts"
            bough dump | cmp - <(sed -n "$((skip + 1)),$((skip + limit))p" whole)
        done
    done
}

@test "--module and --function keep what the same filters show of a whole trace" {
    build_zoo
    bough record -o whole.bough -- "$ZOO_BIN/exact_sort"
    bough record --module exact_sort -- "$ZOO_BIN/exact_sort"
    bough dump --module exact_sort | cmp - <(bough dump --module exact_sort whole.bough)
    [ "$(fact conditional_branches)" -eq "$(bough dump --module exact_sort whole.bough | wc -l)" ]

    bough record --function thirds -- "$COUNTED" 2 300000
    [ "$(fact conditional_branches) $(thirds)" = "1200000 600000 200000" ]
}

@test "--start-at begins with the function's first branch" {
    bough record --start-at thirds --skip 2 --limit 6 -- "$COUNTED" 1 300
    [ "$(bough dump | cut -d' ' -f2 | tr -d '\n')" = NTTTNT ]
}

@test "a selection that matches nothing says so" {
    run -0 bough record --start-at absent -- true
    [[ $output == *"--start-at absent: no such function ran"* ]]
    run -0 bough record --module absent -- true
    [[ $output == *"no code that ran matches"* ]]
    run -0 bough record --skip 1000000000 -- true
    [[ $output == *"before --skip had passed"* ]]
}

@test "a trace keeps its source lines when the program is gone" {
    cp "$COUNTED" gone
    bough record -- ./gone 3 3
    rm gone
    bough branches --format csv --function main | grep 'gone,0x[0-9a-f]*,main,.*counted\.c,[0-9]'
}

@test "the first format version still opens" {
    [ "$(thirds "$ROOT/tests/fixtures/version-1.bough")" = "900 300" ]
    [ "$(thirds --thread 3 "$ROOT/tests/fixtures/version-1.bough")" = "300 100" ]
}
