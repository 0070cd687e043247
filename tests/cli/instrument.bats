# bough cc --instrument: labels, routines and the default runtime.
load compiling

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    bough c++ --instrument -O2 -c "$LIFETIMES" -o lifetimes.o
    bough c++ --instrument lifetimes.o -o lifetimes
    cat >spins.c <<'END'
#include <errno.h>
#include <stdio.h>
#include <string.h>
static unsigned long runs[4096], calls, returns, spins;
void _bt_startup(void) { dprintf(1, "startup "); }
void _bt_call(void) { calls++; errno = 0; }
void _bt_return(void) { returns++; errno = 0; }
void _bt_record(unsigned brnum, int cond) { runs[brnum]++; errno = 0; }
void _bt_describe(unsigned brnum, const char *where, const char *function)
{
    spins += strcmp(function, "spin") ? 0 : runs[brnum];
}
void _bt_cleanup(void) { dprintf(1, "%lu spins, %lu open\n", spins, calls - returns); }
END
    gcc -c spins.c
    bough c++ --instrument lifetimes.o spins.o -o analysed
}

@test "the trace is whole and exact however control enters and leaves" {
    for case in return=117 exit=17 _exit=13 exec=13 longjmp=117 throw=117 signal=127 threads=1200117; do
        echo "$case"
        rm -f trace*.bough
        "$BATS_FILE_TMPDIR/lifetimes" "${case%=*}"
        same "$(spins)" "${case#*=}"
        same "$(bough dump --function spin | wc -l)" "${case#*=}"
        same "$(summary complete info)" true
        bough paths --edges --format json | jq -e 'all(.rows[]; .executed == .on_paths + .apart)'
    done
    same "$(summary threads info)" 5
}

@test "the runtime's own thread changes no trace, and keeps no process alive" {
    cat >busy.c <<'END'
#include <pthread.h>
static void (*volatile unseen_exit)(void *) = pthread_exit;
static volatile int sum;
__attribute__((noinline)) void spin(int count) { for (int i = 0; i < count; i++) sum += i; }
int main(int argc, char **argv)
{
    spin(1000000);
    if (argv[1][0] == 'u')
        unseen_exit(0);
    if (argv[1][0] == 'p')
        pthread_exit(0);
}
END
    bough cc --instrument -O1 -fno-unroll-loops busy.c -o busy
    for ending in return pthread_exit unseen; do
        BOUGH_TRACE=alone.bough BOUGH_TRACE_THREAD=0 ./busy $ending
        timeout 20 ./busy $ending
        same "$(spins) $(summary complete info)" "1000001 true"
        cmp <(bough dump alone.bough) <(bough dump)
    done
}

@test "a child and a later run each get a trace of their own" {
    "$BATS_FILE_TMPDIR/lifetimes" fork
    same "$(spins; spins trace.1.bough)" 117 104
    "$BATS_FILE_TMPDIR/lifetimes" exit
    same "$(spins; spins trace.2.bough)" 17 117
    mkdir many
    seq 40 | BOUGH_TRACE=many/t.bough xargs -P 8 -n 1 "$BATS_FILE_TMPDIR/lifetimes"
    same "$(for trace in many/*; do spins "$trace"; done | uniq -c | xargs)" "40 117"
}

@test "routines from another compiler replace the trace, and errno survives them" {
    same "$("$BATS_FILE_TMPDIR/analysed" threads)" "startup 1200117 spins, 0 open"
    same "$("$BATS_FILE_TMPDIR/analysed" exit)" "startup 17 spins, 1 open"
    same "$("$BATS_FILE_TMPDIR/analysed" longjmp)" "startup 117 spins, 6 open"
    same "$("$BATS_FILE_TMPDIR/analysed" fork)" "startup 117 spins, 0 open" "117 spins, 0 open"
    [ ! -e trace.bough ]
}

@test "routines are found in a static or a shared library" {
    ar rc libspins.a "$BATS_FILE_TMPDIR/spins.o"
    gcc -shared -fPIC "$BATS_FILE_TMPDIR/spins.c" -o libshared.so
    for library in libspins.a ./libshared.so; do
        bough c++ --instrument "$BATS_FILE_TMPDIR/lifetimes.o" "$library" -o app
        same "$(./app exit)" "startup 17 spins, 1 open"
    done
}

