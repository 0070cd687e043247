# paths, superblocks and diff --paths.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gcc -O1 -g "$ROOT/tests/programs/figure2.c" -o figure2
    bough record -o phased -- ./figure2
    bough record -o interleaved -- ./figure2 interleaved
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

adds_up() {
    bough paths --edges --format json "$1" | jq -e '.rows | length > 20 and all(.executed == .on_paths + .apart)'
    bough paths --format json "$1" | jq -e 'all(.rows[]; .definite <= .count and .count <= .potential)'
}

@test "the paper's figure: an edge profile picks the coldest path" {
    same "$(rows '[.count, .definite, .potential, .greedy] | @tsv' paths --function figure2_body phased)" \
        $'120\t20\t120\t0' $'100\t0\t100\t0' $'50\t50\t150\t1'
    bough paths --function figure2_body phased | grep 'wrong hot path in 1 of 1'
}

@test "another tool's format, which has no steps to go by, gives the same paths" {
    bough convert --to sbbt -o phased.sbbt phased
    bough convert --to bough -o stepped phased.sbbt
    bough paths --format csv phased.sbbt >general.csv
    [ "$(wc -l <general.csv)" -gt 100 ]
    bough paths --format csv stepped | cmp general.csv -
}

@test "linking wins on the phased input and loses on the interleaved one" {
    exits() { bough superblocks --function figure2_loop --format json "$1" | jq -r '.rows[:3][].early_exits'; }
    same "$(exits phased)" 220 150 2
    same "$(exits interleaved | head -n 2)" 220 150
    bough superblocks --function figure2_loop phased | grep 'Linking wins'
    bough superblocks --function figure2_loop interleaved | grep 'Linking loses'
}

@test "paths add up under exceptions, longjmp, signals and recursion, and in stripped code" {
    make -s -C "$ROOT/tests/zoo/programs" OUT="$PWD" "$PWD"/{cxx_exceptions,sig_longjmp,recursion,coroutines}
    strip recursion
    for name in cxx_exceptions sig_longjmp recursion coroutines; do
        record "$name"
        adds_up "$name.bough"
    done
    [ "$(summary cut_paths paths cxx_exceptions.bough)" -gt 0 ]
}

@test "a function with 2^100 paths costs only those that ran, and a cap is stated" {
    { echo 'volatile int v; __attribute__((noinline)) void wide(int n) {'
      seq -f 'if (n %% %g) v++;' 2 101
      echo '} int main(void) { for (int n = 1; n <= 50; n++) wide(n); wide(0); }'; } >wide.c
    gcc -O0 wide.c -o wide
    record wide
    same "$(rows '[.paths, .distinct_paths, .possible_paths > 1e30] | @tsv' paths --functions --function wide wide.bough)" \
        $'51\t51\ttrue'
    bough paths --max-paths 10 wide.bough 2>&1 >/dev/null | grep -- --max-paths
}

@test "diff --paths matches paths although each input leaves other code unrun" {
    cat >turn.c <<'END'
#include <stdlib.h>
volatile int v;
__attribute__((noinline)) void turn(int i) {
    if (i & 1) v = 1;
    if (i & 2) v = 2;
}
int main(int n, char **words) { while (--n) turn(atoi(words[n])); }
END
    gcc -O0 -g turn.c -o turn
    bough record -o old -- ./turn 3 3 3 0
    bough record -o new -- ./turn 3 1 1
    same "$(rows '[.old_count, .new_count] | @tsv' diff --paths --function turn old new)" $'0\t2' $'3\t1' $'1\t0'
    same "$(summary moved_functions diff --paths --function turn old new)" 1
    same "$(summary overlap diff --paths --function figure2_body phased interleaved)" 1
    refuses 2 --fail-above bough diff --paths --fail-above 1 old new
}

@test "Graphviz accepts the graph" {
    bough paths --dot --function figure2_body phased | dot -Tplain >laid-out
    same "$(grep -c '^node b' laid-out)" 6
}

@test "a trace without calls is refused" {
    echo '40 T' >text
    refuses 2 text bough paths text
}
