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
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# render FILE: the page's document once its scripts have run.
render() {
    local as_root=()
    [ "$(id -u)" -ne 0 ] || as_root=(--no-sandbox)
    chromium --headless "${as_root[@]}" --disable-gpu --disable-background-networking \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$BATS_TEST_TMPDIR" \
        --virtual-time-budget=1000 --dump-dom "file://$PWD/$1"
}

@test "a sweep's page plots each result against its storage" {
    bough sim -p gshare:bits=4..6 --html sweep.html --format json =app.bough >sweep.json
    { cat sweep.html && echo '<script>document.body.textContent = "SEEN:" + JSON.stringify(
        Object.values(Chart.instances)[0].data.datasets[0].data.map(point => point.y))</script>'; } >used.html
    render used.html | sed -n 's/.*<body>SEEN:\([^<]*\).*/\1/p' >plotted.json
    # The page keeps six digits.
    jq -se '[.[0], [.[1].rows[].mpki]] | transpose | length == 3 and all(.[0] / .[1] - 1 | fabs < 1e-5)' \
        plotted.json sweep.json
}

@test "the page works in a browser and keeps names as text" {
    bough report --html page.html =app.bough
    { cat page.html && echo '<script>' && cat "$ROOT/tests/programs/use_page.js" && echo '</script>'; } >used.html
    render used.html | sed -n 's/.*<body>SEEN:\([^<]*\).*/\1/p' | base64 -d >seen
    jq -c . seen
    jq -e '.title | startswith("=1+1\\x1b[31m.c:3 in </script>")' seen
    same "$(jq -r .source seen)" '    if (x >> 63) sink = 1; // </script><img src=x>'
    same "$(jq -c '[.redrawn, .focusedRow, .sorted, .found, .markup]' seen)" '[4,1,true,1,0]'
}

@test "the page shows program phases, a function's graph and memory phases" {
    bough record --memory -o memory.bough -- ./=app
    bough report --html views.html --module =app memory.bough >/dev/null
    render views.html | sed '/<script id="data"/,$d' >seen
    grep -E '<p>[0-9]+ phases? in [0-9]+ intervals' seen >/dev/null
    grep -F '<option>&lt;/script&gt; (edges are' seen >/dev/null
    grep -F 'src="data:image/svg+xml,' seen >/dev/null
    grep -F '<td>store value</td>' seen >/dev/null
}

@test "the page holds no source that only the trace names" {
    cp =app gone && record gone && rm gone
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
    refuses 2 'the trace itself' bough report --html =app.bough - <=app.bough
}
