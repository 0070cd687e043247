# correlate, and cc --optimize.
load compiling

export SOURCE=$ROOT/tests/programs/correlated.c

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    bough cc --instrument --selects -O2 "$SOURCE" -o traced
    BOUGH_TRACE=first ./traced 1 4000
    BOUGH_TRACE=second ./traced 2 1000
    bough correlate -o profile first
    clang-19 -O2 "$SOURCE" -o plain
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# minority PROGRAM FUNCTION...: the static mispredictions of its machine code, in thousands.
minority() {
    record "$1" 7 10000
    for function in "${@:2}"; do
        bough branches --function "$function" --format json "$1.bough"
    done | jq -s '[.[].rows[] | [.taken, .executed - .taken] | min] | add // 0 | . / 1000 | round'
}

# optimized OPTION...: builds ./app, which must print what the plain build does.
optimized() {
    bough cc --optimize=profile --remarks -O2 "$@" "$SOURCE" -o app 2>remarks
    cat remarks
    same "$(./app 7 10000)" "$(./plain 7 10000)"
}

@test "a follower is predicted by the path from its leader, in any kind of trace" {
    clang-19 -O0 -g "$SOURCE" -o recorded && record recorded
    for trace in first recorded.bough profile; do
        bough correlate --function follower --format json "$trace" | jq -e --argjson line "$(line_of follows "$SOURCE")" \
            --arg leader "correlated.c:$(line_of leads "$SOURCE")" \
            '.rows[0] | .line == $line and .static_mispredicts > 1900 and .correlated_mispredicts == 0 and (.best_path | contains($leader))'
    done
    for _ in 1 2 3; do printf '10 T\n20 T\n10 N\n20 N\n'; done >text
    same "$(rows '[.static_mispredicts, .correlated_mispredicts] | @csv' correlate -k 1 text)" 3,0
    refuses 2 'drop -o' bough correlate -o none text
    [ ! -e none ]
}

@test "runs add up or are weighed, and a test run is scored by the others' predictions" {
    executed() { rows .executed correlate --function follower "$@"; }
    same "$(executed first second)" 5000
    same "$(bough correlate --format csv profile second)" "$(bough correlate --format csv first second)"
    same "$(bough correlate -k 2 --format csv profile)" "$(bough correlate -k 2 --format csv first)"
    bough correlate --function follower --weights 1,1 --format json first second | jq -e '.rows[0].executed - 8000 | fabs < 50'
    same "$(executed first --test second)" 1000
    printf '10 T\n10 T\n10 N\n' >mostly && printf '10 N\n10 N\n20 N\n' >never
    same "$(summary static_mispredicts correlate mostly --test never)" 3
    refuses 2 'shares no branch' bough correlate first --test never
}

@test "copies remove the static mispredictions of followers from the machine code" {
    same "$(minority plain follower; minority plain caller callee)" 15 10
    optimized --no-superblocks
    same "$(minority app follower; minority app caller callee)" 10 5
    grep -E 'chooser: copied for correlated branches: .* worth of ([0-9,]+) .* of \1$' remarks
    grep 'caller: inlined calls: 1' remarks
    optimized --no-superblocks --no-inlining
    same "$(minority app caller callee)" 10
}

@test "linked superblocks follow a loop's phases" {
    optimized --no-correlation
    same "$(minority plain phased; minority app phased)" 5 0
    optimized --no-correlation --no-linking
    same "$(minority app phased)" 5
}

@test "a random branch becomes a conditional move" {
    optimized
    same "$(minority plain random_choice; minority app random_choice)" 5 0
    optimized --no-unpredictable
    same "$(minority app random_choice)" 5
}

