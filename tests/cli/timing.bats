#!/usr/bin/env bats
# Cycles, the advice that rests on them, and the gate.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$ROOT/tests/programs/kernels.c" .
    gcc -O2 -g kernels.c -o kernels
    record kernels filter branchless_filter guarded_divisions multiplications
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

cycles_of() {
    summary cycles functions --within "$@" kernels.bough
}

# finding TEXT FILTER: the filter on the report's row for the line that holds TEXT.
finding() {
    rows "select(.line == $(line_of "$1" kernels.c)) | $2" report --module kernels kernels.bough
}

@test "loops without misses take what llvm-mca says" {
    loops=('imul %rax, %rax; add $3, %rax' 'addsd %xmm1, %xmm0; addsd %xmm1, %xmm0'
        'imul $3, %rdx, %rax; imul $3, %rdx, %rsi; imul $3, %rdx, %rdi; imul $3, %rdx, %r8'
        'add %rdx, %rax; xor %rax, %rdx; rol $5, %rdx; sub %rdx, %rax'
        'mov (%rsi), %rsi')
    for loop in "${loops[@]}"; do
        printf '%s\n' 'again:' "${loop//; /$'\n'}" 'dec %ecx' 'jnz again' >loop.s
        { printf '.globl main\nmain: mov $100000, %%ecx\nlea -8(%%rsp), %%rsi\nmov %%rsi, (%%rsi)\n' &&
            cat loop.s && printf 'xor %%eax, %%eax\nret\n.size main, .-main\n.type main, @function\n'; } | gcc -x assembler -Wa,--noexecstack - -o loop
        record loop
        expected=$(llvm-mca-19 -mcpu=znver3 -iterations=1000 loop.s | awk '/^Total Cycles/ { print $3 / 1000 }')
        actual=$(summary 'cycles / 100000' functions --cpu zen3 --within main loop.bough)
        echo "$loop: $actual against $expected"
        # llvm-mca gives a load 5 cycles, where the core's maker says 4.
        [[ $loop != mov* ]] || expected=$(jq -n "$expected - 1")
        jq -ne "$actual / $expected - 1 | fabs < 0.05"
    done
}

@test "cycles do not depend on the threads, and hardly on the recording" {
    same "$(taskset -c 0 bough functions --format csv kernels.bough)" "$(bough functions --format csv kernels.bough)"
    PADDING=$(seq 300) bough record -o again.bough -- ./kernels filter branchless_filter guarded_divisions multiplications
    bough diff --within '*filter' --format json kernels.bough again.bough | jq -e '.summary | .new_cycles / .old_cycles - 1 | fabs < 0.002'
}

@test "branchless code is advised only where it wins, and saves what was said" {
    finding 'cheap sides' .advice | grep 'Make it branchless'
    finding 'dear side' .advice | grep 'keep the branch'
    saved=$(($(cycles_of filter) - $(cycles_of branchless_filter)))
    jq -ne "$(finding 'cheap sides' .saving_cycles) / $saved | . > 0.8 and . < 1.25"
}

@test "a conditional move is named only if a branch would win, and recording it changes no cost" {
    bough record --selects --within selects -o selects.bough -- ./kernels selects
    bough record --within selects -o plain.bough -- ./kernels selects
    bough report --format json selects.bough >report.json
    same "$(jq -r '.rows[] | select(.kind == "select") | "\(.line) \(.cause) \(.mispredicts)"' report.json | sort -n)" \
        "$(line_of '/* never */' kernels.c) needless-select 0" "$(line_of '/* half */' kernels.c) random 0"
    # An addition, two multiplications, a comparison and the move take 9 cycles; the multiplier alone, 2.
    jq -e '.rows[] | select(.cause == "needless-select").saving_cycles / 200000 | . > 6 and . < 7.5' report.json
    jq -e ".summary.cycles / $(summary cycles report plain.bough) - 1 | fabs < 0.02" report.json
    bough report selects.bough | grep -F 'Make it a branch'
}

@test "a load from a line that is still on its way waits for it" {
    cat >chase.c <<'END'
struct node { long value; struct node *next; long padding[6]; } nodes[1 << 18];
__attribute__((noinline)) long chase(void) {
    long sum = 0, left = 1 << 16;
    for (struct node *node = nodes; left--; node = *(struct node *volatile *)&node->next)
        sum += *(volatile long *)&node->value;
    return sum;
}
int main(void) {
    for (unsigned long i = 0; i < 1 << 18; i++) nodes[i].next = &nodes[(i * 77773 + 12345) % (1 << 18)];
    return chase() != 0;
}
END
    gcc -O2 chase.c -o chase
    bough record --cache --within chase -o chase.bough -- ./chase
    # The default core's memory takes 300 cycles, and a page walk 40.
    bough functions --format json chase.bough | jq -e '.summary.cycles / 65536 | . >= 300 and . <= 345'
}

