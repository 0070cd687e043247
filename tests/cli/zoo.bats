# Programs that are hard to trace behave under `record` as they do natively.
load common
load zoo

# bats test_tags=long
@test "every program of the zoo passes, round after round" {
    build_zoo
    seq "${BOUGH_ZOO_ROUNDS:-2}" | OUT=$ZOO_BIN xargs -P 2 -I ROUND \
        "$ROOT/tests/zoo/programs/check" bough record -o ROUND.bough -- >results || { cat results; false; }
    sort -u results | sed 's/^/# /' >&3
    # Only these need something that a processor, a kernel or a container may lack.
    optional='avx2|avx512|jit_userfault|mem_personality|proc_mdwe|self_dispatch|self_patch|sig_segv|sig_uring|tls_gsbase'
    [ "$(grep '^SKIP' results | grep -cvE "^SKIP ($optional)$")" -eq 0 ]
}

@test "each leaves a complete trace that decodes" {
    build_zoo
    for name in $(grep -v '^#' "$ROOT/tests/zoo/programs/manifest.tsv" | cut -f1); do
        echo "$name"
        rm -f trace.bough
        bough record -- "$ZOO_BIN/$name" one </dev/null >/dev/null || true
        bough info | grep -q '^complete  *yes'
        bough phases --summary >/dev/null
    done
}
