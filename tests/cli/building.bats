# bough cc in place of clang, on real projects.
load compiling

@test "Duktape builds through a parallel Make, with a static library and dependency files" {
    cat >Makefile <<END
CFLAGS = -MMD -I/usr/share/duktape
app: $BENCH/duktape.c libduk.a; \$(CC) \$(CFLAGS) \$^ -lm -o \$@
libduk.a: duk.o; ar rc \$@ \$^
duk.o: /usr/share/duktape/duktape.c; \$(CC) \$(CFLAGS) -c \$< -o \$@
END
    make -j2 CC="bough cc --instrument"
    grep -q duk_config.h duk.d
    cc -I/usr/share/duktape "$BENCH/duktape.c" -lduktape -o plain
    echo 'var s = 0; try { null.x } catch (e) { s = e.name } s + JSON.stringify([3, 1, 2].sort())' >a.js
    same "$(./app a.js 1 1)" "$(./plain a.js 1 1)"
    rows .file branches | grep -c '\.c$'
}

@test "stb builds through autotools, and its counts equal LLVM's own" {
    cp "$BENCH/images.c" .
    printf '%s\n' 'AC_INIT(images, 1)' 'AM_INIT_AUTOMAKE(foreign)' AC_PROG_CC 'AC_CHECK_LIB(m, pow)' \
        'AC_CHECK_FUNC(no_such_function, AC_MSG_ERROR(linked))' 'AC_CONFIG_FILES(Makefile)' AC_OUTPUT >configure.ac
    printf '%s\n' 'bin_PROGRAMS = images' >Makefile.am
    autoreconf -i
    ./configure CC="bough cc --instrument" CFLAGS=-g
    make
    /usr/bin/python3 -c 'import random, struct, sys, zlib
random.seed(1)
def chunk(body): return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
rows = b"".join(bytes([y % 5]) + bytes(random.randrange(9) for _ in range(96)) for y in range(32))
sys.stdout.buffer.write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", 32, 32, 8, 2, 0, 0, 0))
    + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND"))' >noise.png

    clang-19 -O1 -c -emit-llvm images.c -o plain.bc
    bough rewrite --label plain.bc -o labelled.bc
    opt-19 -passes=pgo-instr-gen,instrprof labelled.bc -o counted.bc
    clang-19 -c counted.bc && clang-19 -fprofile-generate counted.o -lm -o counted
    same "$(./images noise.png)" "$(LLVM_PROFILE_FILE=raw ./counted noise.png)"
    llvm-profdata-19 merge raw -o merged
    opt-19 -passes=pgo-instr-use -pgo-test-profile-file=merged -S labelled.bc |
        "$ROOT/tests/programs/llvm_counts.py" | sort -n >theirs

    bough rewrite --instrument labelled.bc -o traced.bc
    bough cc --instrument traced.bc -lm -o traced
    BOUGH_TRACE_FORMAT=halt BOUGH_TRACE=minimal ./traced noise.png
    awk '$2 >= 0 { taken[$1] += $2; other[$1] += !$2 } END { for (n in taken) print n, taken[n], other[n] }' \
        minimal | sort -n | diff - theirs
    [ "$(wc -l <theirs)" -gt 300 ]
}

@test "nlohmann/json builds through CMake, and throws as it did" {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p CXX)' "add_executable(json $BENCH/json.cc)" >CMakeLists.txt
    CXX="bough c++ --instrument" cmake -S . -B out -G Ninja
    cmake --build out
    echo '{"a": [1, 2.5, "é"], "b": null}' >a.json
    clang++-19 "$BENCH/json.cc" -o plain
    same "$(out/json a.json 2)" "$(./plain a.json 2)"
    bough paths --edges --format json | jq -e 'all(.rows[]; .executed == .on_paths + .apart)'
}

@test "diagnostics are clang's own, and a failed compile leaves nothing" {
    echo 'int f(void) { int unused; }' >warns.c
    same "$(bough cc --instrument -Wall -c warns.c 2>&1)" "$(clang-19 -Wall -c warns.c 2>&1)"
    echo 'int f(' >warns.c
    mkdir scratch
    TMPDIR=scratch run -1 bough cc --instrument -c warns.c
    same "$output" "$(clang-19 -c warns.c 2>&1)"
    same "$(ls . scratch | xargs)" ".: scratch warns.c scratch:"
}

@test "a failed link fails, also under a parent that ignores SIGCHLD" {
    echo 'int absent(void); int main(void) { return absent(); }' >unlinked.c
    run -1 bough cc --instrument unlinked.c
    run -1 env --ignore-signal=CHLD bough cc --instrument unlinked.c
    [[ $output == *"undefined reference"* ]]
}

@test "bad usage and a missing compiler get one line" {
    echo 'not bitcode' >bad.bc
    refuses 2 --instrument bough cc -c a.c
    refuses 2 FILE:LINE bough cc --instrument --branch a.c a.c
    refuses 2 'not LLVM 19 IR' bough rewrite --label bad.bc -o out.bc
    [ ! -e out.bc ]
    cp "$BUILD/bough" alone
    refuses 2 llvm-19-dev ./alone cc --instrument a.c
}
