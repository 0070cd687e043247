# Functions and modules have the names that people know, and lines are right or absent.
load viewing

HOT=$ROOT/tests/programs/hot.c

teardown() {
    [ -z "${server:-}" ] || kill "$server"
}

# The place of hot.c's coin toss in app.bough.
toss() {
    rows 'select(.executed == 100000 and .taken_share > 0.3 and .taken_share < 0.7)
          | "\(.function) \(.line) \(.inlined_at // "" | sub(".*/"; ""))"' branches --module app app.bough
}

functions() {
    rows .function branches "$@" | sort -u | paste -sd' '
}

@test "a function that the linker dropped leaves no lines over live code" {
    {
        echo 'volatile int v;'
        echo 'int main(void) { for (int i = 0; i < 100000; i++) if (v) v = i; return 0; }'
        echo 'void unused(void) {'
        seq 600 | sed 's/.*/v = v * 3 + &;/'
        echo '}'
    } >gc.c
    for compiler in gcc 'gcc -fuse-ld=gold' 'clang-19 -fuse-ld=lld'; do
        $compiler -O2 -g -ffunction-sections -Wl,--gc-sections gc.c -o app
        record app
        same "$(rows .line branches --all --module app app.bough | sort -u | paste -sd' ')" '2 null'
    done
}

@test "lines are read in every form of DWARF" {
    for flags in -gz -gz=zlib-gnu -gdwarf64 -gdwarf-2 -gsplit-dwarf '-gsplit-dwarf -gdwarf-4' -flto; do
        # shellcheck disable=SC2086
        gcc -O1 -g $flags "$HOT" -o app
        record app
        same "$(toss)" 'total 7 hot.c:14'
    done
    for flags in -gdwarf64 -fpseudo-probe-for-profiling '-fdebug-info-for-profiling -mllvm -enable-fs-discriminator'; do
        # shellcheck disable=SC2086
        clang-19 -O2 -fno-unroll-loops -g $flags "$HOT" -o app
        llvm-objcopy-19 --compress-debug-sections=zstd app
        record app
        same "$(toss)" 'total 7 hot.c:14'
    done
}

@test "symbols are read from .gnu_debugdata" {
    gcc -O1 "$HOT" -o app
    objcopy --only-keep-debug app mini
    xz mini
    strip app
    objcopy --add-section .gnu_debugdata=mini.xz app
    record app
    same "$(toss)" 'total null '
}

