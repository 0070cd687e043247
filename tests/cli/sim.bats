#!/usr/bin/env bats
load common
load simulator

@test "static predictors miss what can be counted by hand" {
    loop_trace 100 >loop.bt9
    [ "$(misses -p always-taken -p never-taken -p backward-taken -p profile loop.bt9)" = "100 300 100 100" ]
    [ "$(column mpki -p never-taken loop.bt9)" = 75 ]
    printf '40 T\n40 T\n40 N\n80 N\n' >train
    printf '40 N\n40 N\n80 N\n80 T\nc0 T\n' >judge
    [ "$(misses -p profile:from=train -p profile judge)" = "4 1" ]
}

@test "backward-taken is not told the outcome by a format that gives the next address" {
    loop_trace 100 | sed 's/N 0xffffffc000002000/N 0xffffffc000002012/' >loop.bt9
    [ "$(misses -p backward-taken loop.bt9)" = 100 ]
}

@test "a recording is scored by thread, line and function, and converts without change" {
    cat >threads.c <<'END'
#include <pthread.h>
volatile int sink;
void *work(void *unused)
{
    for (int i = 0; i < 3000; i++)
        if (i % 3 == 0)
            sink++;
    return unused;
}
int main(void)
{
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    work(0);
    return pthread_join(thread, 0);
}
END
    cc -O0 -g -pthread threads.c -o threads
    bough record -- ./threads
    # In each thread, the loop's branch is taken 3000 times of 3001, and the test's 2000 of 3000.
    [ "$(misses -p always-taken --function work)" = 2002 ]
    [ "$(misses -p always-taken --function work --thread 2)" = 1001 ]
    [ "$(column line -p always-taken --function work --by line)" = "6 5" ]
    [ "$(column executed -p always-taken --function work --by function)" = 12002 ]
    [ "$(column branches -p gshare --limit 100)" = 200 ]
    [ $(($(misses -p tage-sc-l --thread 1) + $(misses -p tage-sc-l --thread 2))) = "$(misses -p tage-sc-l)" ]

    bough convert --to bough -o copy.bough
    table() { bough sim -p tage-sc-l -p ras --by line --format json "$1" | jq -c '.rows[] | del(.trace)'; }
    diff <(table trace.bough) <(table copy.bough)
    for format in bough sbbt bt9; do
        bough convert --to "$format" --thread 2 -o second
        [ "$(column mpki -p tage-sc-l second)" = "$(column mpki -p tage-sc-l --thread 2)" ]
    done
}

@test "CSV has the documented columns, and a row for each trace and predictor" {
    printf '40 T\n40 N\n' | tee a >b
    bough sim --format csv -p bimodal:bits=3,init=0/3 a b | tr -d '\r' >actual
    diff - actual <<END
trace,predictor,storage_bits,branches,mispredicts,rate,mpki,instructions,predicts
a,"bimodal:bits=3,init=0",16,2,1,0.5,,,directions
a,"bimodal:bits=3,init=3",16,2,1,0.5,,,directions
b,"bimodal:bits=3,init=0",16,2,1,0.5,,,directions
b,"bimodal:bits=3,init=3",16,2,1,0.5,,,directions
END
}

@test "target predictors are scored on their own branches" {
    loop_trace 100 >loop.bt9
    [ "$(column branches -p btb -p ras -p indirect loop.bt9)" = "500 100 100" ]
    # The buffer misses the call and the loop once, and the alternating jump every time.
    [ "$(misses -p btb -p ras loop.bt9)" = "102 0" ]
    [ "$(misses -p indirect:history=0 loop.bt9)" = 100 ]
    [ "$(misses -p indirect --warmup 40 loop.bt9)" = 0 ]
}

@test "every predictor with a history learns a short loop" {
    loop_trace 2000 >loop.bt9
    for name in gshare gag gas pag pas sag sas gselect hybrid alpha21264 agree bimode yags perceptron \
        hashed-perceptron champsim-hashed-perceptron mbplib-two-level tage tage-sc-l:kb=8 tage-sc-l; do
        echo "$name"
        [ "$(misses -p "$name" --warmup 4000 loop.bt9)" = 0 ]
    done
}

@test "every listed predictor gives the same counts alone, together, and without vectors" {
    loop_trace 3000 >loop.bt9
    noisy_trace 20000 | bough convert --to sbbt -o noisy.sbbt -
    mapfile -t specs < <(bough predictors --format json | jq -r '"-p" + .rows[].predictor')
    [ "${#specs[@]}" -gt 30 ]
    bough sim --format csv -j1 "${specs[@]}" loop.bt9 noisy.sbbt >together
    bough sim --format csv -j100 "${specs[@]}" loop.bt9 noisy.sbbt | diff together -
    BOUGH_PORTABLE=1 bough sim --format csv "${specs[@]}" loop.bt9 noisy.sbbt | diff together -
}

@test "a hybrid of one predictor twice is that predictor" {
    noisy_trace 20000 >noisy
    [ "$(misses -p 'hybrid:first=[tage:bits=6,tables=4],second=[tage:bits=6,tables=4]' noisy)" = \
        "$(misses -p tage:bits=6,tables=4 noisy)" ]
}

