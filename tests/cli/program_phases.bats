# Whole-program phases, simulation points and phase lengths.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gcc -O0 -g -static "$ROOT/tests/programs/planted_phases.c" -o planted
    # A large environment would make the C library's start a phase of its own.
    env -i "$BUILD/bough" record -o planted.bough -- ./planted
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "planted phases come back, with their functions and the branch that flips" {
    for length in 20000 100000 500000; do
        same "$(rows .cluster phases --program --interval $length planted.bough)" 0 1 2 1 0
    done
    same "$(rows 'select(.representative == 1) | [.function, (.weight * 5 | round)] | @tsv' phases --program planted.bough | sort)" \
        $'alpha\t2' $'beta\t2' $'gamma_\t1'
    same "$(summary changes_at_borders_share phases --program --function step planted.bough)" 1
    bough phases --program planted.bough >text
    grep -E '^A+B+C+B+A+$' text
    grep "borders: planted_phases.c:$(line_of '/* flips' "$ROOT/tests/programs/planted_phases.c")$" text
    same "$(bough phases --program --format json planted.bough | jq '[.rows[].mispredicts] | add')" \
        "$(summary mispredicts report --exact planted.bough)"
}

# bats test_tags=long
@test "SimPoint's files describe the same run" {
    bough export --to simpoint -o run.bb planted.bough
    same "$(awk -F'[: ]+' '{ for (i = 3; i <= NF; i += 2) sum += $i } END { print sum }' run.bb)" \
        "$(bough phases --program --format json planted.bough | jq '[.rows[].length] | add')"
    same "$(cut -d' ' -f1 run.bb.simpoints | sort -n)" \
        "$(rows 'select(.representative == 1).interval' phases --program planted.bough)"
    same "$(awk '{ sum += $1 } END { printf "%.6f", sum }' run.bb.weights)" 1.000000
}

@test "the representatives give the whole run's figure for a tenth of the work" {
    bough convert --to sbbt -o planted.sbbt planted.bough 2>/dev/null
    full=$(rows .mispredicts sim -p gshare planted.bough)
    for trace in planted.bough planted.sbbt; do
        bough sim -p gshare --simpoints --interval 200000 --format json "$trace" |
            jq -e --argjson full "$full" '.rows[0] | (.mispredicts / $full - 1 | fabs) < 0.05 and .simulated_share <= 0.1'
    done
    refuses 2 --simpoints bough sim -p gshare --simpoints --by line planted.bough
}

@test "lengths, and the misses in and between phases, on a trace worked by hand" {
    { outcomes 40 'TTTT TTTT TTTT NNNN TNTN TNTN TNTN'; for _ in 1 2 3 4 5 6 7 8 9; do outcomes 80 "$(printf 'T%.0s' {1..40})"; done; } >text
    same "$(rows '[.heat, .length, .phases] | @tsv' phases --lengths -g 4 text)" $'cold\t4\t1' $'cold\t8\t0' $'cold\t16\t2'
    same "$(rows '[.outside_longest_share * 388, .cold_outside_share * 28 | round] + [.hot_outside_share] | @csv' phases --summary -g 4 text)" 16,16,
    same "$(rows 'select(.executed > 0) | [.branches, .zone, .executed, .mispredicts] | join(" ")' phases --misses -g 4 -p always-taken text)" \
        'steady biased 360 0' 'phased biased 8 0' 'phased unbiased 8 4' 'phased change 12 6'
}
