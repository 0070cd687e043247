# bough tune: its routes, its checks, and the user's files.
load common

setup() {
    mkdir "$BATS_TEST_TMPDIR/project" "$BATS_TEST_TMPDIR/scratch"
    cd "$BATS_TEST_TMPDIR/project" || return
    export TMPDIR=$BATS_TEST_TMPDIR/scratch
    printf 'CFLAGS = -O2 -Wall -Werror\napp: app.o\n' >Makefile
    exec </dev/null
}

# program STATEMENTS: builds one that does those, and then prints a sum.
program() {
    cat >app.c <<END
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __clang__
#define CLANG 1
#else
#define CLANG 0
#endif
int main(int argc, char **argv) {
    $1;
    long sum = 0;
    for (long i = atol(argv[1]); i > 0; i--)
        sum += rand() % 3 ? i : -1;
    printf("%ld\n", sum);
    return 0;
}
END
    make -s CC=gcc
}

state() {
    find . -type f ! -name fast -printf '%p %T@ %m ' -exec cksum {} \; | sort
}

tune() {
    bough tune --rounds 6 --format json -o fast "$@" >../result.json
}

rows() {
    jq -r "[.rows[] | $1] | join(\" \")" ../result.json
}

# bats test_tags=long
@test "every route gives a correct build, and no file of the user's changes" {
    program 'fclose(fopen("made", "w")); unlink("app.c")'
    before=$(state)
    tune --build make --time-on 2000 -- ./app 1000
    [ "$(state)" = "$before" ]
    [ "$(rows .route)" = "original bolt gcc-pgo gcc-pgo+bolt gcc-afdo clang clang-sample bough clang-pgo clang-pgo+bolt clang-pgo+bough clang-pgo+bough+bolt" ]
    [ "$(rows 'select(.same_output != 1 or .low > .change_share or .high < .change_share) | .route')" = "" ]
    [ "$(rows 'select(.kept == 1) | .kept')" = 1 ]
    [ "$(./fast 500)" = "$(./app 500)" ]
    [ -z "$(ls "$TMPDIR")" ]
}

@test "a build that does far less is kept, and the commands make it again" {
    program 'if (!CLANG) usleep(200000)'
    bough tune --rounds 9 --route clang --build 'make -B' -o fast -- ./app 10 >../shown
    grep -E '^clang .* yes +yes$' ../shown
    sed -n 's/^    //p' ../shown | sh
    cmp app fast
}

@test "a build with another output, file or status is never kept" {
    for fault in 'puts("x")' 'fclose(fopen("extra", "w"))' 'if (argc) abort()' 'if (*argv[1] == 55) puts("x")'; do
        program "if (CLANG) { $fault; } else usleep(5000)"
        run -0 tune --route clang --build make --time-on 10 -- ./app 7
        [[ $output = *"clang gives other output"*"nothing is reliably faster"* ]]
        [ "$(rows '.same_output, .kept')" = "1 1 0 0" ]
        cmp app fast
    done
}

@test "with only a binary it tries BOLT, on input from a file" {
    program 'if (getchar() != 104) abort()'
    echo hello >../input
    mkdir ../elsewhere
    cd ../elsewhere
    tune -- ../project/app 100 <../input
    [ "$(rows '.route, .same_output')" = "original 1 bolt 1" ]
    [ "$(./fast 9 <../input)" = "$(../project/app 9 <../input)" ]
}

@test "a configured CMake folder is not built into" {
    program ''
    printf 'cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app app.c)\n' >CMakeLists.txt
    cmake -B b && cmake --build b
    before=$(state)
    run -2 tune --build 'make -C b -B' -- b/app 5
    [[ $output = *"must configure and build it"* ]]
    tune --route gcc-pgo --build "cmake -S $PWD -B b && cmake --build b" -- b/app 5
    [ "$(rows '.route, .same_output')" = "original 1 gcc-pgo 1" ]
    [ "$(state)" = "$before" ]
}

@test "what cannot be tuned is refused, and leaves nothing" {
    program 'printf("%d\n", getpid())'
    before=$(cksum app)
    run -2 tune -- ./app 5
    [[ $output = *"differs from run to run"* ]]
    run -2 tune --build 'echo "app.c:1: error: broken"; false' -- ./app 5
    [[ $output = *"app.c:1: error: broken"* ]]
    run -2 tune --status-only --route gcc-pgo --build 'gcc app.c -o app' -- ./app 5
    [[ $output = *'uses $CC and $CFLAGS'* ]]
    printf 'all:\n\tcc app.c -o %s/app\n' "$PWD" >absolute.mk
    run -2 tune --build 'make -f absolute.mk' -- ./app 5
    [[ $output = *"has been put back"* ]]
    refuses 125 'program itself' bough tune -o app -- ./app 5
    [ "$(cksum app)" = "$before" ]
    [ ! -e fast ]
    tune --status-only -- ./app 5
}

@test "an interrupt ends the build and removes the copy" {
    program ''
    bough tune --build "touch $BATS_TEST_TMPDIR/begun; sleep 60" -o fast -- ./app 5 3>&- &
    await test -e ../begun
    kill $!
    wait $! || [ $? = 143 ]
    [ -z "$(ls "$TMPDIR")" ]
    [ ! -e fast ]
}
