# No command loses a file or leaves one behind, and damage to a container is noticed.
load common

setup() {
    mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR" || return
    awk 'BEGIN { srand(1); for (i = 0; i < 2000; i++) printf "%x %s\n", 4096 + 4 * int(rand() * 50), rand() < .5 ? "t" : "n" }' >plain
}

# keeps FILE STATUS TEXT COMMAND...: the command is refused, and the file is as it was.
keeps() {
    local before
    before=$(cksum <"$1")
    refuses "${@:2}"
    [ "$(cksum <"$1")" = "$before" ]
}

branches() {
    bough info --format json "$1" | jq .summary.conditional_branches
}

on_network_disk() {
    [ -e faulty.so ] || cc -D_GNU_SOURCE -shared -fPIC "$ROOT/tests/programs/faulty_files.c" -o faulty.so
    ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/faulty.so "$@"
}

@test "no output replaces an input, by any of its names" {
    bough convert --to bough -o t.bough plain
    ln -s t.bough soft
    ln t.bough hard
    for name in t.bough ./work/../t.bough soft hard; do
        keeps t.bough 2 'the trace itself' bough sim -p gshare --html "$name" t.bough
        keeps t.bough 2 'the trace itself' bough convert --to text -o "$name" t.bough
        keeps t.bough 2 'the trace itself' bough correlate -o "$name" t.bough
        keeps t.bough 2 'the trace itself' bough export --to simpoint -o "$name" t.bough
    done
    cp "$ROOT/examples/gshare.c" mine.c
    keeps mine.c 2 "a predictor's source" bough sim -p mine.c:BITS=4 --html mine.c plain
    keeps mine.c 2 "a predictor's source" bough report -p ./mine.c --html mine.c plain
}

@test "only a trace replaces a trace, of any format" {
    bough convert --to bough -o trace.bough plain
    bough convert --to sbbt -o other.sbbt.zst plain
    head -c 100 trace.bough >short.bough
    for victim in other.sbbt.zst short.bough plain; do
        keeps $victim 2 'is a trace' bough sim -p gshare --html $victim trace.bough
        keeps $victim 2 'is a trace' bough report --html $victim
        keeps $victim 2 'is a trace' bough export --to callgrind -o $victim
    done
    bough convert --to bough -o short.bough plain
    cmp trace.bough short.bough
}

@test "pages and exports replace their own earlier results, and not the recorded program" {
    echo 'int main(int n, char **v) { while (n < 999) n += 2; return 0; }' | cc -g -x c - -o app
    bough record -- ./app
    for _ in 1 2; do
        bough report --html page >/dev/null
        for format in bolt llvm-sample callgrind simpoint; do
            bough export --to $format -o $format
        done
    done
    keeps app 2 'the recorded program' bough export --to bolt -o app
    keeps app 2 'the recorded program' bough report --html app
}

@test "a recording replaces neither its program nor the program's files" {
    cp /bin/true app
    keeps app 125 'is the program;' bough record -o app -- ./app
    PATH=$PWD:$PATH keeps app 125 'is the program;' bough run --html app -- app
    echo precious >in.txt
    for word in in.txt --file=in.txt -fin.txt @in.txt; do
        keeps in.txt 125 "the program's arguments" bough record -o in.txt -- true "$word"
    done
    # shellcheck disable=SC2094
    keeps in.txt 125 'standard input' bough record -o in.txt -- cat <in.txt
}

@test "run refuses a bad page before the program starts" {
    refuses 125 'cannot write' bough run --html absent/page.html -- touch ran
    refuses 125 'cannot write' bough run --html work -- touch ran
    refuses 125 'two outputs' bough run -o t --html ./t -- touch ran
    [ ! -e ran ] && [ ! -e t ]
}

