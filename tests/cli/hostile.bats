# Files from someone else, made to do harm.
load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" && "$ROOT/tests/programs/claims.py"
}

# capped ARGUMENT...: bough, with 256 MiB, and processor time that only a runaway would use up.
# ASan needs more addresses.
capped() (
    ulimit -t 20
    ldd "$BUILD/bough" | grep -q asan || ulimit -v 262144
    exec bough "$@"
)

@test "a small file that claims a huge size is refused in little memory" {
    for file in "$BATS_FILE_TMPDIR"/claims-*; do
        refuses 2 "$file: " capped sim -j 1 -p gshare "$file"
    done
    for file in "$BATS_FILE_TMPDIR"/profile-*; do
        refuses 2 "$file: is damaged" capped correlate "$file"
    done
}

@test "nodes that have no edge cost nothing" {
    [ "$(capped dump "$BATS_FILE_TMPDIR/far-node")" = '0x10 T' ]
}

@test "a mark is no branch, whatever its flags" {
    run -0 bough dump "$BATS_FILE_TMPDIR/conditional-mark"
    [ -z "$output" ]
    bough convert --to bt9 -o out "$BATS_FILE_TMPDIR/conditional-mark"
}

@test "nor can a mark fall through" {
    [ "$(bough dump "$BATS_FILE_TMPDIR/untaken-mark" | paste -sd,)" = '0x10 T,0x10 T' ]
    bough paths --functions --format json "$BATS_FILE_TMPDIR/untaken-mark" | jq -e '.rows | all(.paths == 0)'
}

@test "reading a trace runs and loads nothing that it names" {
    echo '#include <stdio.h>
        __attribute__((constructor)) void announce(void) { if (!fopen("ran", "w")) puts("no"); }' >'$(touch ran).c'
    cc -g -shared -fPIC '$(touch ran).c' -o '`touch ran`.so'
    echo 'int main(void) {}' >app.c && cc app.c -Wl,--no-as-needed './`touch ran`.so' -o app
    bough record -- ./app '; touch ran'
    rm ran
    for command in info branches phases paths superblocks correlate 'report --html page' 'sim -p gshare --by line' \
        'export --to callgrind -o out' 'diff trace.bough trace.bough'; do
        # shellcheck disable=SC2086
        bough $command >/dev/null
    done
    grep -qF 'touch ran).c' out
    [ ! -e ran ]
}
