"""Builds a listed program by each route: plain, with a compiler's own PGO, and with bough's profiles."""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import measure, share_a_core

# Keeps the time of a function from depending on the sizes of those before it.
COMMON = "-O2 -w -falign-functions=64"
CLANG_LINES = "clang-19 -gline-tables-only -fdebug-info-for-profiling"
GCCS = {"gcc": "gcc", **({"later": os.environ["LATER_GCC"]} if "LATER_GCC" in os.environ else {})}


def shell(folder: Path, command: str, **variables: str) -> str:
    done = subprocess.run(["bash", "-ec", command], cwd=folder, env={**os.environ, **variables}, text=True, errors="replace",
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{folder}: {command}:\n{done.stdout[-2000:]}")
    return done.stdout


@dataclass
class Project:
    """An entry of the list, and a folder `home` that keeps whatever has been made of it."""
    home: Path
    inputs: Path
    folder: str
    build: str
    program: str
    training: list[str]
    test: dict[str, list[str]]
    configure: str = ":"
    check: str = ""
    status: int = 0  # What the workloads exit with.
    exports: bool = True

    def use_compiler(self, compiler: str) -> Path:
        """Returns a fresh copy of the sources. They are configured once, with a CC that stands for any compiler."""
        tree, configured, cc = self.home / "tree", self.home / "configured", self.home / "cc"
        shutil.rmtree(tree, ignore_errors=True)
        if not configured.exists():
            shutil.copytree(self.inputs / self.folder, tree, symlinks=True)
            cc.write_text('#!/bin/sh\nexec gcc "$@"\n')
            cc.chmod(0o755)
            self.in_tree(self.configure)
            tree.rename(configured)
        cc.write_text(f'#!/bin/sh\nexec {compiler} "$@" {COMMON}\n')
        return Path(shutil.copytree(configured, tree, symlinks=True))

    def in_tree(self, command: str) -> str:
        return shell(self.home / "tree", command, CC=str(self.home / "cc"))

    def compile(self, name: str, compiler: str) -> None:
        tree = self.use_compiler(compiler)
        self.in_tree(self.build)
        shutil.copy(tree / self.program, self.home / name)

    def train(self, name: str, prefix: str = "") -> None:
        """`prefix` may name $RUN, a path of each run's own."""
        for number, words in enumerate(self.training):
            shell(self.inputs, f"{prefix} {self.home / name} {words} >/dev/null && s=0 || s=$?; test $s = {self.status}",
                  RUN=f"{self.home}/run{number}")

    def export(self, route: str, form: str) -> Path:
        self.train(self.made(route).name, "bough record -o $RUN.bough --")
        shell(self.home, f"bough export --to {form} -o {form}.profile run*.bough; rm run*.bough")
        return self.home / f"{form}.profile"

    def clang_profile(self) -> str:
        if not (self.home / "clang.profdata").exists():
            self.compile("counting", f"clang-19 -fprofile-generate={self.home}/raw")
            shutil.rmtree(self.home / "raw", ignore_errors=True)  # The build may have run its own tools.
            self.train("counting")
            shell(self.home, "llvm-profdata-19 merge raw -o clang.profdata")
        return f"-fprofile-use={self.home}/clang.profdata"

    def gcc_profile(self, name: str) -> str:
        counts = self.home / f"{name}.gcda"
        if not counts.exists():
            self.compile("counting", f"{GCCS[name]} -fprofile-generate={counts}")
            self.train("counting")
        return f"-fprofile-use={counts}"

    def bough_profile(self) -> str:
        if not (self.home / "bough.profile").exists():
            if not (self.home / "tracing").exists():
                self.compile("tracing", f"bough cc --instrument --selects {self.clang_profile()}")
            self.train("tracing", "BOUGH_TRACE=$RUN.bough")
            shell(self.home, "bough correlate -o bough.profile run*.bough; rm run*.bough")
        return f"--optimize={self.home}/bough.profile {self.clang_profile()}"

    def compiler_of(self, route: str) -> str:
        gcc = "later" if route.startswith("later") else "gcc"
        compilers: dict[str, Callable[[], str]] = {
            "clang": lambda: f"{CLANG_LINES} -Wl,--emit-relocs",
            "clang-pgo": lambda: f"clang-19 {self.clang_profile()}",
            "clang-pgo+bough": lambda: f"bough cc {self.bough_profile()}",
            "forced": lambda: f"bough cc --force --growth=unlimited {self.bough_profile()}",
            "clang-sample": lambda: f"{CLANG_LINES} -fprofile-sample-accurate -fsample-profile-use-profi -fprofile-sample-use={self.export('clang', 'llvm-sample')}",
            gcc: lambda: f"{GCCS[gcc]} -g",
            f"{gcc}-pgo": lambda: f"{GCCS[gcc]} {self.gcc_profile(gcc)}",
            f"{gcc}-afdo": lambda: f"{GCCS[gcc]} -g -fauto-profile={self.export(gcc, 'gcc-afdo')}",
        }
        return compilers[route]()

    def made(self, route: str) -> Path:
        if not (self.home / route).exists():
            self.compile(route, self.compiler_of(route))
        return self.home / route

    def bolt_mismatch(self) -> float:
        """The share of the exported ranges that BOLT cannot fit to the code."""
        log = shell(self.home, f"llvm-bolt-19 clang -aggregate-only --pa -p {self.export('clang', 'bolt')} -o bolt.fdata")
        found = re.search(r"traces mismatching disassembled function contents: \d+ \(([\d.]+)%", log)
        if not found:
            raise SystemExit(f"{self.home}: BOLT did not say what mismatched:\n{log}")
        return float(found[1]) / 100

    def time(self, programs: list[Path], row: str, rounds: int) -> dict[str, list[float]]:
        """The programs must all print what the first does. Then they share a core. Returns CPU seconds."""
        seconds = {program.name: [0.0] * rounds for program in programs}
        for words in map(shlex.split, self.test[row]):
            outputs = [measure([str(program), *words], self.inputs, self.status).output for program in programs]
            for program, output in zip(programs, outputs):
                if output != outputs[0]:
                    raise SystemExit(f"{program}: its output differs from that of {programs[0].name}")
            for number in range(rounds):
                for name, taken in share_a_core({program.name: [str(program), *words] for program in programs}, self.inputs).items():
                    seconds[name][number] += taken
        return seconds


def read_list(path: Path, folder: Path) -> dict[str, Project]:
    return {name: Project(folder.resolve() / name, path.resolve().parent, **entry)
            for name, entry in tomllib.loads(path.read_text()).items()}
