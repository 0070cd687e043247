# `record --cache`, `--selects` and `--features`.
load recording
load zoo

setup_file() {
    export WALKS=$BATS_FILE_TMPDIR/walks
    cc -O1 -g -D_GNU_SOURCE -o "$WALKS" "$ROOT/tests/programs/walks.c"
}

# cost FUNCTION COLUMN [OPTION...]
cost() {
    bough functions --format csv --function "$1" "${@:3}" | /usr/bin/python3 -c '
import csv, sys
print(next(csv.DictReader(sys.stdin))[sys.argv[1]])' "$2"
}

# within PERCENT A B
within() {
    echo "$2 against $3"
    [ $((100 * ($2 > $3 ? $2 - $3 : $3 - $2))) -le $(($1 * $3)) ]
}

@test "misses are those that the geometry dictates" {
    bough record --cache --no-prefetch -- "$WALKS"
    [ "$(fact caches)" = "32K/8,1024K/16,8192K/16; 2048 pages in the TLB; no prefetcher" ]
    # Each return then misses too.
    [ "$(cost stream l1d_misses) $(cost stream ll_misses)" = "65537 65536" ]
    [ "$(cost fill l1d_misses) $(cost fill ll_misses)" = "32769 0" ]
    [ "$(cost read_moved l1d_misses) $(cost read_moved ll_misses)" = "1025 0" ]
    within 1 "$(cost conflict l1d_misses)" 9008
    within 1 "$(cost chase l1d_misses)" 131072
    bough annotate --asm --format csv --function stream | grep ',65536,65536'
    bough convert --to bough -o copy.bough
    [ "$(cost stream l1d_misses copy.bough)" -eq 65537 ]
    bough record --cache --no-prefetch --cpu golden-cove --within conflict -- "$WALKS"
    [ "$(cost conflict l1d_misses)" -lt 20 ]
}

@test "the prefetcher foresees a stream, but not a chase" {
    bough record --cache -- "$WALKS"
    [ "$(cost stream l1d_misses)" -le 1025 ]
    within 3 "$(cost chase l1d_misses)" 131072
}

@test "a load waits for the store that feeds it" {
    bough record --cache -o apart.bough -- "$WALKS"
    bough record --cache -- "$WALKS" same
    [ "$(cost feed cycles)" -gt $((3 * $(cost feed cycles apart.bough))) ]
}

# bats test_tags=long
@test "misses are within 2% of cachegrind's" {
    seq 60000 | rev >words
    for command in "$WALKS" "gzip -k -f words"; do
        read -ra program <<<"$command"
        valgrind -q --tool=cachegrind --cache-sim=yes --D1=32768,8,64 --LL=1048576,16,64 \
            --cachegrind-out-file=counts "${program[@]}"
        read -r _ _ _ _ _ d1_reads ll_reads _ d1_writes ll_writes < <(grep '^summary:' counts)
        bough record --cache --no-prefetch --cache-geometry 32K/8,1M/16 -- "${program[@]}"
        bough report --format json >report.json
        read -r first last < <(/usr/bin/python3 -c '
import json
summary = json.load(open("report.json"))["summary"]
print(summary["l1d_misses"], summary["ll_misses"])')
        within 2 "$first" $((d1_reads + d1_writes))
        # gzip's few last-level misses are mostly the loader's, which runs other code under Valgrind.
        [ "$command" != "$WALKS" ] || within 2 "$last" $((ll_reads + ll_writes))
    done
}

@test "the callgrind export has cachegrind's reads and writes, and calls carry their callees'" {
    valgrind -q --tool=cachegrind --cache-sim=yes --cachegrind-out-file=theirs "$WALKS"
    # `fill` is one string instruction, which cachegrind counts at each step.
    read -r reads writes < <(awk '/^fl=/ { own = /walks/ } /^fn=/ { fills = /fill/ }
        own && !fills && /^[0-9]/ { r += $5; w += $8 } END { print r, w }' theirs)
    bough record --cache -- "$WALKS"
    bough export --to callgrind -o ours
    counts() {
        callgrind_annotate --show=Dr,Dw --show-percs=no --threshold=100 --auto=no "$@" ours | tr -d ,
    }
    [ "$reads" -gt 100000 ]
    [ "$(counts | awk '/walks.c:/ && !/fill/ { r += $1; w += $2 } END { print r, w }')" = "$reads $writes" ]
    read -r main_reads main_writes _ < <(counts --inclusive=yes | grep -m 1 walks.c:main)
    within 1 "$main_reads" "$reads"
    within 1 "$main_writes" "$writes"
}

@test "they repeat from run to run, and the branches are the same as without" {
    setarch -R true || skip "addresses cannot be fixed here"
    for run in 1 2 3; do
        bough record --cache -o $run.bough -- "$WALKS"
        bough functions --format csv $run.bough >$run.csv
    done
    cmp 1.csv 2.csv
    cmp 1.csv 3.csv
    bough record -- "$WALKS"
    cmp <(bough dump --all --module walks) <(bough dump --all --module walks 1.bough)
}

@test "bad caches are refused before the program runs" {
    for geometry in 32K/8 32K/7,1M/16 32/8,1M/16 32K/8,1M/16,8M/16,9M/16 32K/8,2000M/16 '32K/8,'; do
        refuses 125 "--cache-geometry takes" bough record --cache --cache-geometry "$geometry" -- echo ran
    done
    refuses 125 "are for --cache" bough record --no-prefetch -- echo ran
    refuses 125 "together" bough record --cache --memory -- echo ran
}

@test "--selects makes a site of each conditional move" {
    bough record --selects -- "$WALKS"
    bough branches --format csv --function choose | grep ',4000,1000,0.25,select,'
    bough record -o plain.bough -- "$WALKS"
    [ "$(cost choose instructions)" -eq "$(cost choose instructions plain.bough)" ]
}

@test "--features fixes what cpuid says, as the loader finds" {
    bough record --features x86-64-v2 -- /lib64/ld-linux-x86-64.so.2 --help >levels
    grep 'x86-64-v2 (supported' levels
    grep -x ' *x86-64-v3' levels
    [[ "$(fact cpu_features)" == *" sse4_2 "* && "$(fact cpu_features)" != *avx* ]]
    [ "$(bough record --features x86-64 -- getconf LEVEL3_CACHE_SIZE)" -eq $((8 << 20)) ]
    refuses 125 "--features takes" bough record --features haswell -- echo ran
}

# bats test_tags=long
@test "every program of the zoo passes with caches and selects, and paused" {
    build_zoo
    OUT=$ZOO_BIN "$ROOT/tests/zoo/programs/check" bough record --cache --selects --
    OUT=$ZOO_BIN "$ROOT/tests/zoo/programs/check" bough record --paused --within main --
}
