#!/usr/bin/env bats
load viewing

# A program whose costliest branch has markup, a formula and an escape in its names and source.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    source=$'=1+1\e[31m.c'
    cat >"$source" <<'END'
volatile int sink;
__attribute__((noinline)) void toss(unsigned long x) {
    if (x >> 63) sink = 1; // </script><img src=x>
}
int main(void) {
    for (unsigned long i = 0, x = 1; i < 99999; i++) toss(x = x * 6364136223846793005 + 1);
}
END
    gcc -O1 -g "./$source" -o =app
    objcopy --redefine-sym 'toss=</script><img/src=x>' =app
    record '=app'
    bough record --memory -o memory.bough -- ./=app
    bough report --html page.html --format json memory.bough >report.json
    bough functions --format json memory.bough >functions.json
    bough report --html filtered.html --module =app =app.bough >/dev/null
    bough sim -p gshare:bits=4..9,history=1..4 -p bimodal:bits=4..6 -p always-taken -p btb --html sweep.html --format json =app.bough >sweep.json
    mkdir new && sed 's/if (x >> 63) sink = 1/sink = x >> 63/' "$source" >"new/$source"
    (cd new && gcc -O1 -g "./$source" -o =app && objcopy --redefine-sym 'toss=</script><img/src=x>' =app && record '=app')
    bough diff --html diff.html --by function --format json =app.bough new/=app.bough >diff.json
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "the pages work in Chromium" { /usr/bin/python3 -B "$ROOT/tests/browser/use_pages.py" chromium; }
# bats test_tags=long
@test "the pages work in Firefox" { /usr/bin/python3 -B "$ROOT/tests/browser/use_pages.py" firefox; }

# bats test_tags=long
@test "a large run's page, and one of a trace with only outcomes, open" {
    bough record -o large.bough -- "$(gcc -print-prog-name=cc1)" -quiet -O2 -o /dev/null <<<'int f(int x) { return x / 7; }'
    bough report --html large.html large.bough >/dev/null
    grep -qF 'type="application/zlib"' large.html
    outcomes 0x400 "$(printf '110%.0s' {1..200})" >bare.txt
    bough report --html bare.html bare.txt >/dev/null
    PYTHONPATH=$ROOT/tests/browser /usr/bin/python3 -B - <<'END'
from browsers import Chromium
with Chromium() as browser:
    for page in ("large.html", "bare.html"):
        for address in ("#view=time", "#function=0", "#branch=0", ""):
            browser.open(page, address)
        assert len(browser.rows("#branches")) == (10 if page == "large.html" else 1)
END
}

@test "the page holds no source that only the trace names" {
    cp ./=app gone && record gone && rm gone
    bough report --html gone.html gone.bough | grep -F 'if (x >> 63)'
    same "$(grep -cF 'if (x >> 63)' gone.html)" 0
}

@test "names stay text in terminals and spreadsheets" {
    for command in report branches phases; do
        for format in text csv json; do
            bough "$command" --format "$format" =app.bough >out
            grep -F '=1+1' out >/dev/null
            same "$(grep -c $'\e' out)" 0
        done
    done
    bough report --format csv =app.bough | sed -n 2p | grep "^'=app,"
}

@test "a failure leaves an earlier page and the trace alone" {
    echo earlier >kept.html
    echo 'not a trace' >bad
    refuses 2 bad bough report --html kept.html bad
    same "$(cat kept.html*)" earlier
    refuses 2 'cannot write' bough report --html absent/page.html =app.bough
    refuses 2 'the trace itself' bough report --html =app.bough =app.bough
    refuses 2 'the trace itself' bough diff --html =app.bough memory.bough =app.bough
    refuses 2 'the trace itself' bough report --html =app.bough - <=app.bough
}