@test "the budget holds, and weights alone copy nothing" {
    size() { grep -cE '^  [^ ]' "$1"; }
    clang-19 -O2 -S -emit-llvm "$SOURCE" -o plain.ll
    bough rewrite --optimize=profile --growth=0 --no-unpredictable plain.ll -o none.ll
    bough rewrite --optimize=profile --growth=5 --no-unpredictable plain.ll -o some.ll
    same "$(size none.ll)" "$(size plain.ll)"
    [ "$(size some.ll)" -gt "$(size plain.ll)" ]
    [ "$(size some.ll)" -le $(($(size plain.ll) * 105 / 100)) ]
    grep '"function_entry_count", i64 4000' none.ll
    grep '"branch_weights", i32 2001, i32 2001' none.ll
}

@test "a stale, foreign or damaged profile changes nothing, and is said" {
    mkdir -p edited && sed 's/note(2);/note(2), note(22);/' "$SOURCE" >edited/correlated.c
    bough cc --optimize=profile -O2 -c edited/correlated.c 2>warned
    grep 'warning: correlated.c: follower: left alone' warned
    same "$(wc -l <warned)" 1
    echo 'int f(int x) { return x; }' >other.c
    refuses 0 'without this file' bough cc --optimize=profile -O2 -c other.c
    head -c 100 profile >short
    refuses 2 'cut short' bough cc --optimize=short -O2 -c other.c
    refuses 2 'not a profile' bough cc --optimize=first -O2 -c other.c
    [ ! -e other.o ]
}

@test "a profile of each version opens" {
    for version in 1 2; do
        same "$(rows .executed correlate --function follower "$ROOT/tests/fixtures/version-$version.profile")" 100
    done
}

@test "it works on top of clang's own profile" {
    clang-19 -O2 -fprofile-generate=raw "$SOURCE" -o counting && ./counting
    llvm-profdata-19 merge raw -o merged
    bough cc --instrument -O2 -fprofile-use=merged "$SOURCE" -o app && BOUGH_TRACE=guided ./app
    bough correlate -o guided.profile guided
    optimized -fprofile-use=merged --optimize=guided.profile
    same "$(grep -c warning remarks)" 0
    same "$(minority app follower)" 10
}

@test "exceptions, longjmp and debug information survive every transformation" {
    bough c++ --instrument -O2 "$LIFETIMES" -o lifetimes
    for way in throw longjmp; do BOUGH_TRACE=$way ./lifetimes $way; done
    bough correlate -o lifetimes.profile throw longjmp
    bough c++ --optimize=lifetimes.profile --force --growth=unlimited --remarks -O2 -g -c "$LIFETIMES" 2>&1 | grep 'main: copied for'
    llvm-dwarfdump-19 --verify --quiet lifetimes.o
    llvm-dwarfdump-19 --name=way lifetimes.o | grep DW_AT_location
    clang++-19 lifetimes.o -o lifetimes
    for way in throw longjmp threads exit; do ./lifetimes $way; done
}

# bats test_tags=long
@test "generated programs print the same with every transformation forced on" {
    copied=0
    for seed in ${BOUGH_CSMITH_SEEDS:-3 4 5 6}; do
        echo "seed $seed"
        csmith --seed "$seed" --max-funcs 6 >generated.c
        flags=(-O1 -w -I/usr/include/csmith -fno-inline-functions generated.c)
        bough cc --instrument --selects "${flags[@]}" -o generated
        clang-19 "${flags[@]}" -o reference
        # Some of csmith's programs never end. The usual seeds' all do, at once.
        if ! expected=$(ulimit -t 2 && ./reference); then
            [ -n "${BOUGH_CSMITH_SEEDS:-}" ]
            echo "# seed $seed is left out, as its program does not end" >&3
            continue
        fi
        same "$(BOUGH_TRACE_REPLACE=1 ./generated)" "$expected"
        bough correlate -k 12 -o generated.profile >/dev/null
        bough cc --optimize=generated.profile --force --growth=unlimited --remarks "${flags[@]}" -o generated 2>remarks
        same "$(./generated)" "$expected"
        copied=$((copied + $(grep -c 'copied for' remarks || true)))
    done
    [ "$copied" -gt 0 ]
}
