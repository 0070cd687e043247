# cc --optimize on random branches that guard loads and stores.
load compiling

export SOURCE=$ROOT/tests/programs/guarded.c

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    bough cc --instrument --selects -O2 "$SOURCE" -o traced
    BOUGH_TRACE=training ./traced 1
    bough correlate -o profile training
    clang-19 -O2 "$SOURCE" -o plain
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# minorities PROGRAM FUNCTION...: each one's static mispredictions, in thousands.
minorities() {
    record "$1" 7 >/dev/null
    for function in "${@:2}"; do
        bough branches --function "$function" --format json "$1.bough" |
            jq '[.rows[] | [.taken, .executed - .taken] | min] | add // 0 | . / 1000 | round'
    done | xargs
}

@test "guarded loads, stores and second conditions lose their branches, and never fault" {
    kernels=(filter load_in_bounds store_in_bounds both_conditions either_side must_branch)
    same "$(minorities plain "${kernels[@]}")" "10 10 10 15 10 15"
    bough cc --optimize=profile --remarks -O2 -g "$SOURCE" -o app 2>remarks
    grep 'filter: removed random branches' remarks
    same "$(./app 7)" "$(./plain 7)"
    same "$(minorities app "${kernels[@]}")" "0 0 0 0 0 15"
    bough cc --optimize=profile --force --growth=unlimited -O2 -flto "$SOURCE" -o forced
    same "$(./forced 7)" "$(./plain 7)"
}

@test "a guard that is predicted well keeps its branch" {
    sed 's/keys\[i\] = (uint32_t)(state >> 32)/keys[i] = (uint32_t)i * 4/' "$SOURCE" >regular.c
    bough cc --instrument -O2 regular.c -o regular
    BOUGH_TRACE=regular.trace ./regular
    bough correlate -o regular.profile regular.trace
    bough cc --optimize=regular.profile --remarks -O2 regular.c -o regular 2>remarks
    same "$(grep -c 'filter: removed' remarks)" 0
}

@test "a store that is skipped leaves its target alone, even in read-only memory" {
    cat >readonly.c <<'END'
#include <stdlib.h>
static const int fixed = 5;
static int open_cell;
__attribute__((noinline)) void put(int *cell, int may, int value) { if (may) *cell = value; }
int main(void) {
    for (int i = 0; i < 9000; i++) {
        int may = rand() & 1;
        put(may ? &open_cell : (int *)&fixed, may, i);
    }
    return open_cell < 8900;
}
END
    bough cc --instrument -O2 readonly.c -o readonly
    BOUGH_TRACE=readonly.trace ./readonly
    bough correlate -o readonly.profile readonly.trace
    bough cc --optimize=readonly.profile --remarks -O2 readonly.c -o readonly 2>&1 | grep 'put: removed'
    ./readonly
}
