# Recording only a function, what markers enclose, or a window; and cutting one from a trace.
load recording

setup_file() {
    export REGIONS=$BATS_FILE_TMPDIR/regions MARKED=$BATS_FILE_TMPDIR/marked
    c++ -O2 -fno-ipa-cp -fno-partial-inlining -g -pthread -Wl,-z,now -o "$REGIONS" "$ROOT/tests/programs/regions.cc"
    cc -O1 -g -pthread -Wl,-z,now -o "$MARKED" "$ROOT/tests/programs/marked.c"
}

# How often `thirds` went round, whatever the compiler made of its loop.
rounds() {
    bough branches --format csv --function thirds "$@" | /usr/bin/python3 -c '
import csv, sys
print(max((int(row["executed"]) for row in csv.DictReader(sys.stdin)), default=0))'
}

@test "a region's instructions are callgrind's, thread by thread" {
    valgrind -q --tool=callgrind --separate-threads=yes --toggle-collect=region \
        --callgrind-out-file=counts "$REGIONS" threads
    bough record --within region -- "$REGIONS" threads
    bough record -o whole.bough -- "$REGIONS" threads
    expected=$(sed -n 's/^totals: //p' counts-* | sort -n | xargs)
    [ "$(wc -w <<<"$expected")" -eq 3 ]
    [ "$(for thread in 1 2 3; do fact instructions --thread $thread; done | xargs)" = "$expected" ]
    [ "$(for thread in 1 2 3; do fact instructions --thread $thread --within region whole.bough; done | xargs)" = "$expected" ]
}

@test "they are the same in five runs, whatever goes on outside, and the trace does not grow" {
    for setup in 0 1 1000 1000000 100000000; do
        bough record -o $setup.bough --within region -- "$REGIONS" threads $setup
        fact instructions $setup.bough
    done | sort -u >counts
    [ "$(wc -l <counts)" -eq 1 ]
    [ "$(stat -c %s 100000000.bough)" -lt $(($(stat -c %s 0.bough) + 100)) ]
}

@test "a region ends however it is left, and leaves out the handlers that interrupt it" {
    bough record --within region -- "$REGIONS" leaves
    [ "$(rounds)" -eq 1200 ]
    [ "$(fact conditional_branches --function outside 2>/dev/null)" -eq 0 ]
    bough functions --format csv --function region | grep ',region,4,'
}

@test "a storm of signals does not change a region's events" {
    bough record -o calm.bough --within region -- "$REGIONS" calm
    bough record --within region -- "$REGIONS" storm
    [ "$(rounds)" -eq 3000000 ]
    cmp <(bough dump --all) <(bough dump --all calm.bough)
}

@test "regions add up, and go with --memory and --limit" {
    bough record --within region --within outside -- "$REGIONS" leaves
    [ "$(rounds) $(rounds --within region)" = "1200 1200" ]
    [ "$(fact conditional_branches --function outside)" -gt 400 ]
    bough record --within outside --memory -- "$REGIONS" calm 50
    # A load and a store in each round, and the return.
    [ "$(fact memory_accesses)" -eq 101 ]
    bough record --within region --limit 77 -- "$REGIONS" threads
    [ "$(fact conditional_branches)" -eq 77 ]
}

@test "a function that is never entered is said to be unused, inlined or absent" {
    run -0 bough record --within never_called --within always_inlined --within regoin -- "$REGIONS" calm
    [[ ${lines[0]} == *"never_called: it never ran" ]]
    [[ ${lines[1]} == *"always_inlined: it was inlined everywhere, as into main;"* ]]
    [[ ${lines[2]} == *"regoin: no function has that name"*region* ]]
}

@test "markers do nothing without --markers" {
    bough record -- "$MARKED" toggle
    [ "$(rounds)" -eq 33300 ]
    run -0 bough record --markers -- true
    [[ $output == *"made no request"* ]]
}

@test "they start, stop and toggle as callgrind's and cachegrind's do" {
    bough record --markers -- "$MARKED" toggle
    [ "$(rounds)" -eq 33000 ]
    for options in "--paused toggle" "--collect-off toggle" "--paused cachegrind" "--paused --collect-off both"; do
        # shellcheck disable=SC2086
        bough record --markers ${options% *} -- "$MARKED" "${options##* }"
        [ "$(rounds)" -eq 300 ]
    done
}

