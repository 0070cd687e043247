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
    kernels=(filter load_in_bounds store_in_bounds both_conditions either_side shared_sides must_branch)
    same "$(minorities plain "${kernels[@]}")" "10 10 10 15 10 11 15"
    bough cc --optimize=profile --remarks -O2 -g "$SOURCE" -o app 2>remarks
    grep 'filter: removed random branches' remarks
    same "$(./app 7)" "$(./plain 7)"
    same "$(minorities app "${kernels[@]}")" "0 0 0 0 0 1 15"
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

@test "a random branch stays where its sides follow links, and goes where they only count" {
    cat >links.c <<'END'
#include <stdlib.h>
enum { COUNT = 1 << 14 };
unsigned keys[COUNT], links[2 * COUNT], trail[COUNT];
#define WALK(name, left, right) __attribute__((noinline)) unsigned name(void) { \
    unsigned node = 0, length = 0; \
    for (unsigned i = 0; i < COUNT; i++) \
        if (keys[(node + i) % COUNT] & 1) node = left, trail[length++] = i; else node = right; \
    return node; \
}
WALK(follow, links[2 * node], node + 1 & COUNT - 1)
WALK(count, node + 3, node + 1)
int main(void) {
    for (int i = 0; i < 2 * COUNT; i++) keys[i / 2] = rand(), links[i] = rand() % COUNT;
    return follow() + count() == 1;
}
END
    bough cc --instrument -O2 -w links.c -o links
    BOUGH_TRACE=links.trace ./links
    bough correlate -o links.profile links.trace
    bough cc --optimize=links.profile --remarks -O2 -w links.c -o links 2>remarks
    grep 'follow: unpredictable branches' remarks
    same "$(grep -o '[a-z]*: removed' remarks)" 'count: removed'
}

@test "a random select is pinned only where its loop can afford to wait for it" {
    cat >search.c <<'END'
#include <stdlib.h>
enum { COUNT = 4096 };
static int keys[COUNT];
__attribute__((noinline)) int precedes(const int *key, int wanted) { return *key < wanted; }
#define SEARCH(name, test) \
__attribute__((noinline)) int name(int wanted) { \
    int low = 0, high = COUNT; \
    while (high - low > 1) { \
        int middle = (low + high) / 2; \
        if (test) low = middle; else high = middle; \
    } \
    return low; \
}
SEARCH(direct, keys[middle] < wanted)
SEARCH(calling, precedes(&keys[middle], wanted))
int main(void) {
    int sum = 0;
    for (int i = 0; i < COUNT; i++) keys[i] = i;
    for (int i = 0; i < 2000; i++) sum += direct(rand() % COUNT) + calling(rand() % COUNT);
    return sum == 1;
}
END
    bough cc --instrument --selects -O2 search.c -o search
    BOUGH_TRACE=search.trace ./search
    bough correlate -o search.profile search.trace
    bough cc --optimize=search.profile --remarks -O2 -S -emit-llvm search.c 2>remarks
    grep 'calling: unpredictable branches: 0; selects: 1' remarks
    same "$(awk '/^define/ { name = $0 } /!unpredictable/ { print name }' search.ll | grep -o '@[a-z]*' | uniq)" @direct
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

@test "a predictable select that a loop waits for becomes a branch, and one with phases keeps both forms" {
    steady=$ROOT/tests/programs/steady.c
    clang-19 -O2 "$steady" -o unchanged
    bough cc --instrument --selects -O2 "$steady" -o steady
    BOUGH_TRACE=steady.trace ./steady 1
    bough correlate -o steady.profile steady.trace
    build() {
        bough cc --optimize=steady.profile --no-correlation --no-superblocks "$@" -O2 -g "$steady" -o steady
        same "$(./steady 7)" "$(./unchanged 7)"
    }
    kernels=(walk_regular walk_noisy walk_mixed)
    same "$(minorities unchanged "${kernels[@]}")" "0 0 0"
    build --no-predictable --no-both-forms
    same "$(minorities steady "${kernels[@]}")" "0 0 0"
    build
    same "$(minorities steady walk_regular walk_noisy)" "13 0"
    # Its branch serves the regular half, and hardly any of the random one.
    bough branches --function walk_mixed --format json steady.bough |
        jq -e '[.rows[].executed] | min | . > 19000 and . < 26000'
    build --force --growth=unlimited
}

# bough cc would transform after the sanitizer, whose calls keep every guard. So the order is turned.
@test "ThreadSanitizer finds no race where threads own the cells of an array at random" {
    cat >owners.c <<'END'
#include <pthread.h>
#include <stdlib.h>
enum { COUNT = 9000 };
long owners[COUNT], cells[COUNT];
void *update(void *self) {
#pragma clang loop unroll(disable)
    for (int i = 0; i < COUNT; i++) if (GUARD) cells[i] += i;
    return self;
}
int main(void) {
    for (int i = 0; i < COUNT; i++) owners[i] = rand() & 1;
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], NULL, update, (void *)i);
    for (long i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}
END
    sanitized() {
        sed -i -E 's/^(attributes #[0-9]+ = \{)/\1 sanitize_thread/' "$1"
        clang-19 -fsanitize=thread "$1" -o sanitized
        setarch -R ./sanitized
    }
    clang-19 -O2 -S -emit-llvm '-DGUARD=owners[i] == (long)self' owners.c
    bough cc --instrument -O2 '-DGUARD=owners[i] == (long)self' owners.c -o owners
    BOUGH_TRACE=owners.trace ./owners
    bough correlate -o owners.profile owners.trace
    bough rewrite --optimize=owners.profile --remarks owners.ll -o converted.ll 2>&1 | grep 'update: removed'
    sanitized converted.ll
    clang-19 -O2 -S -emit-llvm '-DGUARD=owners[i]' owners.c -o racing.ll
    run sanitized racing.ll
    [[ $output == *'data race'* ]]
}
