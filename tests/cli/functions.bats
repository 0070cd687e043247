#!/usr/bin/env bats
# The profile by calling context: functions, annotate and the exports for other viewers.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$ROOT/tests/programs/kernels.c" .
    g++ -O2 -g "$ROOT/tests/programs/calls.cc" -pthread -o calls
    gcc -O2 -g -Wl,-z,now kernels.c -o kernels
    record calls
    record kernels filter callers allocations multiplications
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

callers_of() {
    rows '"\(.caller) \(.calls)"' functions --callers "$1" "${2:-calls.bough}"
}

@test "calls and instructions, own and total, are callgrind's" {
    valgrind -q --tool=callgrind --callgrind-out-file=oracle ./kernels filter callers allocations multiplications
    /usr/bin/python3 -B "$ROOT/bench/callgrind.py" oracle >oracle.json
    bough functions --module kernels --format json kernels.bough >functions.json
    for name in filter callers always never shared multiplications allocations; do
        same "$(jq -c --arg name $name '.rows[] | select(.function == $name) | [.calls, .instructions]' functions.json)" \
            "$(jq -c --arg name $name '.[$name] | [.calls, .instructions]' oracle.json)"
    done
    same "$(jq '.rows[] | select(.function == "callers").total_instructions' functions.json)" \
        "$(jq .callers.total_instructions oracle.json)"
}

@test "the stack is right after tail calls, longjmp, exceptions, signals and switches of context" {
    same "$(callers_of tail_callee)" 'tail_caller 50'
    same "$(callers_of after_jump)" 'jumper 50'
    same "$(callers_of after_throw)" 'catcher 50'
    same "$(callers_of after_signal)" 'raiser 50'
    same "$(callers_of after_leaving_handler)" 'raiser 50'
    same "$(callers_of in_handler)" 'handler 100'
    same "$(callers_of in_coroutine)" 'producer 50'
    same "$(callers_of in_scheduler)" 'consumer 50'
    same "$(callers_of in_thread)" 'worker 50'
    # Had a frame been left open, main's later calls would seem to be another's.
    for name in tail_caller jumper catcher raiser consumer; do
        same "$(callers_of $name)" 'main 50'
    done
}

@test "deep recursion counts once, and makes few contexts" {
    bough record -o deep.bough -- ./calls 100000
    bough functions --module calls --format json deep.bough >deep.json
    jq -e '[.rows[] | {(.function): .}] | add | .even.calls == 50001 and .odd.calls == 50000 and
        .even.total_instructions == .even.instructions + .odd.instructions' deep.json
    [ "$(bough export --to folded -o - deep.bough | grep -c ';even')" -lt 6 ]
}

# bats test_tags=long
@test "every view adds up to the same totals" {
    total=$(summary instructions info kernels.bough)
    misses=$(summary mispredicts report kernels.bough)
    for view in functions 'functions --by module' 'functions --inline' annotate 'annotate --asm'; do
        # shellcheck disable=SC2086
        bough $view --format json kernels.bough | jq -e --argjson total "$total" --argjson misses "$misses" '
            ($total - ([.rows[].instructions] | add) | . >= 0 and . < 20) and
            ([.rows[].mispredicts] | add) == $misses and
            (([.rows[].cycles] | add) / .summary.cycles - 1 | fabs) < 0.001'
    done
}

@test "a stripped program has the same totals, by its unwind tables" {
    strip kernels -o stripped
    record stripped callers
    start=$(printf '0x%x' "0x$(nm kernels | awk '$3 == "callers" { print $1 }')")
    same "$(rows "select(.function == \"stripped+$start\").total_instructions" functions stripped.bough)" \
        "$(rows .total_instructions functions --function callers kernels.bough)"
}

@test "straight code is charged to its own lines, also when the program is gone" {
    cp kernels gone && record gone multiplications && rm gone
    line=$(line_of 'a chain' kernels.c)
    same "$(rows "select(.line == $line).instructions" annotate --function multiplications gone.bough)" 400000
    bough annotate --function multiplications gone.bough | grep -E 'dependences +[0-9]+ +product \*= product \+ 3'
    same "$(rows .address annotate --asm --function multiplications gone.bough)" \
        "$(objdump -d --no-show-raw-insn --disassemble=multiplications kernels | sed -n 's/^ *\([0-9a-f]*\):.*/0x\1/p')"
    same "$(rows 'select(.text | startswith("imul")).instructions' annotate --asm --function multiplications gone.bough)" 200000
}

# bats test_tags=long
@test "the verdict leads to the allocator, and says when branches are not the problem" {
    export COLUMNS=500
    bough report --within allocations kernels.bough | sed -n 4p |
        grep -E "The allocator takes about [0-9]+% .* malloc in allocations \(kernels.c:$(line_of '/* allocates' kernels.c)\)"
    bough report --within multiplications kernels.bough | sed -n 3p |
        grep -E '^Branches are not the problem.*dependences.*Start with multiplications'
}

@test "a branch that its caller decides is named so, and an indirect call's targets are" {
    same "$(rows "select(.line == $(line_of 'caller decides' kernels.c)).cause" report --function shared kernels.bough)" by-caller
    bough report --within callers kernels.bough | grep -F 'to 2 functions: always 75%, never 25%.'
}

@test "folded stacks hold each function's total" {
    bough export --to folded --metric instructions -o stacks kernels.bough
    same "$(awk '/;callers[; ]/ { sum += $NF } END { print sum }' stacks)" \
        "$(rows .total_instructions functions --function callers kernels.bough)"
}

@test "pprof reads the profile" {
    command -v go >/dev/null || skip 'go is not installed'
    bough export --to pprof -o profile.pb.gz kernels.bough
    same "$(go tool pprof -top -symbolize=none -nodefraction=0 -sample_index=instructions profile.pb.gz | awk '$NF == "callers" { print $4 + 0 }')" \
        "$(rows .total_instructions functions --function callers kernels.bough)"
}

@test "callgrind_annotate reads the export, with straight code on its own lines" {
    bough export --to callgrind -o exported kernels.bough
    callgrind_annotate --show=Ir --show-percs=no --auto=yes exported | grep -E '^ *400,000 +product \*= product'
}

@test "the timeline's calls nest within their threads" {
    bough export --to trace-event -o timeline.json calls.bough
    /usr/bin/python3 - <<'END'
import json
events = [event for event in json.load(open("timeline.json"))["traceEvents"] if event["ph"] == "X"]
assert len({event["tid"] for event in events if event["name"] in ("main", "worker")}) == 2
for lane in {(event["pid"], event["tid"]) for event in events}:
    ends = []
    for event in sorted((e for e in events if (e["pid"], e["tid"]) == lane), key=lambda e: (e["ts"], -e["dur"])):
        ends = [end for end in ends if end > event["ts"] + 1e-4]
        assert not ends or event["ts"] + event["dur"] <= ends[-1] + 1e-4, event
        ends.append(event["ts"] + event["dur"])
END
}

@test "a name that never ran is refused" {
    refuses 2 absent bough functions --callers absent kernels.bough
    refuses 2 'takes' bough functions --metric speed kernels.bough
}
