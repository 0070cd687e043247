# Profiles for gcc and llvm-profgen, and those of several runs.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >app.c <<'END'
#include <sys/wait.h>
#include <unistd.h>
volatile int v;
__attribute__((noinline)) void rare(void) { v += 7; }
__attribute__((noinline)) void often(int i) { v += i; }
static inline void choose(int i, int period) {
    if (i % period == 0)
        rare();
    else
        often(i);
}
__attribute__((noinline)) void work(int n, int period) {
#pragma nounroll
    for (int i = 0; i < n; i++)
        choose(i, period);
}
int main(int argc, char **argv) {
    if (argc > 1 && fork())
        wait(0);
    work(1000, 10 * (argc > 0));
    work(500, 2 * (argc > 0));
    return 0;
}
END
    clang-19 -O1 -g -fdebug-info-for-profiling -Wl,-q app.c -o by_clang
    clang-19 -O1 -g -fdebug-info-for-profiling -no-pie app.c -o fixed
    gcc -O1 -g app.c -o by_gcc
    for name in by_clang fixed by_gcc; do
        bough record -o $name.bough -- ./$name
        bough record -o $name-forks.bough -- ./$name fork
    done
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# entries FUNCTION: the count that gcc gave its first block.
entries() {
    awk -v name="$1" '$2 == "Function" { here = $3 == name } here && /<bb 2> \[count/ { print $4 + 0; exit }' afdo.dump
}

@test "gcc reads the counts of each function and line" {
    bough export --to gcc-afdo -o app.afdo by_gcc.bough
    gcc -O2 -g -fauto-profile=app.afdo -fdump-tree-optimized=afdo.dump app.c -o optimised
    ./optimised
    same "$(entries rare) $(entries often)" "350 1150"
    grep -v DEBUG afdo.dump | grep -A1 '\[count: 350\]' | grep 'rare ()'
    grep -v DEBUG afdo.dump | grep -A1 '\[count: 1150\]' | grep 'often ('
    # gcc can crash on a count of 0.
    grep -v DEBUG afdo.dump | grep -A1 '\[count: 1\]' | grep 'wait ('
}

# Writes line.c, whose one line has two sides.
one_line() {
    cat >line.c <<'END'
volatile int v;
__attribute__((noipa)) void rare(void) { v += 7; }
__attribute__((noipa)) void often(void) { v++; }
int main(void) {
    for (int i = 0; i < 1000; i++) if ((i + v * 10) % 10 == 0) rare(); else often();
    return 0;
}
END
}

@test "the profile's version, and its parts of lines, follow the gcc that built the program" {
    one_line
    gcc -O1 -g -S line.c
    for version in 12 13 16; do
        sed -E "s/(GNU C[0-9]+) [0-9]+/\1 $version/" line.s | gcc -x assembler - -o line
        record line
        bough export --to gcc-afdo -o $version.afdo line.bough
    done
    words() { od -An -v -t x4 -j 4 -N 12 "$1" | xargs; }
    same "$(words 12.afdo; words 13.afdo; words 16.afdo)" \
        "00000002 00000000 aa000000" "00000002 00000000 aa000000" "00000003 00000000 a8000000"
    # Which of the two sides' counts stand under a discriminator of main's second line.
    counts() {
        python3 -c 'import re, sys
rows = re.findall(rb"(?s)(.)\0\x01\0[\0-\2]\0{3}(..)\0{6}", open(sys.argv[1], "rb").read())
print(*sorted({int.from_bytes(count, "little") for part, count in rows if part != bytes(1)} & {100, 900}))' "$1"
    }
    same "$(counts 12.afdo)" ""
    same "$(counts 13.afdo; counts 16.afdo)" "100 900" "100 900"
}

@test "later versions of gcc tell the sides of one line apart" {
    [ "${BOUGH_LATER_GCCS:-}" ] || skip "BOUGH_LATER_GCCS names no gcc after 12"
    one_line
    for compiler in $BOUGH_LATER_GCCS; do
        $compiler -O2 -g -Wl,--build-id line.c -o line
        record line
        bough export --to gcc-afdo -o line.afdo line.bough
        $compiler -O2 -g -fauto-profile=line.afdo -fdump-ipa-afdo-details-blocks=line.dump -c line.c
        same "$(awk '/basic block/ { sub(/.*count /, ""); count = $1 } /^  (rare|often) \(\)/ { of[$1] = count }
            END { print of["often"] / of["rare"] }' line.dump)" 9
    done
}

