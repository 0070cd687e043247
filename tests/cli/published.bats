#!/usr/bin/env bats
# Counts published for, or checked against, the courses' and contests' own programs. The traces and
# the table of counts are not ours to ship: $BOUGH_SAMPLES names the folder that holds them.
# BOUGH_ALL_SAMPLES=1 adds the longest traces.
load common

SAMPLES=${BOUGH_SAMPLES:-$ROOT/../shared/traces}

# spec_of NAME DEFINITION: the SPEC for a row of the table, or nothing if it has no exact one.
spec_of() {
    local -a word
    read -ra word <<<"$1"
    local shift=0 init=2
    [[ $2 =~ (pc\ shift\ |pc>>)([0-9]) ]] && shift=${BASH_REMATCH[2]}
    [[ $2 =~ counters\ start\ ([0-3]) ]] && init=${BASH_REMATCH[1]}
    case $1 in
    "NCSU bimodal"*) echo "ncsu-bimodal:bits=${word[2]}" ;;
    "NCSU gshare"*) echo "ncsu-gshare:bits=${word[2]},history=${word[3]}" ;;
    "NCSU hybrid"*)
        echo "ncsu-hybrid:chooser-bits=${word[2]},bits=${word[3]},history=${word[4]},bimodal-bits=${word[5]}"
        ;;
    "UCSD tournament"*)
        echo "ucsd-tournament:history=${word[2]},local-history=${word[3]},registers=${word[4]}"
        ;;
    gshare* | bimodal*) echo "${word[0]}:bits=${word[1]},shift=$shift,init=$init" ;;
    GAg | GAs | PAs | combining | agree | bimode | yags | perceptron) echo "$1:shift=$shift" ;;
    PAg) echo "pag:history=10,shift=$shift" ;;
    "Alpha 21264") echo alpha21264 ;;
    always-taken) echo always-taken ;;
    "MBPlib Bimodal"*) echo "mbplib-bimodal:bits=${word[2]}" ;;
    "MBPlib Gshare"*) echo "mbplib-gshare:history=${word[2]},bits=${word[3]}" ;;
    TAGE-SC-L*) echo "tage-sc-l:kb=${word[1]%KB}" ;;
    ChampSim*) echo "champsim-${word[1]}" ;;
    "MBPlib example TAGE" | "CBP2025 default"*) ;;
    *) return 1 ;;
    esac
}

# matches_table GLOB...: every row for these traces is matched exactly.
matches_table() {
    [ -f "$SAMPLES/expected.tsv" ] || skip "no sample traces in $SAMPLES"
    local pattern path trace name definition instructions conditionals misses spec
    for pattern; do
        for path in "$SAMPLES"/$pattern; do
            local -a specs=()
            while IFS=$'\t' read -r trace name definition instructions _ conditionals misses _; do
                [ "$SAMPLES/$trace" = "$path" ] || continue
                spec=$(spec_of "$name" "$definition")
                [ -n "$spec" ] || continue
                specs+=(-p "$spec")
                echo "$spec $conditionals $misses $instructions"
            done <"$SAMPLES/expected.tsv" >expected
            echo "$path"
            bough sim --format json "${specs[@]}" "$path" |
                jq -r '.rows[] | "\(.predictor) \(.branches) \(.mispredicts) \(.instructions // "-")"' >actual
            diff expected actual
        done
    done
}

@test "NCSU's traces" {
    matches_table 'ncsu/*.gz'
}

@test "UCSD's traces" {
    matches_table 'cse240a/*.bz2'
}

@test "BT9 traces" {
    matches_table 'bt9/*-1.bt9*' 'bt9/*-2[4578].bt9*'
}

@test "SBBT traces" {
    matches_table 'sbbt/SHORT_MOBILE-*'
}

@test "ChampSim traces" {
    matches_table 'champsim/*'
}

@test "CBP2025 and CBP-NG traces, with and without vector instructions" {
    matches_table 'cbp2025/*'
    BOUGH_PORTABLE=1 matches_table 'cbp2025/*'
}

@test "CBP-2 traces" {
    matches_table cbp2/eon.trace.bz2 cbp2/javac.trace.bz2
}

@test "the phased branches of eon" {
    [ -f "$SAMPLES/cbp2/eon.trace.bz2" ] || skip "no sample traces in $SAMPLES"
    [ "$(bough phases --summary --format csv "$SAMPLES/cbp2/eon.trace.bz2" | cut -d, -f1-3 | tail -n 3 | xargs)" = \
        "1000,267,57 500,299,64 100,346,78" ]
}

@test "the longest traces" {
    [ -n "${BOUGH_ALL_SAMPLES:-}" ] || skip "set BOUGH_ALL_SAMPLES=1 to run these"
    matches_table 'bt9/*-[23].bt9*' 'sbbt/*oldlayout*' 'cse240a7/*.bz2' 'cbp2/[gmp]*'
}