@test "each dump names a part, which takes in other threads and children" {
    bough record --markers -- "$MARKED" parts 3000
    [ "$(fact parts)" = "with help; sized; 3" ]
    [ "$(rounds --part 'with help') $(rounds --part sized) $(rounds --part 3)" = "330 3000 60" ]
    bough info | grep '^with help .* 2$'
    sized=$(fact instructions --part sized)
    bough info --parts --format csv | grep -x "sized,$sized,1"
    bough sim -p bimodal --part sized --format csv | grep ",$sized,"
    bough convert --to bough -o copy.bough
    [ "$(fact instructions --part sized copy.bough)" -eq "$sized" ]
    bough record --markers --paused -- "$MARKED" parts 3000
    [ "$(fact instructions --part sized) $(rounds)" = "$sized 3390" ]
    refuses 2 "has no part 'sizd'; did you mean" bough report --part sizd
}

@test "diff compares and gates parts by name" {
    for size in 0 3000 6000; do
        bough record -o $size.bough --markers -- "$MARKED" parts $size
    done
    run -1 bough diff --fail-above instructions=50 --format csv 3000.bough 6000.bough
    [[ $output == *"gate failed in part sized: instructions rose"* ]]
    [ "$(grep -c ',failed' <<<"$output")" -eq 1 ]
    bough diff --fail-above instructions=50 6000.bough 3000.bough
    bough diff --fail-above instructions=50 --part 'with help' 3000.bough 6000.bough
    bough diff --format csv 3000.bough 0.bough | grep '^sized,.*,removed'
    refuses 2 "has no part 'sized'" bough diff --fail-above 5 3000.bough 0.bough
}

@test "Python reaches the markers through ctypes" {
    cc -O1 -shared -fPIC -o marks.so "$ROOT/tests/programs/marked.c"
    bough record --markers --paused -- /usr/bin/python3 -c '
import ctypes
marks = ctypes.CDLL("./marks.so")
for count in 1000, 10000:
    marks.start()
    sum(range(count))
    marks.stop(f"sum of {count}".encode())'
    small=$(fact instructions --part 'sum of 1000') large=$(fact instructions --part 'sum of 10000')
    [ $((small + large)) -eq "$(fact instructions)" ]
    [ "$large" -gt $((5 * small)) ]
}

@test "windows of instructions share out a trace, and convert cuts one out" {
    bough record -- "$MARKED" toggle
    cmp <(bough dump) <(bough dump --instructions :200k; bough dump --instructions 200,000:0.3M; bough dump --instructions 3e5:)
    for cut in "--instructions 200k:300k" "--within thirds"; do
        read -ra words <<<"$cut"
        for format in bough text; do
            bough convert --to $format -o cut "${words[@]}"
            cmp <(bough dump cut) <(bough dump "${words[@]}")
        done
        bough convert --to bough -o cut "${words[@]}"
        [ "$(fact instructions cut)" -eq "$(fact instructions "${words[@]}")" ]
    done
    refuses 2 "FROM below TO" bough info --instructions 5:5
    refuses 2 "FROM below TO" bough info --instructions 1,5:7x
    refuses 2 "past the end" bough info --instructions 1G:
}

# bats test_tags=long
@test "a phase of the program is a window" {
    bough record -- "$REGIONS" calm 5000000
    busiest() { bough functions --format csv --metric instructions "$@" | sed -n 2p | cut -d, -f2; }
    last=$(($(bough phases --program --format json | /usr/bin/python3 -c '
import json, sys
print(json.load(sys.stdin)["summary"]["clusters"])') - 1))
    total=0
    for phase in $(seq 0 $last); do
        total=$((total + $(fact instructions --phase "$phase")))
        busiest --phase "$phase"
    done >names
    grep -x outside names
    grep -x thirds names
    [ "$total" -eq "$(fact instructions --instructions :)" ]
    [ "$(fact instructions --phase B)" -eq "$(fact instructions --phase 1)" ]
    refuses 2 "has no phase 'Z'" bough report --phase Z
}