@test "a line's count adds up its vector loop and the remainder" {
    cat >fill.c <<'END'
short cells[999];
__attribute__((noinline)) void fill(int n) {
    for (int i = 0; i < n; i++)
        cells[i] += 3;
}
int main(int argc, char **argv) { for (int n = 0; n < 100; n++) fill(n * argc); }
END
    clang-19 -O2 -g -fdebug-info-for-profiling fill.c -o fill
    objdump -d fill | grep paddw
    record fill
    bough export --to llvm-sample -o fill.prof fill.bough
    same "$(awk '/^[a-z]/ { here = /^fill:/ } here && $1 == "2:" { print $2 }' fill.prof)" $((99 * 100 / 2))
}

@test "llvm-profgen keeps each caller's counts apart, and clang takes its result" {
    for name in by_clang fixed; do
        bough export --to llvm-profgen -o app.raw $name.bough
        llvm-profgen-19 --binary=$name --unsymbolized-profile=app.raw --format=text --output=app.prof \
            --csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0
        same "$(awk '/^\[/ { here = /main:3 @ work:3(\.[0-9]+)? @ choose\]/ } here && /:[0-9]+$/ && /^ / { print $3 }' app.prof)" rare:100 often:900
        same "$(awk '/^\[/ { here = /main:4 @ work:3(\.[0-9]+)? @ choose\]/ } here && /:[0-9]+$/ && /^ / { print $3 }' app.prof)" rare:250 often:250
    done
    llvm-profgen-19 --binary=fixed --unsymbolized-profile=app.raw --output=app.prof
    clang-19 -O2 -g -fdebug-info-for-profiling -fprofile-sample-use=app.prof -S -emit-llvm app.c -o - |
        grep '"function_entry_count", i64 115[01]'
}

@test "processes and traces add up" {
    bough export --to gcc-afdo -o app.afdo by_gcc.bough by_gcc-forks.bough
    gcc -O2 -g -fauto-profile=app.afdo -fdump-tree-optimized=afdo.dump -c app.c
    same "$(entries rare)" 1050
    bough export --to llvm-sample -o app.prof by_clang.bough by_clang-forks.bough
    grep ' 1050 rare:1050$' app.prof
    bough export --to llvm-profgen -o app.raw by_clang.bough by_clang-forks.bough
    grep -- '->.*:2700$' app.raw
    bough export --to bolt -o app.pa by_clang.bough by_clang-forks.bough
    llvm-bolt-19 by_clang -aggregate-only --pa -p app.pa -o app.fdata
    same "$(awk '$5 == "rare" { print $8 }' app.fdata)" 1050
}

@test "traces of different builds are not added up" {
    refuses 2 'same build' bough export --to gcc-afdo -o none by_gcc.bough by_clang.bough
    refuses 2 'one trace' bough export --to folded -o none by_gcc.bough by_gcc.bough
    [ ! -e none ]
}

@test "Go finds a hot method in the pprof export" {
    command -v go >/dev/null || skip "go is not installed"
    cat >shapes.go <<'END'
package main

type shape interface{ area() int }
type box struct{ w, h int }
type dot struct{}

func (b box) area() int { return b.w*b.h + b.w%7 }
func (dot) area() int   { return 0 }

func main() {
	shapes, sum := []shape{dot{}, box{2, 3}, box{4, 5}, box{6, 7}}, 0
	for i := 0; i < 2000000; i++ {
		sum += shapes[i%4].area()
	}
	println(sum)
}
END
    export GOCACHE=${GOCACHE:-$PWD/go-cache}
    go build -o shapes shapes.go
    bough record -o shapes.bough -- ./shapes
    bough export --to pprof -o shapes.pprof shapes.bough
    go build -pgo=shapes.pprof -gcflags=-m -o shapes shapes.go 2>&1 | grep 'PGO devirtualizing .* to box.area'
}
