# Real software prints under `record` what it prints natively.
load recording

# same COMMAND...: also checks that all of it was recorded, and that the trace decodes.
same() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
    "$@" >native
    bough record -- "$@" >recorded
    [ -s native ]
    cmp native recorded
    [ "$(fact complete) $(fact untraced_processes)" = "True 0" ]
    bough phases --summary
}

@test "the five workloads" {
    cp "$ROOT"/bench/workloads/* .
    lua5.4 gentext.lua >text.txt
    lua5.4 genc.lua >gen.c
    same lua5.4 bench.lua
    same sqlite3 -batch :memory: '.read bench.sql'
    same /usr/bin/python3 -S bench.py
    same xz -6 -T1 -c text.txt
    same "$(gcc -print-prog-name=cc1)" -quiet -nostdinc -O2 -frandom-seed=1 gen.c -o -
}

@test "make, gcc and what they build" {
    printf 'all: counted\n\t./counted 2 3\ncounted: %s\n\tgcc -O2 -pthread -o $@ $<\n' \
        "$ROOT/tests/programs/counted.c" >Makefile
    same make -s -B -j2
    [ "$(fact processes)" -ge 7 ]
}

@test "git" {
    git init -q repository
    cp -r "$ROOT/src/engine" repository
    same git -C repository -c core.fsmonitor=false -c alias.tree='!git add . && git write-tree' tree
}

@test "perl" {
    same perl -e '$SIG{ALRM} = sub { die "late\n" }; eval { alarm 1; 1 while 1 }; print $@, `echo a`'
}

@test "Python with threads and processes" {
    same /usr/bin/python3 -c '
import concurrent.futures as futures
for pool in futures.ThreadPoolExecutor(8), futures.ProcessPoolExecutor(2):
    with pool:
        print(list(pool.map(sum, [range(n * 50000) for n in range(8)])))'
}

@test "node" {
    same node -e 'const f = n => n < 2 ? n : f(n - 1) + f(n - 2);
        console.log(f(28), /a+b/.test("aab"), `${require("child_process").execSync("echo a")}`)'
}

@test "java" {
    command -v javac >/dev/null || skip "javac is not installed"
    cat >Nulls.java <<'END'
public class Nulls {
    public static void main(String[] arguments) {
        long caught = 0;
        for (int i = 0; i < 300000; i++)
            try {
                caught += (i % 50000 == 0 ? null : "a").length() - 1;
            } catch (NullPointerException exception) {
                caught++;
            }
        System.gc();
        System.out.println(caught);
    }
}
END
    javac Nulls.java
    same java Nulls
}

@test "a Go program that is preempted by signals" {
    command -v go >/dev/null || skip "go is not installed"
    cat >spin.go <<'END'
package main

import "runtime"

func main() {
	go func() { for { } }()
	runtime.Gosched()
	runtime.GC()
	defer func() { print(recover().(error).Error()) }()
	var nowhere *int
	*nowhere = 1
}
END
    GOCACHE=$PWD/cache go build spin.go
    same sh -c './spin 2>&1'
}

@test "a Rust program with threads and a panic" {
    rustc --version || skip "rustc is not installed"
    echo 'fn main() { println!("{}", std::thread::spawn(|| panic!()).join().is_err()); }' >panic.rs
    rustc -O panic.rs
    same ./panic
}
