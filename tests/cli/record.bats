# How `record` starts, ends and fails.
load recording
load zoo

# Prints how a command ended: its exit status, or minus its signal.
ending() {
    /usr/bin/python3 -c 'import subprocess, sys; print(subprocess.run(sys.argv[1:], stdout=-3).returncode)' "$@"
}

@test "it ends as the program ends" {
    [ "$(ending bough record -- sh -c 'exit 42')" -eq 42 ]
    [ "$(ending bough run -- sh -c 'kill -TERM $$')" -eq -15 ]
}

@test "a program that crashes or is killed leaves all its branches" {
    [ "$(ending bough record -- "$COUNTED" 2 300000 crash)" -eq -4 ]
    [ "$(thirds) $(fact complete)" = "600000 200000 True" ]
    [ "$(ending bough record -- "$COUNTED" 2 300000 kill)" -eq -9 ]
    [ "$(thirds) $(fact ended)" = "600000 200000 signal 9 (Killed)" ]
}

@test "the program gets its environment, descriptors, signal state and input untouched" {
    show='env | grep -v ^_=; ls /proc/$$/fd; tr "\0" " " </proc/$$/cmdline; cat'
    export LD_BIND_NOW=1 EMPTY='' BOUGH_ENGINE=1,2,3,x
    echo input | bash -c "$show" 7</dev/null >native
    echo input | bough record -- bash -c "$show" 7</dev/null >recorded
    diff native recorded
    state=(env --ignore-signal=CHLD,SEGV,INT --block-signal=USR1,BUS)
    "${state[@]}" env --list-signal-handling true 2>native
    # A sanitized bough would otherwise catch SIGSEGV itself.
    ASAN_OPTIONS=handle_segv=0 "${state[@]}" bough record -- env env --list-signal-handling true 2>recorded
    diff native recorded
}

@test "a signal reaches the program once, whether sent to bough or to the group" {
    cat >send.py <<'END'
import os, signal, subprocess, sys, time
child = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGRTMIN, signal.SIGRTMAX})
print(flush=True)
signal.sigwait({signal.SIGRTMAX})
count = 0
while signal.sigtimedwait({signal.SIGRTMIN}, 0):
    count += 1
