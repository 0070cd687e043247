# Loaded by every test file: puts bough on the PATH and starts each test in an empty folder.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BOUGH_BUILD:-$ROOT/build}
PATH=$BUILD:$PATH
unset DEBUGINFOD_URLS

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# refuses STATUS TEXT COMMAND...: the command fails with one line that holds TEXT, and no result.
refuses() {
    local expected=$1 text=$2 actual=0
    shift 2
    "$@" >refused.out 2>refused.err || actual=$?
    cat refused.err
    [ "$actual" -eq "$expected" ]
    [ ! -s refused.out ]
    [ "$(wc -l <refused.err)" -eq 1 ]
    grep -qF -- "$text" refused.err
}

# await COMMAND...: waits until it succeeds, for at most 20 seconds.
await() {
    for _ in $(seq 400); do
        "$@" && return
        sleep 0.05
    done
    false
}
