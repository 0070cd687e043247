#!/usr/bin/env bats
load common
load simulator
load bytes

# holds TRACE INSTRUCTIONS EVENTS: the events are as `dump --all` gives them, joined by commas.
holds() {
    [ "$(bough dump --all "$1" | paste -sd,)" = "$3" ]
    [ "$(bough info --format json "$1" | jq .summary.instructions)" = "$2" ]
}

@test "text reads the same however it was saved" {
    for text in '0x4a 1\n0xff 0\n' '4a t\nff n' '\xef\xbb\xbf0X4A\tT\r\n\r\n00FF  N \r\n' '4a T\rff N\r' \
        'My trace\naddress,taken\n"4a","1"\nff;FALSE # last\n'; do
        printf '%b' "$text" >trace
        holds trace null '0x4a T,0xff N'
    done
}

@test "damaged text names its line" {
    noisy_trace 30000 >good
    for line in '40' '40 x' '40 t 1' '4g0 t' '10000000000000000 t' 'address taken'; do
        { cat good && echo "$line" && cat good; } >bad
        refuses 2 'bad: line 30001' bough info bad
    done
    printf '4g0 t\n40 t\n' >first
    refuses 2 'line 1' bough info first
    printf 'oops\t0x40\t0\t1\t0\t0\t1\n0x14\t0x80\t1\t1\t0\t0\t1\n' >first
    refuses 2 'line 1' bough info first
    printf 'r 7b034dd4\n' >cache
    refuses 2 'cache trace' bough info cache
    printf '\xff\xfe4\x000\x00' >wide
    refuses 2 'UTF-16' bough info wide
    : >empty
    refuses 2 'is empty' bough info empty
}

@test "every compression reads the same from a file and a pipe, and not when cut short" {
    noisy_trace 100000 >plain
    bough dump plain >expected
    for ending in gz bz2 xz zst lz4; do
        bough convert --to text -o "packed.$ending" plain
        [ "$(wc -c <"packed.$ending")" -lt 600000 ]
        bough dump "packed.$ending" | cmp expected -
        bough dump - < <(cat "packed.$ending") | cmp expected -
        head -c -100 "packed.$ending" >short
        refuses 2 'cut short' bough sim -p gshare short
    done
    bough convert --to bough -o - plain | gzip | bough dump - | cmp expected -
}

@test "seven columns take their instruction count from the file beside them" {
    printf '0x10\t0x40\t0\t1\t0\t0\t1\n0x14\t0x80\t1\t0\t1\t0\t1\n' >run.trace
    holds run.trace null '0x10 N,0x14 call 0x80'
    printf '!!! Number of Instructions = 9\n!!! Number of Conditional branches = 1\n' >run.txt
    holds run.trace 9 '0x10 N,0x14 call 0x80'
    sed -i 's/= 1/= 2/' run.txt
    refuses 2 'counts 2' bough info run.trace
}

@test "SBBT is read in both layouts" {
    sbbt() {
        printf 'SBBT\n\1\0\0'
        word 20 && word 2
        word $((-0x1000 << 12 | $1)) && word $((0x2000 << 12 | 3))
        word $((0x2010 << 12 | $2)) && word $((0x3000 << 12 | 5))
    }
    sbbt 0x801 0x808 >new
    sbbt 0x401 0x201 >old
    holds new 20 '0xfffffffffffff000 T,0x2010 call 0x3000'
    holds old 20 '0xfffffffffffff000 T,0x2010 call 0x3000'
    head -c 40 new >short
    refuses 2 'byte 40: cut short after 1 of 2' bough info short
    sbbt 0x801 0x80c >bad
    refuses 2 'byte 40: not an SBBT record' bough info bad
    cat new new >long
    refuses 2 'byte 56: goes on' bough info long
}

@test "BT9 must be whole" {
    loop_trace 1 >loop
    head -n -1 loop >short
    refuses 2 'before its EOF line' bough info short
    sed 's/^4$/7/' loop >bad
    refuses 2 'line 26: expected the id of a listed edge' bough info bad
    sed '/^2$/d' loop >thinned
    refuses 2 'ends after 5 of its 8' bough info thinned
}

@test "CloudSuite's records are longer, with four written registers" {
    record() {
        word "$1" && shift && bytes "$@" && head -c 78 /dev/zero
    }
    {
        record 0x10 01 01 1a 00 00 00 1a 19 00 00
        record 0x40 00 00 03 04 06 1a 00 00 06 1a
        record 0x80 01 00 1a 00 00 00 1a 19 00 00
        record 0x82 00 00 03 00 00 00 04 00 00 00
    } >trace
    [ "$(bough dump --all --from cloudsuite trace | paste -sd,)" = '0x10 T,0x40 call 0x80,0x80 N' ]
}

@test "ChampSim's kinds come from the registers" {
    record() {
        word "$1" && shift && bytes "$@" && head -c 48 /dev/zero
    }
    {
        record 0x10 01 01 1a 00 1a 19 00 00
        record 0x40 00 00 06 1a 06 1a 00 00
        record 0x80 00 00 03 00 04 00 00 00
        record 0x84 00 00 1a 06 06 00 00 00
        record 0x45 01 00 1a 00 1a 19 00 00
    } >trace
    holds trace 5 '0x10 T,0x40 call 0x80,0x84 return 0x45,0x45 N'
    head -c -1 trace >short
    refuses 2 'byte 256: cut short' bough info short
}

@test "CBP2025 records are skipped by their true lengths" {
    cbp2025_trace >trace
    { printf CBPNGAmp && cat trace; } >ng
    holds trace 4 '0x104 N,0x108 call 0x200'
    holds ng 4 '0x104 N,0x108 call 0x200'
    head -c -1 ng >short
    refuses 2 'cut short' bough info short
}

@test "CBP-2 records come from the cache" {
    bytes 14 20 00 00 00 00 00 01 00 01 >trace
    refuses 2 'byte 9: not a CBP-2 record' bough info --from cbp2 trace
    bytes 14 20 00 00 00 00 00 01 00 00 00 >trace
    holds trace 100000000 '0x20 T,0x20 T,0x20 T'
}

@test "a trace survives each format that can hold it" {
    loop_trace 3000 >loop
    bough dump --all loop >expected
    for format in bough sbbt bt9 champsim; do
        bough convert --to "$format" -o "copy.$format" - < <(cat loop)
        bough dump --all "copy.$format" | cmp expected -
        [ "$(column mpki -p never-taken --unit instructions --interval 60000 "copy.$format")" = "75 75" ]
    done
}

@test "convert says what was lost, and leaves nothing when it fails" {
    loop_trace 10 | sed 's/0x900 - 11/0x900 - 5000/' >loop
    bough convert --to sbbt -o loop.sbbt loop 2>&1 | grep -F 'over 4095 instructions' | grep -F '(5 times)'
    bough convert --to text -o loop.txt loop 2>&1 | grep -F 'cannot hold unconditional branches'
    mkdir out
    echo precious >out/kept
    echo '123456789abcdef0 T' >wide
    refuses 2 '52 bits' bough convert --to sbbt -o out/kept wide
    head -n -1 loop >short
    for format in bough text bt9 champsim; do
        refuses 2 'cut short' bough convert --to "$format" -o out/kept short
    done
    refuses 2 'is the trace itself' bough convert --to text -o loop loop
    refuses 2 'No space' bough convert --to text -o /dev/full loop
    [ "$(cat out/*)" = precious ]
}