@test "a warm-up and a limit split the run" {
    noisy_trace 20000 >noisy
    head -n 7001 noisy >start
    [ "$(misses -p gshare --limit 7001 noisy)" = "$(misses -p gshare start)" ]
    [ $(($(misses -p gshare start) + $(misses -p gshare --warmup 7001 noisy))) = "$(misses -p gshare noisy)" ]
    [ "$(column branches -p gshare --interval 9000 noisy)" = "9000 9000 2000" ]
    [ "$(column start -p gshare --warmup 10000 --interval 5000 noisy)" = "10000 15000" ]
}

@test "windows count instructions when asked to" {
    loop_trace 100 >loop.bt9
    window=(-p never-taken --unit instructions --warmup 400)
    [ "$(misses "${window[@]}" --limit 800 loop.bt9) $(column mpki "${window[@]}" loop.bt9)" = "60 75" ]
    [ "$(column instructions "${window[@]}" --interval 2000 loop.bt9)" = "2000 1600" ]
    [ "$(column instructions -p never-taken --warmup 4 --limit 8 loop.bt9)" = 80 ]
    [ "$(column instructions -p never-taken -p ras -j1 --warmup 4 --limit 8 loop.bt9)" = "80 80" ]
}

@test "--by branch agrees with a count of the text" {
    noisy_trace 5000 >noisy
    awk '{ all[$1]++; missed[$1] += $2 == "n" } END { for (pc in all) print "0x" pc, all[pc], missed[pc] }' \
        noisy | sort >expected
    bough sim -p always-taken --by branch --format json noisy |
        jq -r '.rows[] | "\(.address) \(.executed) \(.mispredicts)"' | sort | diff expected -
}

@test "shards join to the whole sweep" {
    noisy_trace 5000 >a
    loop_trace 100 >b
    sweep=(bough sim --format csv -p 'gshare:bits=4..6,history=2/4' -p tage a b)
    "${sweep[@]}" >whole
    [ "$(wc -l <whole)" -eq 15 ]
    for parts in 3 16; do
        for part in $(seq "$parts"); do
            "${sweep[@]}" --shard "$part/$parts" | tail -n "+$((part == 1 ? 1 : 2))"
        done | diff whole -
    done
}

@test "the mean MPKI is over traces, not instructions" {
    loop_trace 100 >short
    loop_trace 300 | sed 's/^total_instruction_count: 12000/total_instruction_count: 36000/' >long
    [ "$(column mean_mpki -p never-taken --by predictor short long)" = 50 ]
    bough sim -p never-taken short long | grep -F 'Mean MPKI 50.0000 for never-taken'
}

@test "bad requests get one line and no figures" {
    printf '40 T\n40 N\n' >good
    printf '40 T\n40 ?\n' >bad
    refuses 2 "unknown key 'size'; it takes bits, history" bough sim -p gshare:size=4 good
    refuses 2 'from 0 to 28' bough sim -p gshare:bits=60 good
    refuses 2 'unknown predictor' bough sim -p oracle good
    refuses 2 'given twice' bough sim -p gshare:bits=4,bits=5 good
    refuses 2 'rising range' bough sim -p gshare:bits=9..3 good
    refuses 2 'more than 4096' bough sim -p gshare:bits=1..99999999999 good
    refuses 2 'split the sweep' bough sim -p gshare:bits=28,history=1..28 good
    refuses 2 'brackets' bough sim -p 'hybrid:first=[gshare' good
    refuses 2 '8|64' bough sim -p tage-sc-l:kb=32 good
    refuses 2 'holds no branch targets' bough sim -p btb good
    refuses 2 'the trace has 2' bough sim -p gshare --warmup 2 good
    refuses 2 '--unit branches' bough sim -p gshare --unit instructions --limit 1 good
    refuses 2 'bad: line 2' bough sim -p gshare good bad
    refuses 2 'absent: cannot read' bough sim -p gshare good absent
    refuses 2 'K in --shard' bough sim -p gshare --shard 0/4 good
    refuses 2 'name a predictor' bough sim good
}

@test "a gshare alone counts what it counts in a sweep" {
    bough record -- ls -l / >/dev/null
    for mix in low high folded; do
        for sees in conditionals all; do
            for size in bits=0,history=3 bits=5,history=2 bits=7,history=13 bits=9,history=9 bits=18,history=25; do
                spec=gshare:$size,mix=$mix,sees=$sees,shift=1
                alone=$(misses -p "$spec")
                [ "$alone $alone" = "$(misses -j 1 -p "$spec" -p "$spec")" ]
            done
        done
    done
}

@test "the core's entries age, so small tables learn each new phase" {
    python3 - >phases <<'END'
import random
chance = random.Random(1)
for phase in range(40):
    for outcome in [chance.choice("TN") for _ in range(16)] * 100:
        print(hex(0x1000 + 16 * phase), outcome)
END
    [ "$(misses -p core:bits=5 phases)" -lt $((2 * $(misses -p core:bits=12 phases))) ]
}