@test "debug information that cannot be read is said to be so, also when the program is gone" {
    gcc -O1 -g -gsplit-dwarf "$HOT" -o app
    rm ./*.dwo
    record app
    same "$(toss 2>warning)" 'total 7 '
    grep -F 'app: a .dwo file cannot be read' warning
    gcc -O1 -g "$HOT" -o app
    printf '\x10\0\0\0\x63\0 and so on, and on' >junk
    objcopy --update-section .debug_line=junk app
    record app
    rm app
    same "$(toss 2>warning)" 'total null '
    grep -F 'app: a line table in its debug information cannot be read' warning
}

@test "Rust's names are the source's, in both schemes" {
    command -v rustc || skip "needs rustc"
    echo '#[inline(never)] fn odd<T: Into<u64>>(n: T) { for i in 0..n.into() { if i % 7 == 0 { println!(); } } }
          fn main() { odd(std::env::args().count() as u32 * 50) }' >app.rs
    for flags in '' -Csymbol-mangling-version=v0; do
        rustc -O $flags app.rs
        record app
        [[ $(functions --function app::odd app.bough) =~ ^app::odd(::<u32>)?$ ]]
    done
}

@test "an ABI tag may be left out, in a view and when recording" {
    printf '%s\n' '#include <string>' \
        '__attribute__((noinline)) std::string greet(int n) { std::string s; while (n--) s += "a"; return s; }' \
        'int main(int n, char **) { return greet(100 * n).size() != 100; }' >app.cc
    g++ -O1 app.cc -o app
    bough record --start-at greet --function greet -- ./app
    for name in greet 'greet(int)' 'greet[abi:cxx11]'; do
        same "$(functions --function "$name")" 'greet[abi:cxx11](int)'
    done
}

@test "generated code has the names of a perf map or a jitdump, which the trace keeps" {
    command -v node || skip "needs node"
    echo 'function countBig(n) { let t = 0; for (let i = 0; i < n; i++) if (i % 7 > 3) t++; return t }
          for (let r = 0; r < 20; r++) countBig(50000); console.log(process.pid)' >coin.js
    for flag in --perf-basic-prof --perf-prof; do
        pid=$(bough record -- node $flag --no-concurrent-recompilation coin.js)
        rm -f "/tmp/perf-$pid.map" ./*.dump
        [ "$(rows .executed branches --function countBig | sort -n | tail -1)" -gt 100000 ]
    done
}

@test "filters add up, and a module answers to the name that it was started by" {
    gcc -O1 -g "$HOT" -o app
    ln -s app server
    bough record -- sh -c ./server >/dev/null
    same "$(functions --function main --function total --module server --module 'libc.*')" 'main total'
    bough record --module server --module absent --function main --function total -- ./server 2>warning
    same "$(functions)" 'main total'
    grep -F -- '--module absent matches nothing' warning
    bough convert --to bough -o copy trace.bough
    same "$(functions --module server copy)" 'main total'
}

@test "a filter that matches nothing suggests what was meant" {
    gcc -O1 -g "$HOT" -o app
    record app
    complaint() { bough "$@" 2>&1 >/dev/null; }
    complaint branches --function main --function totla app.bough | grep -F -- '--function totla; did you mean total'
    complaint branches --module libc app.bough | grep -F 'did you mean libc.so.6'
    complaint branches --function consider app.bough | grep -F 'inlined into total'
    complaint branches --function total --module 'libc*' app.bough | grep -F 'both --module and --function'
    complaint record --function Total -- ./app | grep -F 'did you mean total'
}

@test "stripped code is grouped by its unwind table, after the program is gone" {
    gcc -O1 "$HOT" -o app
    start=$(nm app | awk '$3 == "total" { sub(/^0*/, "", $1); print $1 }')
    record app
    expected=$(rows .address branches --all --function total app.bough)
    strip app
    record app
    rm app
    same "$(rows .address branches --all --function "app+0x$start" app.bough)" "$expected"
    same "$(functions --function "app+0x$start" app.bough)" null
}

@test "a mapped folder supplies sources that have moved" {
    mkdir old
    cp "$HOT" old/hot.c
    gcc -O1 -g "$PWD/old/hot.c" -o app
    record app
    mv old new
    line=$(sed -n '7s/^ *//p' "$HOT")
    bough report app.bough | grep -F 'hot.c is missing'
    bough report --source-map /absent=/ --source-map "$PWD/old/=new" app.bough | grep -F "$line"
    bough report --source-map "$PWD/ol=ne" app.bough | grep -F 'hot.c is missing'
    refuses 2 OLD=NEW bough report --source-map new app.bough
}

@test "debuginfod supplies lines and sources, only when it is named" {
    cp "$HOT" hot.c
    gcc -O1 -g -Wl,--build-id hot.c -o app
    folder=served/buildid/$(readelf -n app | sed -n 's/.*Build ID: //p')
    install -D app "$folder/debuginfo"
    install -D hot.c "$folder/source$PWD/hot.c"
    strip app
    record app
    rm hot.c
    (cd served && exec /usr/bin/python3 "$ROOT/tests/programs/debug_server.py" ../port 2>../log 3>&-) &
    server=$!
    await test -e port
    export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    same "$(toss)" 'null null '
    [ ! -s log ]
    DEBUGINFOD_URLS=http://127.0.0.1:$(cat port)
    export DEBUGINFOD_URLS
    same "$(toss)" 'total 7 hot.c:14'
    rm app
    bough report app.bough | grep -F "$(sed -n '7s/^ *//p' "$HOT")"
}