@test "a trace can be piped, and the minimal trace reads back" {
    same "$(BOUGH_TRACE_FD=3 "$BATS_FILE_TMPDIR/lifetimes" 3>&1 | spins -)" 117
    BOUGH_TRACE=native "$BATS_FILE_TMPDIR/lifetimes"
    BOUGH_TRACE=minimal BOUGH_TRACE_FORMAT=halt "$BATS_FILE_TMPDIR/lifetimes"
    same "$(head -n 1 minimal)" "0 -1"
    same "$(bough dump minimal | cut -d' ' -f2)" "$(bough dump native | cut -d' ' -f2)"
    printf 'number,direction\r\n\r\n10,1\r\n0,-1\r\n10,0\r\n' >saved
    same "$(rows '[.address, .executed, .taken] | @tsv' branches saved)" $'0xa\t2\t1'
    echo '10 -3' >>saved
    refuses 2 'line 6' bough branches saved
}

@test "a trace that cannot be written costs one line, and the program runs on" {
    for setting in BOUGH_TRACE=/dev/full BOUGH_TRACE=absent/t BOUGH_TRACE_FD=99 BOUGH_TRACE_FORMAT=xml; do
        refuses 0 trace env "$setting" "$BATS_FILE_TMPDIR/lifetimes"
    done
}

@test "switches, callees and memory reach their routines, compiled in or replayed" {
    write_small
    cat >more.c <<'END'
#include <stdio.h>
#include <string.h>
static int ways[8], entries[4096], stores;
void _bt_multiway(unsigned brnum, unsigned way) { ways[way]++; }
void _bt_enter(unsigned function) { entries[function]++; }
void _bt_store(unsigned long long address, unsigned size) { stores += size == 4; }
void _bt_name(unsigned function, const char *name) { printf("%s %d\n", name, entries[function]); }
void _bt_cleanup(void) { for (int i = 0; ways[i]; i++) printf("way %d\n", ways[i]); if (stores) printf("%d stores\n", stores); }
END
    cc -c more.c
    bough cc --instrument -O1 small.c more.o -o app
    bough cc --instrument -O1 small.c -o traced && ./traced
    expected=("main 1" "odd 10" "pick 10" "way 2" "way 2" "way 2" "way 4")
    same "$(./app | sort)" "${expected[@]}"
    same "$(bough replay --analysis more.c | sort)" "${expected[@]}"
    bough cc --instrument --memory -O1 small.c more.o -o app
    same "$(./app | tail -n 1)" "16 stores"
}

@test "functions, files and single branches can be chosen, and can share a number" {
    write_small
    chosen() {
        bough cc --instrument -O1 "$@" small.c -o app
        BOUGH_TRACE_FORMAT=halt BOUGH_TRACE_FD=1 ./app | awk '$2 >= 0 { print $1 }' | sort | uniq -c | xargs
    }
    same "$(chosen --function odd)" "10 1000 10 1001"
    same "$(chosen --branch small.c:4)" "10 1000"
    same "$(chosen --branch small.c:3=7 --branch small.c:4=7)" "20 7"
    same "$(chosen --file 'sm*.c')" "$(chosen)"
    same "$(chosen --file other.c)" ""
    bough cc --instrument --function main -O1 -S small.c -o chosen.s
    clang-19 -O1 -S small.c -o plain.s
    same "$(sed -n '/^odd:/,/^.Lfunc_end/p' chosen.s | grep -v '^ *#' | sed 's/ *#.*//')" \
        "$(sed -n '/^odd:/,/^.Lfunc_end/p' plain.s | grep -v '^ *#' | sed 's/ *#.*//')"
}

@test "numbers are unique across files and libraries, and the same in every build" {
    for name in a b c; do
        echo "volatile int ${name}_sink; void $name(int i) { if (i) ${name}_sink = 1; }" >$name.c
    done
    echo 'void a(int), b(int), c(int); int main(void) { a(1); b(1); c(1); }' >main.c
    for round in 1 2; do
        bough cc --instrument -O1 -shared -fPIC c.c -o libc_.so
        bough cc --instrument -O1 main.c a.c b.c ./libc_.so -o app
        BOUGH_TRACE_FORMAT=halt BOUGH_TRACE_FD=1 ./app | awk '$2 >= 0' >$round
    done
    same "$(sort -u 1 | wc -l)" 3
    cmp 1 2
    ./app
    same "$(rows '.module + " " + .function' branches | sort)" "app a" "app b" "libc_.so c"
}

@test "an AArch64 program writes a trace that reads here" {
    write_small
    bough cc --instrument --target=aarch64-linux-gnu -fuse-ld=lld -static -O1 small.c -o app
    qemu-aarch64 ./app
    same "$(rows '[.line, .executed] | @tsv' branches --function odd | sort)" $'3\t10' $'4\t10'
}
