# For the test files that use the zoo's programs.
ZOO_BIN=$BUILD/zoo

# All of them, and under a lock, since test files run side by side.
build_zoo() {
    flock "$ZOO_BIN.lock" make -s -j2 -C "$ROOT/tests/zoo/programs" OUT="$ZOO_BIN" all oracle
}
