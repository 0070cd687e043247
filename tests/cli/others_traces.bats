# Traces as courses, contests and other tools write them: read rightly, or refused with the reason.
load common
load simulator
load bytes

events() {
    bough dump --all "$@" | uniq | paste -sd,
}

instructions() {
    bough info --format json "$@" | jq .summary.instructions
}

# rounds FIRST SECOND [TITLE]: a file of both lines eight times, in which @ counts up in fives.
rounds() {
    awk -v a="$1" -v b="$2" -v title="${3:-}" 'BEGIN {
        if (title) print title
        for (i = 1; i <= 16; i++) { line = i % 2 ? a : b; gsub("@", 5 * i, line); print line }
    }' >trace
}

# reads [OPTION...]: the file has eight rounds of a branch at 0x401000, taken, and one at 0x401010, not.
reads() {
    diff <(bough dump "$@" trace) <(printf '0x401000 T\n0x401010 N\n%.0s' {1..8})
}

@test "content that leaves no doubt settles the columns" {
    rounds '0x401000 T 0x401040' '0x401010 NT 0x400f00' && reads
    [ "$(misses -p backward-taken trace)" = 16 ]
    rounds '401000 1 @' '401010 0 @' && reads
    [ "$(instructions trace)" = null ]
    rounds 'BT 401000 401040' 'NT 401010 401011' && reads
    rounds '@,0x401000,taken' '@,0x401010,not taken' && reads
    rounds '0x401000 cond Not Taken' '0x401010 jmp Taken'
    [ "$(events trace | cut -d, -f1-2)" = '0x401000 N,0x401010 jump' ]
}

@test "a header or labels settle them" {
    rounds '0x401040,3,0x401000,1' ',4,0x401010,0' 'Target,Size,Branch Address,Taken?' && reads
    rounds '1;"jne a, b";401000' '0;"je c";401010' 'outcome;text;PC' && reads
    rounds '401040 401000 1 @' '401050 401010 0 @' '# target pc taken icount' && reads
    [ "$(instructions trace)" = 80 ]
    rounds 'PC: 0x401000 -> taken=1 (4)' 'PC: 0x401010 -> taken=0 (4)' && reads
    rounds '{"taken": true, "ip": "0x401000"}' '{"taken": false, "ip": "0x401010"}' && reads
}

@test "otherwise the message gives the --columns, which then read it" {
    rounds '3 0x401000 1 0' '7 0x401010 0 0'
    refuses 2 '--columns -,address,taken,-' bough info trace
    reads --columns -,address,taken,-
    [ "$(instructions --columns instructions,address,taken,- trace)" = 80 ]
    refuses 2 'line 1: expected the columns address,taken' bough info --columns address,taken trace
    refuses 2 "not 'pc'" bough info --columns pc,taken trace
    refuses 2 'needs address and taken' bough info --columns address trace
    rounds '0x401000 T 0x401040' '0x401010 N 0x401050'
    echo '0x401000 T' >>trace
    refuses 2 'line 17' bough info trace
}

@test "decimal addresses are never read as hex" {
    rounds '4198400 T' '4198416 N'
    refuses 2 --decimal bough sim -p bimodal:bits=4 trace
    reads --decimal
    [ "$(misses --decimal -p bimodal:bits=4 trace)" = 8 ]
    [ "$(events --from text trace | cut -d, -f1)" = '0x4198400 T' ]
    rounds '4198400,1,4198464' '4198416,0,4198480'
    refuses 2 --decimal bough info trace
    reads --decimal
    echo '18446744073699069000 t' >trace
    refuses 2 --decimal bough info trace
    [ "$(events --decimal trace)" = '0xffffffffff600c48 T' ]
    { yes '1000 t' | head -20000 && seq 4198400 7 4199400 | sed 's/$/ n/'; } >trace
    refuses 2 --decimal bough info trace
    rounds '401000 T' '401010 N' && reads
}

@test "bough reads back all that dump writes" {
    bough record -- sh -c 'trap : USR1; kill -USR1 $$; exec true'
    bough dump --all >all
    grep -qx 'signal 10' all && grep -qx exec all
    bough dump --all all | cmp all -
    for format in csv json; do
        bough dump --format $format | bough dump - | cmp - <(bough dump)
        bough dump --all --format $format | bough dump --all - | cmp - <(sed 's/^signal .*/signal 0/' all)
    done
}

