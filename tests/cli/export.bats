# Profiles for other tools, as those tools read them.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >app.c <<'END'
#include <stdio.h>
volatile int v;
__attribute__((noinline)) void rare(void) { v += 7; }
__attribute__((noinline)) void often(int i) { v += i; }
__attribute__((noinline)) void work(int n) {
#pragma nounroll
    for (int i = 0; i < n; i++) {
        if (i % 10 == 0)
            rare();
        else
            often(i);
    }
}
int main(int argc, char **argv) { work(1000 * argc); printf("%d\n", v); }
END
    clang-19 -O1 -g -fdebug-info-for-profiling -Wl,-q app.c -o app
    record app
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "BOLT reads exact counts, and its result runs" {
    bough export --to bolt -o app.pa app.bough 2>&1 | grep 'mapped .*% of the run'
    llvm-bolt-19 app -aggregate-only --pa -p app.pa -o app.fdata
    same "$(awk '$2 == "work" && $5 != "work" { print $5, $8 }' app.fdata | sort)" "often 900" "rare 100"
    llvm-bolt-19 app -data app.fdata -o app.bolt -reorder-blocks=ext-tsp
    same "$(./app.bolt)" "$(./app)"
}

@test "clang turns the sample profile into the true weights" {
    bough export --to llvm-sample -o app.prof app.bough
    grep ' 900 often:900$' app.prof
    clang-19 -O1 -g -fdebug-info-for-profiling -fprofile-sample-use=app.prof -fsample-profile-use-profi \
        -S -emit-llvm app.c -o - | grep -E '"branch_weights", i32 10[01], i32 90[01]'
}

@test "callgrind_annotate totals the branches of the run" {
    bough export --to callgrind -o callgrind.out app.bough
    callgrind_annotate --inclusive=yes callgrind.out >annotated
    same "$(awk '/PROGRAM TOTALS/ { gsub(",", ""); print $3 }' annotated)" "$(summary conditional_branches info app.bough)"
    grep 'app.c:work' annotated
}

@test "a run that maps to nothing is an error, and leaves no file" {
    gcc app.c -o bare
    record bare
    refuses 2 'source lines' bough export --to llvm-sample -o none bare.bough
    refuses 2 'no selected branch' bough export --to bolt --module absent -o none app.bough
    refuses 2 'trace' bough export --to bolt -o app.bough app.bough
    [ ! -e none ]
}
