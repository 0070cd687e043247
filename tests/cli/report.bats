#!/usr/bin/env bats
load viewing

# cause_at TEXT: the causes of the branches on the line of causes.cc that holds TEXT.
cause_at() {
    jq -r --argjson line "$(line_of "$1" "$CAUSES")" \
        '[.rows[] | select(.line == $line or (.inlined_at // "" | endswith(":\($line)"))).cause]
         | unique[]' report.json
}

names_every_cause() {
    "$1" -O2 -g "$CAUSES" -o app
    record app
    bough report --module app --format json app.bough >report.json
    same "$(cause_at '255, count); // random')" random
    same "$(cause_at '// phased')" phased
    same "$(cause_at 'changing halfway')" phased
    same "$(cause_at '(bits & 1) // random')" random
    same "$(cause_at '// correlated')" correlated
    same "$(cause_at '2) // periodic')" periodic
    same "$(cause_at 'nearly free')" periodic
    same "$(cause_at '// indirect')" indirect
    same "$(jq -r '[.rows[].related_line // empty] | unique[]' report.json)" \
        "$CAUSES:$(line_of '(bits & 1) // random' "$CAUSES")"
    jq -e '[.rows[] | select(.cause == "phased").evidence] | any(contains("once, 50%"))' report.json
    # Two fair coins a million times each; all the rest is nearly free, and is left alone.
    jq -e '.summary.mispredicts | . > 990000 and . < 1030000' report.json
    jq -e '[.rows[] | select(.cause != "random").advice] | all(test("leave it|memorised"))' report.json
    same "$(jq .summary.memorised_branches report.json)" 1

    record app 200000 200000
    bough report --module app --format json app.bough >report.json
    same "$(cause_at 'nearly free')" random
    same "$(jq .summary.memorised_branches report.json)" 0
}

@test "every cause is named in gcc's code" { names_every_cause g++; }
# bats test_tags=long
@test "every cause is named in clang's code" { names_every_cause clang++-19; }

# bats test_tags=long
@test "a miss costs what the recorder timed, unless the run was short or --miss-ns says otherwise" {
    g++ -O2 "$CAUSES" -o app
    record app
    timed=$(bough info --format json app.bough | jq -er .summary.miss_picoseconds)
    bough report --format json app.bough | jq -e --argjson ps "$timed" \
        '.summary.miss_ns == (if $ps < 1000 or $ps > 50000 then 10 else $ps / 1000 end)'
    bough report --format json --miss-ns 7 app.bough | jq -e '.summary.miss_ns == 7'
    bough record -- true
    bough report --format json | jq -e '.summary.miss_ns == 10'
}

# bats test_tags=long
@test "noise, loops and pairs of leaders are told apart, and a library's caller is named" {
    source=$ROOT/tests/programs/more_causes.c
    for compiler in 'gcc -O0' 'gcc -O2' 'clang-19 -O2'; do
        $compiler -g "$source" -o app
        record app
        bough report --format json app.bough >report.json
        grep -n 'expect:' "$source" | sed 's/:.*expect://' >expected
        jq -r '.rows[] | select(.module == "app") | "\(.line) \(.cause)"' report.json | sort -nu |
            grep -wFf <(cut -d' ' -f1 expected) | diff expected -
        same "$(jq -r 'first(.rows[] | select(.module == "libc.so.6")).called_from' report.json)" \
            "$source:$(line_of 'the caller' "$source")"
    done
}

@test "a long trace is sampled, the same way each time, with exact counts" {
    g++ -O2 -g "$CAUSES" -o app
    record app 2000000
    bough report --module app --format json app.bough >sampled.json
    bough report --module app --format json app.bough | cmp - sampled.json
    bough report --module app --format json --exact app.bough >exact.json
    jq -se '[.[].summary.sampled] == [true, false]' sampled.json exact.json
    jq -se 'map([.rows[] | [.address, .executed]] | sort) | .[0] == .[1]' sampled.json exact.json
    jq -se '.[0].summary.mispredicts / .[1].summary.mispredicts | . > 0.97 and . < 1.03' \
        sampled.json exact.json
    bough report --top 1 --module app app.bough | grep -F -- --exact
}

@test "misses in short stretches are found, in a region too, on any number of cores" {
    gcc -O2 -g "$ROOT/tests/programs/stretches.c" -o app
    record app
    for region in '' most; do
        options=(--module app --format json ${region:+--within "$region"} app.bough)
        bough report "${options[@]}" >sampled.json
        taskset -c 0 bough report "${options[@]}" | cmp - sampled.json
        bough report --exact "${options[@]}" >exact.json
        jq -e .summary.sampled sampled.json
        jq -s '[.[].rows[]] | group_by(.address) | map(select(.[1].mispredicts > 10000) |
            {function: .[0].function, exact: .[1].mispredicts, off: (.[0].mispredicts - .[1].mispredicts), error: .[0].mispredicts_error})' \
            sampled.json exact.json | tee compared.json
        # The whole run is short enough to count; a region is always estimated from its windows.
        jq -e --argjson share "$([ "$region" ] && echo 0.2 || echo 0.01)" \
            'length == 3 and all((.off | fabs) <= ([.error, $share * .exact] | min))' compared.json
    done
    bough report app.bough | grep 'Sampled: cycles'
    bough report --within most app.bough | grep 'Sampled: misses'
}

@test "another predictor can be chosen" {
    outcomes 0x10 "$(printf 'TN%.0s' {1..500})" >t
    [ "$(summary mispredicts report t)" -lt 20 ]
    [ "$(summary mispredicts report -p bimodal t)" -ge 500 ]
    refuses 2 nonesuch bough report -p nonesuch t
}

write_coin() {
    printf '%s\r\n' 'volatile int sink;' 'int main(void) {' ' unsigned long x = 1;' \
        ' for (int i = 0; i < 99999; i++) {' '  x = x * 6364136223846793005 + 1;' \
        $'\tif (x >> 63)\tsink = 1; // toss' ' }' '}' >app.c
    touch -d '1 minute ago' app.c
}

@test "source is quoted, and missing or changed source is said" {
    write_coin
    gcc -O1 -g app.c -o app
    record app
    bough report app.bough | grep -xF '    if (x >> 63) sink = 1; // toss'
    sed -i '1s/^/\n/' app.c
    touch -d '1 minute' app.c
    bough report app.bough | grep -F '(app.c has changed'
    # Also once the program has been rebuilt and the trace copied.
    touch -d '2 minutes' app app.bough
    bough report app.bough | grep -F '(app.c has changed'
    rm app.c
    bough report app.bough | grep -F '(app.c is missing'
}

@test "a program without lines is told how to get them" {
    write_coin
    gcc -O1 app.c -o app
    record app
    bough report app.bough | grep -F 'app has no source lines here: build it with -g'
}