@test "a trace that loses its name says so, and one whose name is taken is kept" {
    wait='until [ -e work/t.bough ]; do :; done'
    refuses 125 'was removed' bough record -o work/t.bough -- sh -c "$wait; rm work/t.bough"
    refuses 125 'something else wrote' bough record -o work/t.bough -- sh -c "$wait; : >work/t.bough"
    rm work/t.bough
    refuses 125 'work/t.1.bough' bough record -o work/t.bough -- \
        sh -c "$wait; echo other >other; mv other work/t.bough"
    [ "$(cat work/t.bough)" = other ]
    [ "$(branches work/t.1.bough)" -gt 1000 ]
}

@test "a command that is killed leaves nothing behind" {
    mkfifo pipe
    for runner in env on_network_disk; do
        for signal in TERM KILL; do
            $runner sh -c 'echo $$ >pid; exec bough convert --to text -o work/out pipe' 3>&- &
            exec 7>pipe
            # More than the pipe holds, so that the conversion is under way.
            for _ in $(seq 100); do cat plain; done >&7
            kill -$signal "$(cat pid)"
            wait $! || true
            exec 7>&-
            [ -z "$(ls -A work)" ]
        done
    done
}

@test "a full disk, even at close, is an error that leaves the old file" {
    echo old >work/out
    keeps work/out 2 'File too large' sh -c 'ulimit -f 4; exec bough convert --to text -o work/out plain'
    FULL_AT_CLOSE=1 keeps work/out 2 'quota' on_network_disk bough convert --to text -o work/out plain
    [ "$(ls -A work)" = out ]
}

@test "a file keeps its mode and its links, and a new one follows the umask" {
    for runner in env on_network_disk; do
        install -m 600 /dev/null work/private
        ln -sf private work/link
        ln -sf fresh work/dangling
        rm -f work/fresh
        $runner bough convert --to text -o work/link plain
        (umask 027 && $runner bough convert --to bough -o work/dangling plain)
        [ "$(stat -c %a work/private) $(stat -c %a work/fresh)" = '600 640' ]
        [ "$(branches work/private) $(branches work/fresh)" = '2000 2000' ]
    done
}

@test "standard output is written where it stands" {
    echo first >log
    bough convert --to text -o /dev/stdout plain >>log
    [ "$(head -1 log) $(wc -l <log)" = 'first 2001' ]
    bough sim -p gshare --html - plain >page 2>errors
    [ "$(head -1 page) $(tail -1 page)" = '<!DOCTYPE html> </html>' ]
    [ ! -s errors ]
}

@test "predictors obeys --top 20" {
    [ "$(bough predictors --top 20 | wc -l)" -lt "$(bough predictors | wc -l)" ]
}

@test "no flipped bit or cut in a container gives a wrong trace" {
    head -200 plain >small
    for ending in gz bz2 xz zst lz4; do
        bough convert --to text -o "one.$ending" small
        /usr/bin/python3 - "one.$ending" <<'END'
import subprocess, sys
frame = open(sys.argv[1], "rb").read()
whole = frame + frame
def read(data):
    run = subprocess.run(["bough", "dump", "-"], input=data, capture_output=True)
    return run.stdout if run.returncode == 0 else None
good = read(whole)
assert good.count(b"\n") == 400
for i in [*range(0, len(whole), len(whole) // 20), *range(len(frame) - 8, len(frame) + 5)]:
    assert read(whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1:]) in (None, good), i
    assert i == len(frame) or read(whole[:i]) is None, i
END
    done
}

@test "every valid container gives all its branches" {
    for packer in gzip bzip2 xz zstd lz4; do
        { $packer <plain && $packer </dev/null && $packer <plain; } >joined
        [ "$(branches joined)" = 4000 ]
    done
    zstd --long=31 <plain >long
    lz4 -l <plain >legacy
    { printf '\x50\x2a\x4d\x18\x01\0\0\0x' && lz4 <plain; } >skippable
    { gzip <plain && head -c 512 /dev/zero; } >padded
    gzip <plain | xz >nested
    for name in long legacy skippable padded nested; do
        [ "$(branches $name)" = 2000 ]
    done
}
