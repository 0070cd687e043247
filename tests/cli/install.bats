# An installed tree works once it has been moved.
load viewing

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    DESTDIR=$PWD/stage cmake --install "$BUILD" --prefix /opt/first >/dev/null
    mv stage/opt/first moved
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    PATH=$PWD/moved/bin:$PATH
}

@test "recording, plug-ins and the compiler work" {
    same "$(realpath "$(command -v bough)")" "$PWD/moved/lib/bough/bough"
    bough run -- true 2>&1 | grep mispredictions
    [ "$(rows .branches sim -p moved/share/doc/bough/examples/gshare.c)" -gt 1000 ]
    echo 'int main(int n, char **words) { while (--n) {} }' >app.c
    bough cc --instrument app.c -o app && BOUGH_TRACE=compiled ./app 1 2
    same "$(summary conditional_branches info compiled)" 3
}

@test "the library is found through pkg-config, and exports only its own names" {
    # shellcheck disable=SC2046
    cc moved/share/doc/bough/examples/read_trace.c $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs bough) \
        -Wl,--allow-shlib-undefined -o reader
    readelf -d reader | grep -F '[libbough.so.0]'
    nm -D --defined-only moved/lib/libbough.so | awk '$2 == "T" { print $3 }' >names
    grep -x bough_reader_open names
    run -1 grep -v '^bough_' names
}

@test "each command has a manual page and completes, as do its options" {
    # shellcheck disable=SC1091
    source moved/share/bash-completion/completions/bough
    COMP_WORDS=(bough '')
    COMP_CWORD=1
    _bough bough
    [ "${#COMPREPLY[@]}" -gt 15 ]
    for command in "${COMPREPLY[@]}"; do
        [ -s "moved/share/man/man1/bough-$command.1" ]
    done
    COMP_WORDS=(bough phases --gr)
    COMP_CWORD=2
    _bough bough
    same "${COMPREPLY[*]}" --granularity
}

@test "zsh completes them too" {
    cat >press-tab.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($PWD/moved/share/zsh/vendor-completions \$fpath); autoload compinit; compinit -uD; echo re''ady"
zpty -r shell seen '*ready*'
zpty -w shell $'bough supe\t--unr\t\C-aprint -r -- got:'
zpty -r shell seen '*'$'\n''got:bough*'$'\n'
print -r -- $seen
END
    TERM=xterm timeout 30 zsh -f press-tab.zsh | grep -F 'got:bough superblocks --unroll'
}
