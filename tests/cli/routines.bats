# Users' analysis routines, replayed and live.
load recording

EXAMPLES=$ROOT/examples/routines

@test "routines are called in order, without the header, from a file or a shared object" {
    cat >order.c <<'END'
#include <stdio.h>
void _bt_startup(void) { printf("startup"); }
void _bt_thread(unsigned thread) { printf(" thread%u", thread); }
void _bt_call(void) { printf(" call"); }
void _bt_return(void) { printf(" return"); }
void _bt_record(unsigned brnum, int cond) { printf(" branch%d", cond); }
void _bt_cleanup(void) { puts(" cleanup"); }
END
    cc -shared -fPIC order.c -o order.so
    cc -nostdlib -static -o events "$ROOT/tests/programs/events.S"
    expected='startup thread1 call branch0 return cleanup'
    run -4 bough record --analysis order.c -- ./events
    [ "$output" = "$expected" ]
    [ ! -e trace.bough ]
    run -4 bough record -- ./events
    [ "$(bough replay --analysis order.c)" = "$expected" ]
    [ "$(bough replay --analysis order.so)" = "$expected" ]
}

@test "a live analysis sees what the trace of the same run holds" {
    bough record --analysis "$EXAMPLES/minimal_trace.c" -o both.bough -- sh -c 'exec ls -l / >/dev/null' >live
    bough replay --analysis "$EXAMPLES/minimal_trace.c" both.bough | cmp - live
    awk '$2 >= 0 { print $2 ? "T" : "N" }' live | cmp - <(bough dump both.bough | cut -d' ' -f2)
}

@test "the examples count exactly, over threads, through filters and on a foreign trace" {
    run -0 bough record --function thirds --analysis "$EXAMPLES/count.c" -- "$COUNTED" 3 300000
    [ "${lines[1]}" = "1800000 branches, 1199997 taken, 0 calls, 3 returns" ]
    bough record -- "$COUNTED" 1 300
    [[ $(bough replay --analysis "$EXAMPLES/flips.c" --function thirds) == "199 flips at "*" thirds" ]]
    printf '40 T\n80 N\n40 N\n40 T\n' >text
    [ "$(bough replay --analysis "$EXAMPLES/flips.c" text)" = "2 flips at 0x40 " ]
}

@test "an analysis that cannot be used is refused before the program runs" {
    echo '40 T' >text
    echo 'int broken(' >broken.c
    echo 'int other;' >other.c
    refuses 2 'broken.c:1' bough replay --analysis broken.c text
    refuses 2 'exports none' bough replay --analysis other.c text
    refuses 2 absent.so bough replay --analysis absent.so text
    refuses 2 --analysis bough replay text
    refuses 125 'broken.c:1' bough record --analysis broken.c -- touch ran
    [ ! -e ran ]
}
