#!/usr/bin/env bats
load viewing

@test "the paper's sample has grades 0.7, 0 and 0.3" {
    outcomes 0x10 11101110111110111111 >t
    same "$(bough phases --samples -g 20 --format csv t | cut -d, -f1-11)" \
        granularity,module,address,function,file,line,bias,length,taken_grade,not_taken_grade,neither_grade \
        20,,0x10,,,,taken,20,0.7,0,0.3
}

@test "ties go to the biased label and a remainder starts no phase" {
    outcomes 0x10 '1111 1110 1010 0001 0000 1111 00' >t
    same "$(rows '"\(.bias) \(.start) \(.length)"' phases --list -g 4 t)" \
        'taken 0 8' 'neither 8 4' 'not-taken 12 8' 'taken 20 4'
    # 14 of 24 are taken, so one direction misses 10; a direction per phase misses 1 + 2 + 1 + 0.
    same "$(rows '"\(.executed) \(.samples) \(.phases) \(.phase_gain)"' phases -g 4 t)" '26 6 4 6'
}

@test "the summary and the distribution count only eligible branches" {
    {
        outcomes 0x1 1111 && outcomes 0x2 0000 && outcomes 0x3 11111111
        outcomes 0x4 11110000 && outcomes 0x5 1111000011110000 && outcomes 0x6 111
    } >t
    same "$(rows '"\(.eligible) \(.phased) \(.phased_share)"' phases --summary -g 4,99 t)" \
        '5 2 0.4' '0 0 null'
    same "$(rows '"\(.phases) \(.share)"' phases --cdf -g 4 t)" '1 0.6' '2 0.8' '4 1'
    same "$(rows .address phases -g 4 t)" 0x5 0x4 0x3 0x1 0x2
    bough phases -g 4 t | grep -F '█▁█▁'
}

@test "info, branches and dump agree with the text they read" {
    { outcomes 0x10 TTN && outcomes 0x20 NNNNT; } >t
    bough dump - <t >dumped
    cmp dumped t
    same "$(summary conditional_branches info t)" 8
    same "$(summary complete info t)" true
    same "$(rows '"\(.address) \(.executed) \(.taken)"' branches t)" '0x20 5 1' '0x10 3 2'
}

@test "a recording's dump reads back, and its threads add up" {
    bough record -- sh -c '/bin/true; /bin/true'
    total=$(summary conditional_branches info)
    bough dump >t
    same "$(wc -l <t)" "$total"
    same "$(bough branches --format json t | jq '[.rows[].taken] | add')" "$(grep -c T t)"
    same "$(bough branches --format json | jq '[.rows[].taken] | add')" "$(grep -c T t)"
    sum=0
    for thread in $(rows .thread info --threads); do
        sum=$((sum + $(summary executed branches --thread "$thread")))
    done
    same "$sum" "$total"
    same "$(bough dump --all | grep -c ' return ')" "$(summary returns info)"
}

@test "a trace that is cut short needs --partial, but for info" {
    bough record -o whole -- seq 300000 >/dev/null
    head -c -20 whole >t
    refuses 2 --partial bough phases t
    run --separate-stderr bough info --format json t
    [ "$status" -eq 0 ]
    # shellcheck disable=SC2154
    [[ $stderr == *'cut short'* ]]
    same "$(jq .summary.complete <<<"$output")" false
    bough phases --partial t
}

@test "bad usage and bad input get one line" {
    outcomes 0x10 TN >t
    refuses 2 "not '0'" bough phases -g 10,0 t
    refuses 2 "not ''" bough phases -g 10, t
    refuses 2 'only one of' bough phases --list --cdf t
    refuses 2 "'--no\x0ape'" bough phases $'--no\npe' t
    refuses 2 'requires an argument' bough branches t --top
    refuses 2 'text, csv, json or markdown' bough info --format xml t
    refuses 2 'one trace' bough dump t t
    refuses 2 'no thread 2' bough branches --thread 2 t
    refuses 2 trace.bough bough info
    refuses 2 'not a command' bough phase
    refuses 2 'cannot write' sh -c 'bough dump t >/dev/full'
    refuses 2 'cannot write' sh -c 'bough branches t >/dev/full'
}

@test "every command has help with examples" {
    names=$(bough --help | sed -n '/^Commands/,/^$/s/^  \([^ ]*\).*/\1/p')
    [[ $names == *phases* ]]
    for name in $names; do
        bough "$name" --help | grep -E "^ +bough $name"
    done
}
