# bough cc says, writes and returns what clang does, and never builds a silent program.
load compiling

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    write_small
}

# like_clang ARGUMENT...: the same messages, status and files, in folders clang/ and bough/.
like_clang() {
    rm -rf clang bough
    for side in clang bough; do
        mkdir $side
        cp ./*.c $side
        local cc=(clang-19)
        [ $side = clang ] || cc=(bough cc --instrument)
        (cd $side && { "${cc[@]}" "$@" <../small.c || echo "status $?"; } 2>&1 && ls) >$side.seen
    done
    diff clang.seen bough.seen
}

odd_runs() {
    (cd bough && ./a.out && rows .executed branches --function odd)
}

@test "every kind of link gives a program that records" {
    for flags in '-flto -ffat-lto-objects' '-flto=thin -ffat-lto-objects' -flto=thin '-m32 -m64' --; do
        # shellcheck disable=SC2086
        like_clang -O2 -fuse-ld=lld $flags small.c
        same "$(odd_runs)" 10
    done
    like_clang -O2 -flto -ffat-lto-objects -c small.c
    bough cc --instrument bough/small.o -o bough/a.out
    same "$(odd_runs)" 10
}

@test "the back end's diagnostics point at the source and obey its pragmas" {
    echo 'void old(void) __attribute__((warning("avoid old")));' | tee loud.c >quiet.c
    echo '#pragma clang diagnostic ignored "-Wattribute-warning"' >>quiet.c
    echo 'void f(int n) { int unused; if (n) old(); }' | tee -a loud.c >>quiet.c
    echo 'void f(int n) { if (n) __asm__("bogus"); }' >bad.c
    like_clang -O2 -Wall -c loud.c
    grep -F 'loud.c:2:' bough.seen
    like_clang -O2 -Werror -c quiet.c loud.c bad.c
    nm bough/quiet.o | grep -F __bough_path
    like_clang -O2 -Wframe-larger-than=1 -Rpass-analysis=prologepilog -c -x c - -o input.o
    grep -F '<stdin>:9:' bough.seen
}

@test "side outputs are whole, and name the source" {
    like_clang -O2 -MJ entry.json -ftime-trace -fsave-optimization-record -fstack-usage -c small.c
    entry() { sed 's/,$//' "$1/entry.json" | jq -c 'del(.directory)'; }
    same "$(entry bough)" "$(entry clang)"
    cmp clang/small.opt.yaml bough/small.opt.yaml
    grep -qF '"Frontend"' bough/small.json
    grep -qF '"CodeGenPasses"' bough/small.json
    grep -E '^small.c:.*odd' bough/small.su
}

@test "a profile is a dependency for make and for ccache" {
    command -v ccache || skip "needs ccache"
    cat >lean.c <<'END'
#include <stdlib.h>
volatile int a, b;
int main(int count, char **words) {
    for (int i = 0, edge = atoi(words[1]); i < 100000; i++)
        if (rand() % 100 < edge) a = rand(); else b = i * i, b = atoi(words[1]);
}
END
    export CCACHE_DIR=$PWD/ccache CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
    bough cc --instrument -O2 lean.c -o lean
    for edge in 1 99; do
        ./lean $edge && bough correlate -o lean.profile
        bough cc --optimize=lean.profile -O2 -MD -c lean.c -o $edge.o
        ccache bough cc --optimize=lean.profile -O2 -c lean.c -o cached.o
        cmp $edge.o cached.o
    done
    run ! cmp 1.o 99.o
    ccache bough cc --optimize=lean.profile -O2 -c lean.c -o cached.o
    ccache --print-stats | grep -E '^(direct|preprocessed)_cache_hit\s+1$'
    grep -F lean.profile 99.d
    refuses 2 'is the profile' bough cc --optimize=lean.profile -c lean.c -o lean.profile
}

@test "a program that can record nothing says so" {
    clang-19 -c small.c
    bough cc --instrument small.o -o stale
    refuses 0 'none of its code was compiled with --instrument' ./stale
    bough cc --instrument --function=typo small.c -o mistyped
    refuses 0 'no branch matched' ./mistyped
    echo 'int main(void) { return 0; }' | bough cc --instrument -x c - -o straight
    same "$(./straight 2>&1)" ''
}

@test "remarks count jumps and mispredictions apart" {
    echo 'volatile long v; int main(void) { long x = v;
          _Pragma("nounroll") for (long i = 0; i < 3000000; i++) x = x * x * x + 1 > 77 ? x + i : 7; v = x; }' >loop.c
    bough cc --instrument -O2 loop.c -o loop && ./loop
    bough correlate -o profile
    bough cc --optimize=profile --force --remarks -O2 -c loop.c 2>remarks
    grep -E 'unrolled loops, to save about 1,[45][0-9,]+ jumps' remarks
    grep -F 'worth of 0 static mispredictions, of 1' remarks
}

@test "exports for optimisers refuse an instrumented build's trace, and leave out the PLT" {
    bough cc --instrument -g -Wl,--build-id small.c -o app && ./app
    refuses 2 'addresses are made up' bough export --to llvm-sample -o out
    refuses 2 'addresses are made up' bough export --to bolt -o out
    clang-19 -O2 -Wl,--emit-relocs "$ROOT/tests/programs/hot.c" -o app
    record app
    bough export --to bolt -o app.pa app.bough
    llvm-bolt-19 app -aggregate-only --pa -p app.pa -o app.fdata 2>&1 | grep -E 'mismatching.*\(0\.0%\)'
}
