# What the zoo cannot check: jobs, inherited limits, and what is said of a program that is not followed.
load recording

# Natively first, which shows that the case itself is right.
job() {
    /usr/bin/python3 "$ROOT/tests/programs/jobs.py" "$1" 3>&-
    /usr/bin/python3 "$ROOT/tests/programs/jobs.py" "$1" bough record -- 3>&-
    [ "$(fact complete)" = True ]
}

@test "a job stops when its program does, and by the same signal" {
    job stops_itself
    job ignores_stops
    job is_killed_while_stopped
}

@test "stopping the job, or bough alone, stops the program" {
    job is_stopped
}

@test "a program that makes its own process group keeps the terminal" {
    job makes_a_group
}

@test "a program that kills its process group still leaves its trace" {
    job kills_its_group
    [ "$(fact ended)" = "signal 9 (Killed)" ]
}

@test "an interactive shell runs its own jobs, and suspends" {
    job runs_under_a_shell
}

@test "inherited limits on memory read as they are, and can be lowered" {
    (ulimit -v 4000000 && bough --version) >/dev/null 2>&1 || skip "this build cannot run under a limit"
    show='ulimit -Sv; ulimit -Hv; ulimit -d; ulimit -v 3900000; sh -c "ulimit -v"'
    [ "$(ulimit -v 4000000 -d 3000000 && bough record -- sh -c "$show" | xargs)" = \
        "4000000 4000000 3000000 3900000" ]
    [ "$(ulimit -Sv 100000 && bough record -- sh -c 'ulimit -v')" = 100000 ]
}

@test "what the engine cannot follow runs natively, and the trace is not complete" {
    cc -O1 -pthread -o unfollowable "$ROOT/tests/programs/unfollowable.c"
    for way in selector filter strict; do
        ./unfollowable $way || continue
        run -0 --separate-stderr bough record -- ./unfollowable $way
        [ "$output" = "went on" ]
        # shellcheck disable=SC2154
        [[ $stderr == *"unfollowable ran on unrecorded"* ]]
        [ "$(fact complete) $(fact untraced_processes)" = "False 1" ]
        bough dump --all >/dev/null
    done
}

@test "an instruction that the decoder does not know is named" {
    echo 'int main(void) { __asm__(".byte 0x06, 0x90"); }' | cc -x c -o invalid -
    run -132 bough record -- ./invalid
    [[ $output == *"invalid "*"instruction"*": 06 90 "* ]]
}

@test "the shapes that are found without the decoder agree with it" {
    cc -O1 -D_GNU_SOURCE -I"$ROOT/src" -o shapes "$ROOT/tests/programs/shapes.c" \
        "$ROOT"/src/engine/x86/{common,unknown}.c -lZydis
    for way in common unknown; do
        run -0 ./shapes $way
        [ "$output" -gt 100000 ]
    done
}

@test "a run that the engine ends is not complete" {
    # Its one segment asks for more than any address space holds.
    echo '.globl _start; _start: hlt; .lcomm all, 1 << 47' | cc -x assembler -nostdlib -static -o huge -
    run -125 bough record -- sh -c './huge; exit'
    [[ $output == *"huge was ended by the engine: cannot map the program"* ]]
    [ "$(fact complete)" = False ]
}

@test "unchanged code that is translated again takes no more memory" {
    cc -O1 -o scale "$ROOT/bench/programs/scale.c"
    peak() {
        /usr/bin/python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)' bough record -- ./scale flips "$1"
    }
    # A new translation each time would take over 100 MB more.
    [ "$(peak 3000)" -lt $(($(peak 1000) + 40)) ]
}
