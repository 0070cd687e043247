#!/usr/bin/env bats
load viewing

# Each branch's file, line and inline chain, against LLVM's own reading of the DWARF.
agrees_with_llvm() {
    "$@" -O2 "$CAUSES" -o app
    record app 1000
    bough branches --all --module app --format json app.bough |
        jq '[.rows[] | select(.line)]' >rows.json
    [ "$(jq '[.[] | select(.inlined_at)] | length' rows.json)" -ge 2 ]
    jq -r '.[] | "\(.file):\(.line) < \(.inlined_at // "")" | rtrimstr(" < ")' rows.json |
        sed 's,/[^ ]*/,,g' >ours
    jq -r '.[].address' rows.json | llvm-symbolizer-19 -e app --output-style=JSON |
        jq -r '[.Symbol[] | "\(.FileName):\(.Line)"] | join(" < ")' | sed 's,/[^ ]*/,,g' >theirs
    diff ours theirs
}

@test "gcc, DWARF 4" { agrees_with_llvm g++ -gdwarf-4; }
@test "gcc, DWARF 5" { agrees_with_llvm g++ -gdwarf-5; }
@test "clang, DWARF 4" { agrees_with_llvm clang++-19 -gdwarf-4; }
@test "clang, DWARF 5" { agrees_with_llvm clang++-19 -gdwarf-5; }

hottest_place() {
    rows '"\(.function) \(.line)"' branches --module app app.bough | head -n 1
}

build_stripped() {
    printf 'volatile int n;\nint main(void) {\n while (++n < 999) {}\n}\n' >app.c
    gcc -O1 -g -Wl,--build-id app.c -o app
    objcopy --only-keep-debug app app.debug
    strip app
}

@test "lines from a linked debug file outlive the build" {
    build_stripped
    objcopy --add-gnu-debuglink=app.debug app
    record app
    rm app app.debug
    same "$(hottest_place)" 'main 3'
}

@test "a debug file installed later is used only if its build id matches" {
    build_stripped
    record app
    export BOUGH_DEBUG_DIR=$PWD/debug
    same "$(hottest_place)" 'null null'
    id=$(readelf -n app | sed -n 's/.*Build ID: //p')
    installed=debug/.build-id/${id:0:2}/${id:2}.debug
    install -D app.debug "$installed"
    same "$(hottest_place)" 'main 3'

    sed -i '1s/^/\n/' app.c
    gcc -O1 -g -Wl,--build-id app.c -o app
    same "$(hottest_place)" 'main 3'
    cp app "$installed"
    same "$(hottest_place)" 'null null'
}

@test "addresses are objdump's, and stubs and C++ functions have names" {
    g++ -O2 "$CAUSES" -o app
    record app 1000
    objdump -d --no-show-raw-insn app | awk '$2 ~ /^j/ { sub(":", "", $1); print "0x" $1 }' >jumps
    bough dump --module app app.bough | cut -d' ' -f1 | sort -u >ours
    [ -s ours ]
    same "$(grep -cvxFf jumps ours)" 0
    same "$(rows .function branches --function every_fifth app.bough)" 'every_fifth(long)'
    same "$(rows .kind branches --all --function printf@plt app.bough | head -n 1)" indirect-jump
}