@test "more contests', courses' and tools' formats" {
    micro_ops_trace >micro
    cbp2014_trace | gzip >cbp4.gz
    for name in micro cbp4.gz; do
        [ "$(events $name) $(instructions $name)" = '0x1004 T,0x2000 N,0x2002 call 0x3000 4' ]
    done
    ucsd_binary_trace >five
    [ "$(events five) $(instructions five)" = '0x1004 T,0x2000 N,0x1004 T,0x2000 N 9' ]
    drmemtrace_trace | split -b 60 -d -a 4 - chunk.
    zip -q chunks.zip chunk.*
    [ "$(events chunks.zip) $(instructions chunks.zip)" = '0x1004 T,0x2000 N,0x2002 indirect-call 0x3000 5' ]
    drmemtrace_trace | head -c -12 >short
    refuses 2 'before its footer' bough info short
}

@test "what is no branch trace is refused, by name where it has one" {
    rounds 'Trace 0: 0x7f00aa000100 [00/4000001100/1040c0b3/0200] ' 'Trace 0: 0x7f00aa000240 [00/4000001120/1040c0b3/0200] '
    refuses 2 QEMU bough info trace
    echo ' 401040 0x401040/0x401000/P/-/-/3  0x401010/0x401030/M/-/-/9' >trace
    refuses 2 'samples and not a stream' bough info trace
    refuses 2 'is a program' bough info /bin/true
    rounds '@ 0.25 gshare' '@ 0.5 bimodal' 'bits rate name'
    refuses 2 'expected a trace' bough info trace
    rounds '0x401000 T' '0x401010 N'
    bough branches --format csv trace >profile.csv
    refuses 2 'profile.csv' bough info profile.csv
    /usr/bin/python3 -c 'import sys, struct
for i in range(999): sys.stdout.buffer.write(struct.pack("<Q56x", 99991 * i * i + 5))' >table
    refuses 2 'not a trace in a known format' bough info table
}

@test "an archive with one trace is that trace, and one with several is a list for sim" {
    mkdir kit
    rounds '0x401000 T' '0x401010 N'
    printf 'Read me\n1 0\nis a line of it,\nand this is not.\n' >kit/README
    gzip <trace >kit/a.gz
    zip -qr one.zip kit
    tar -cJf one.txz kit
    for archive in one.zip one.txz; do
        [ "$(misses -p always-taken $archive)" = 8 ]
        [ "$(bough report --format json - < <(cat $archive) | jq .summary.conditional_branches)" = 16 ]
    done
    head -3 trace | bough convert --to bough -o kit/b -
    tar --sort=name -czf two.tgz kit
    [ "$(column trace -p always-taken two.tgz)" = 'two.tgz/kit/a.gz two.tgz/kit/b' ]
    [ "$(misses -p always-taken two.tgz trace)" = '8 1 8' ]
    refuses 2 'holds 2 traces' bough info two.tgz
    [ "$(events two.tgz/kit/b)" = '0x401000 T,0x401010 N,0x401000 T' ]
    refuses 2 'no such member' bough info two.tgz/kit/c
    refuses 2 'the trace itself' bough convert --to text -o two.tgz two.tgz/kit/b
    refuses 2 'is a trace' bough sim -p gshare --html two.tgz trace
    zip -q none.zip kit/README
    refuses 2 'no trace' bough info none.zip
}

@test "a damaged archive, or one that expands too far, is refused" {
    noisy_trace 20000 >trace
    zip -q0 stored.zip trace
    LC_ALL=C sed '9000y/tn/nt/' stored.zip >flipped.zip
    refuses 2 damaged bough info flipped.zip
    tar -czf whole.tgz trace
    head -c -4 whole.tgz >short.tgz
    refuses 2 'cut short' bough info short.tgz
    truncate -s 2G zeros
    tar -c zeros trace | zstd -1 >bomb.tar.zst
    refuses 2 'expands past 1 GiB' bough info bomb.tar.zst
}