@test "failed forwarding, prefetches and taken branches have their prices" {
    gcc -O2 "$ROOT/tests/programs/stalls.c" -o stalls
    bough record --cache -o stalls.bough -- ./stalls
    bough functions --format json stalls.bough | jq '[.rows[] | {(.function): .}] | add' >stalls.json
    jq -c 'map_values(.cycles / 50000 | select(. > 1))' stalls.json
    jq -e '.read_halves.cycles / 50000 < 2 and (.read_whole.cycles / 50000 | . > 9 and . < 20)' stalls.json
    jq -e '.unprefetched.cycles / .prefetched_early.cycles > 5' stalls.json
    jq -e '.unprefetched.cycles / .prefetched_late.cycles | . > 0.8 and . < 1.25' stalls.json
    jq -e '.jump_about | .cycles / 50000 >= 17 and .front_end_cycles > 0.6 * .cycles' stalls.json
}

@test "the parts add up to the cycles, and name the cause" {
    bough functions --format json kernels.bough | jq -e '[.rows[] | {(.function): .}] | add |
        all(.[]; .work_cycles + .dependence_cycles + .misprediction_cycles + .front_end_cycles + .memory_cycles - .cycles | fabs <= 3) and
        .filter.misprediction_cycles > 0.8 * .filter.cycles and
        .multiplications.dependence_cycles > 0.8 * .multiplications.cycles'
}

@test "a narrower core takes longer, and an unknown one is refused" {
    [ "$(cycles_of branchless_filter --cpu skylake)" -gt "$(cycles_of branchless_filter --cpu zen4)" ]
    refuses 2 'golden-cove' bough report --cpu pentium kernels.bough
}

# The slower build runs fewer instructions, and misses no more.
build_both() {
    sed 's/product \*= product + 3/product = (product ^ product >> 40) + 3/' kernels.c >app.c
    gcc -O2 -g app.c -o app && bough record --within multiplications -o old.bough -- ./app multiplications
    { echo && cat kernels.c; } >app.c
    gcc -O2 -g app.c -o app && bough record --within multiplications -o new.bough -- ./app multiplications
}

@test "the gate on cycles fails what the others pass, and names the function, the line and why" {
    build_both
    bough diff --fail-above 5 --fail-above instructions=2 old.bough new.bough
    bough diff --fail-above cycles=2 new.bough old.bough
    run -1 --separate-stderr bough diff --fail-above cycles=2 old.bough new.bough
    # shellcheck disable=SC2154
    grep -E "app.c:$(line_of 'a chain' app.c) in multiplications: [0-9,]+ more cycles: dependences \+" <<<"$stderr"
    same "$(rows '"\(.function) \(.new_cycles > .old_cycles) \(.new_instructions < .old_instructions)"' diff --by function old.bough new.bough)" \
        'multiplications true true'
    refuses 2 'speed' bough diff --fail-above speed=2 old.bough new.bough
}

@test "features that the C library was told to ignore get a warning" {
    bough record -o all.bough -- true
    GLIBC_TUNABLES=glibc.malloc.check=0:glibc.cpu.hwcaps=-AVX2 bough record -o fewer.bough -- true
    bough diff all.bough fewer.bough 2>&1 | grep -F 'different CPU features (+glibc.cpu.hwcaps=-AVX2)'
}

@test "the manual's recipes for GitHub and GitLab run" {
    cd "$BATS_TEST_TMPDIR"
    git init -q -b main . && mkdir ci && cp "$ROOT/examples/ci/speed-gate" ci/
    printf 'app: app.c\n\tcc -O2 -g app.c -o app\n' >Makefile
    commit() { git add -A && git -c user.name=test -c user.email=test@example.org commit -qm change; }
    sed 's/product \*= product + 3/product = (product ^ product >> 40) + 3/; s/ multiplications(/ benchmark(/; s/"multiplications", multiplications/"workload.txt", benchmark/' \
        "$ROOT/tests/programs/kernels.c" >app.c
    commit
    base=$(git rev-parse HEAD)
    export BASE=$base CI_MERGE_REQUEST_DIFF_BASE_SHA=$base GITHUB_STEP_SUMMARY=$PWD/summary.md
    mapfile -t commands < <(sed -n 's/^ *\(- run: \|- \)\(ci\/speed-gate .*\)/\2/p' "$ROOT/docs/ci.md")
    [ ${#commands[@]} -eq 2 ]
    for command in "${commands[@]}"; do bash -c "$command"; done
    sed -i 's/product = (product ^ product >> 40) + 3/product *= product + 3/' app.c && commit
    for command in "${commands[@]}"; do run -1 bash -c "$command"; done
    grep -F '❌ The gate failed: cycles rose' summary.md
    grep -E '^\|.*benchmark' speed.md
}