sys.exit(count)
"""
for send in os.kill, os.killpg:
    process = subprocess.Popen(["bough", "record", "--", sys.executable, "-c", child],
                               stdout=subprocess.PIPE, start_new_session=True)
    process.stdout.readline()
    send(process.pid, signal.SIGRTMIN)
    # Signals are passed on in order, so any second copy of the first comes before this one.
    os.kill(process.pid, signal.SIGRTMAX)
    print(process.wait())
END
    [ "$(/usr/bin/python3 send.py | xargs)" = "1 1" ]
}

@test "Ctrl-C at a terminal ends the program and keeps the trace" {
    cat >terminal.py <<'END'
import os, pty, signal, sys
pid, terminal = pty.fork()
if pid == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp("bough", ["bough", "record", "--", sys.argv[1], "1", "300", "forever"])
os.read(terminal, 5)
os.write(terminal, b"\x03")
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
END
    [ "$(/usr/bin/python3 terminal.py "$COUNTED")" -eq -2 ]
    [ "$(fact complete) $(fact ended)" = "True signal 2 (Interrupt)" ]
}

@test "a dead recorder does not stop the program, and its trace reads in part" {
    mkfifo go
    bough record -- sh -c '"$0" 1 30000000; read _ <go; "$0" 2 30000000 fork; echo >ended' \
        "$COUNTED" >output 3>&- &
    has_chunks() { [ "$(fact conditional_branches 2>/dev/null)" -gt 1000000 ]; }
    await grep -q ready output
    await has_chunks
    kill -KILL $!
    echo >go
    await test -e ended
    [ "$(fact complete)" = False ]
    refuses 2 "--partial" bough branches
    [ "$(thirds --partial | cut -d' ' -f1)" -gt 500000 ]
}

@test "a full disk does not stop the program" {
    run -125 bough record -o /dev/full -- "$COUNTED" 1 30000000
    [ "${lines[0]}" = ready ]
    [[ ${lines[1]} == *"No space left on device"* ]]
    run -125 bash -c 'ulimit -f 40; bough record -- "$0" 1 300000000' "$COUNTED"
    [ "${lines[0]}" = ready ]
    [ "$(fact complete)" = False ]
}

@test "a failed start leaves an existing trace untouched" {
    echo old >trace.bough
    printf '#!/absent/shell\n' >script
    refuses 127 "absent: cannot run" bough record -- absent
    refuses 127 "./absent: cannot run" bough record -- ./absent
    refuses 126 "Permission denied" bough record -- ./script
    chmod +x script
    refuses 127 "interpreter is missing" bough record -- ./script
    refuses 125 "--frobnicate" bough record --frobnicate -- true
    refuses 125 "--limit" bough record --limit many -- true
    refuses 125 "no program" bough record
    refuses 125 "absent/t.bough" bough record -o absent/t.bough -- touch ran
    [ "$(cat trace.bough)" = old ]
    [ "$(echo trace* ran*)" = "trace.bough ran*" ]
}

@test "a script without #! goes to the shell" {
    echo 'echo "$0 $1"' >script
    chmod +x script
    [ "$(bough record -- ./script word)" = "./script word" ]
}

@test "a set-uid child runs natively, with a warning and a mark" {
    install -m 4755 /bin/echo privileged
    run -0 bough record -- sh -c './privileged hello; true'
    [[ $output == *hello* && $output == *"./privileged ran unrecorded"*set-uid* ]]
    [ "$(fact untraced_processes)" -eq 1 ]
}

@test "so does a 32-bit one" {
    cc -m32 -nostdlib -static -o i386 "$ROOT/tests/programs/i386.S"
    [ "$(ending ./i386)" = 3 ] || skip "this kernel runs no 32-bit programs"
    run -3 bough record -- sh -c './i386; exit'
    [[ $output == *"./i386 ran unrecorded"* ]]
    [ "$(fact untraced_processes)" -eq 1 ]
}

@test "descendants that outlive the program run on, and the trace says so" {
    mkfifo go
    bough record -- sh -c '(read _ <go; "$0" 2 3000000; echo >ended) &' "$COUNTED" >output 2>&1 3>&-
    grep "1 process outlived" output
    [ "$(fact complete) $(fact untraced_processes)" = "False 1" ]
    echo >go
    await test -e ended
}

@test "children that are killed do not count as outliving" {
    build_zoo
    run -0 bough record -- "$ZOO_BIN/proc_limits"
    [ "$output $(fact complete)" = "limits ok True" ]
}

@test "a program that scribbles on the channel spoils only its own trace" {
    cc -O1 -o scribble "$ROOT/tests/programs/scribble.c"
    for seed in 1 2 3 4 5; do
        for part in ring log; do
            run -0 bough record -- ./scribble $seed $part
            [[ $output == *done* && $output == *"overwrote the recorder's memory"* ]]
            [ "$(fact complete)" = False ]
            bough dump --all >/dev/null
        done
        # Noise in the slots' fields may do no harm, and so go unnoticed.
        bough record -- ./scribble $seed slots | grep -x 'done'
        bough dump --all >/dev/null
    done
}

@test "it needs no privilege" {
    [ "$(id -u)" -eq 0 ] || skip "every test here already runs without it"
    folder=$(mktemp -d /tmp/bough-user.XXXXXX)
    chmod 777 "$folder"
    cp "$BUILD/bough" "$BUILD/bough-engine" "$COUNTED" "$folder"
    (cd "$folder" && setpriv --reuid 65534 --regid 65534 --clear-groups ./bough record -- ./counted 2 300 fork)
    mv "$folder/trace.bough" .
    rm -r "$folder"
    [ "$(thirds)" = "900 300" ]
}
