# Shared by the tests of the compiler.
load viewing

export BENCH=$ROOT/bench/programs LIFETIMES=$ROOT/tests/programs/lifetimes.cc

# spins [TRACE]: how often the branch of spin() ran.
spins() {
    bough branches --function spin --format json "$@" | jq '[.rows[].executed] | add'
}

# A program with a switch, two branches on lines 3 and 4, and a function without any.
write_small() {
    cat >small.c <<'END'
volatile int sink;
__attribute__((noinline)) void odd(int i) {
    if (i & 1) sink = 1;
    if (i > 6) sink = 2;
}
__attribute__((noinline)) void pick(int i) {
    switch (i % 5) { case 0: sink = 3; break; case 1: sink++; break; case 2: sink--; sink--; }
}
int main(void) {
    for (int i = 0; i < 10; i++) { odd(i); pick(i); }
}
END
}
