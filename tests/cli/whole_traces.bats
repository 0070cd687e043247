# Loads and stores among the branches: for routines, and in ChampSim's traces.
load common

setup_file() {
    cd "$BATS_FILE_TMPDIR"
    cc -O1 -g -no-pie "$ROOT/tests/programs/known_accesses.c" -o known
    bough record --memory -o quiet.bough -- ./known >table
    bough record --memory -o signals.bough -- ./known 40 >/dev/null
    cat >records.py <<'END'
import struct, sys
IP, SP = 26, 6
def records(path):
    for pc, branch, taken, *rest in struct.iter_unpack("<QBB2B4B2Q4Q", open(path, "rb").read()):
        yield (pc, branch, taken, *([x for x in part if x] for part in (rest[:2], rest[2:6], rest[6:8], rest[8:])))
END
}

fact() {
    bough info --format json "$1" | jq -r ".summary.$2"
}

# check: runs Python from standard input, with records() and the table's address at hand.
check() {
    { echo "from records import *; table = $(cat "$BATS_FILE_TMPDIR/table")" && cat; } |
        PYTHONPATH=$BATS_FILE_TMPDIR /usr/bin/python3 - "$@"
}

log_routines() {
    cat >log.c <<'END'
#include <stdio.h>
void _bt_record(unsigned number, int taken) { printf("branch %u %d\n", number, taken); }
void _bt_call(void) { puts("call"); }
void _bt_return(void) { puts("return"); }
void _bt_load(unsigned long long address, unsigned size) { printf("load %llu %u\n", address, size); }
void _bt_store(unsigned long long address, unsigned size) { printf("store %llu %u\n", address, size); }
END
}

# Each visit is its load, its branch, its store if any, and the load of its return address.
check_visits() {
    check "$1" <<'END'
lines = [line.split() for line in open(sys.argv[1])]
starts = [i for i, line in enumerate(lines) if line[0] == "load" and 0 <= int(line[1]) - table < 4000]
assert [int(lines[i][1]) for i in starts] == list(range(table, table + 4000, 4))
for index, i in enumerate(starts):
    expected = ["load", "branch"] + ["store"] * (index % 3 == 0) + ["load", "return"]
    assert [line[0] for line in lines[i:i + len(expected)]] == expected, index
    assert index % 3 or lines[i + 2][1:] == [lines[i][1], "4"]
END
}

@test "replay gives loads and stores in order among the branches" {
    log_routines
    bough replay --analysis log.c "$BATS_FILE_TMPDIR/quiet.bough" >all
    check_visits all
    bough replay --analysis log.c --function visit "$BATS_FILE_TMPDIR/quiet.bough" >some
    check_visits some
    [ "$(grep -c '^load\|^store' some)" = 2334 ]
}

@test "so it does from a recording of one function, or of a later part of the run" {
    log_routines
    for option in --function=visit --within=visit --start-at=main --skip=500; do
        bough record --memory "$option" -o part.bough -- "$BATS_FILE_TMPDIR/known" >/dev/null
        bough replay --analysis log.c part.bough >log
        check_visits log
    done
}

@test "routines for loads alone need a trace that has them" {
    echo 'void _bt_load(unsigned long long address, unsigned size) {}' >loads.c
    bough replay --analysis loads.c "$BATS_FILE_TMPDIR/quiet.bough"
    echo '1000 t' >plain
    run -2 bough replay --analysis loads.c plain
    [[ $output = *"record it with --memory"* ]]
}

@test "a ChampSim trace has each instruction, with its registers and addresses" {
    bough convert --to champsim -o out "$BATS_FILE_TMPDIR/quiet.bough"
    objdump -d --disassemble=visit "$BATS_FILE_TMPDIR/known" | grep -P '^ +\w+:\t.*\t' >listing
    check "$(fact "$BATS_FILE_TMPDIR/quiet.bough" instructions)" <<'END'
rows = list(records("out"))
assert len(rows) == int(sys.argv[1])
code = {int(line.split(":")[0], 16): line.split("\t")[2] for line in open("listing")}
inside = [row for row in rows if min(code) <= row[0] <= max(code)]
assert {row[0] for row in inside} == set(code)
assert [a for row in inside for a in row[6] if a - table < 4000] == list(range(table, table + 4000, 4))
assert [a for row in inside for a in row[5]] == list(range(table, table + 4000, 12))
for before, (pc, branch, taken, written, read, stores, loads) in zip(inside, inside[1:]):
    assert (IP in written) == bool(branch) == code[pc].startswith(("j", "ret")), code[pc]
    assert bool(stores or loads) == ("(" in code[pc] and not code[pc].startswith("lea") or code[pc].startswith("ret"))
    if code[pc].startswith(("je", "jne", "ja", "jb")):
        assert 25 in read and 25 in before[3]
load = next(row for row in inside if table in row[6])
later = inside[inside.index(load) + 1:]
assert load[3][0] in next(row for row in later if load[3][0] in row[3] + row[4])[4]
END
}

@test "signals leave its return stack, and its count of instructions, as they were" {
    run -0 bough convert --to champsim -o out "$BATS_FILE_TMPDIR/signals.bough"
    [[ $output != *"left out"* ]]
    check "$(fact "$BATS_FILE_TMPDIR/signals.bough" instructions)" <<'END'
import itertools
stack, count = [], 1
for (pc, branch, taken, written, read, *_), (target, *_) in itertools.pairwise(records("out")):
    count += 1
    if branch and SP in written and IP in read:
        stack.append(pc)
    elif branch and SP in written:
        assert 0 < target - stack.pop() <= 7
assert count == int(sys.argv[1])
END
}

@test "each simulation point is cut from the whole trace, with its warm-up and weight" {
    bough convert --to champsim -o whole "$BATS_FILE_TMPDIR/quiet.bough"
    bough convert --to champsim --simpoints --interval 5000 --warmup 8000 --clusters 4 \
        -o run.champsim.gz "$BATS_FILE_TMPDIR/quiet.bough"
    check <<'END'
import csv, gzip
whole, cuts = open("whole", "rb").read(), list(csv.DictReader(open("run.csv")))
assert [cut["file"] for cut in cuts] == [f"run-{i}.champsim.gz" for i in (1, 2, 3, 4)]
assert abs(sum(float(cut["weight"]) for cut in cuts) - 1) < 1e-4
for cut in cuts:
    start, warmup, length = (int(cut[key]) for key in ("start", "warmup_instructions", "simulation_instructions"))
    assert warmup == min(start, 8000) and 0 < length < 5500
    assert gzip.open(cut["file"]).read() == whole[64 * (start - warmup):64 * (start + length)]
END
    run -2 bough convert --to sbbt --simpoints -o run.sbbt "$BATS_FILE_TMPDIR/quiet.bough"
}
