# Programs that are hard to trace behave under `record` as they do natively.
load common

@test "every program of the zoo passes, round after round" {
    make -s -j2 -C "$ROOT/tests/zoo/programs" OUT="$BUILD/zoo"
    seq "${BOUGH_ZOO_ROUNDS:-2}" | OUT=$BUILD/zoo xargs -P 2 -I ROUND \
        "$ROOT/tests/zoo/programs/check" bough record -o ROUND.bough --
}

@test "each leaves a complete trace that decodes" {
    make -s -C "$ROOT/tests/zoo/programs" OUT="$BUILD/zoo" programs
    for name in $(grep -v '^#' "$ROOT/tests/zoo/programs/manifest.tsv" | cut -f1); do
        echo "$name"
        rm -f trace.bough
        bough record -- "$BUILD/zoo/$name" one </dev/null >/dev/null || true
        bough info | grep -q '^complete  *yes'
        bough phases --summary >/dev/null
    done
}
