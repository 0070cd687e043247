"""Programs that strain a recorder in other ways than the five workloads do. Each is prepared in a folder."""

import subprocess
from pathlib import Path

from five import HERE

ROUNDS_A_THREAD = 3_000_000


def long_run(times: int, folder: Path) -> list[str]:
    (folder / "long.lua").write_text(f"for _ = 1, {times} do dofile(arg[1]) end")
    return ["lua5.4", "long.lua", str(HERE / "workloads/bench.lua")]


def threads(count: int, folder: Path) -> list[str]:
    subprocess.run(["cc", "-O1", "-pthread", HERE.parent / "tests/programs/counted.c", "-o", "counted"], cwd=folder, check=True)
    return ["./counted", str(count), str(ROUNDS_A_THREAD)]


def build(files: int, folder: Path) -> list[str]:
    """Each file takes three processes: gcc, cc1 and as."""
    for i in range(files):
        (folder / f"{i}.c").write_text(f"int f{i}(int n) {{ int sum = 0; while (n--) sum += n % {i + 2}; return sum; }}\n")
    return ["make", "--silent", "--always-make", "-j16", *(f"{i}.o" for i in range(files))]


def node(_: Path) -> list[str]:
    return ["node", str(HERE / "workloads/bench.js")]


def java(folder: Path) -> list[str]:
    subprocess.run(["javac", "-d", folder, HERE / "workloads/Bench.java"], check=True)
    return ["java", "-cp", ".", "Bench"]
