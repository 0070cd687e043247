"""Timing and tabulating, for the benchmarks."""

import contextlib
import json
import os
import random
import resource
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple


class Usage(NamedTuple):
    wall: float
    cpu: float  # User and system, of the whole process tree.
    output: bytes


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path, status: int = 0) -> Usage:
    cpu, start = children_cpu(), time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if result.returncode != status:
        raise subprocess.CalledProcessError(result.returncode, command, result.stdout, result.stderr)
    return Usage(time.perf_counter() - start, children_cpu() - cpu, result.stdout)


def share_a_core(commands: dict[str, list[str]], folder: Path) -> dict[str, float]:
    """They get a time slice each, so that a drift in the machine's speed falls on all alike. Returns CPU seconds."""
    one_core = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    running = {name: subprocess.Popen([*one_core, *commands[name]], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
               for name in random.sample(list(commands), len(commands))}
    seconds = {}
    for name, process in running.items():
        start = children_cpu()
        process.wait()
        seconds[name] = children_cpu() - start
    return seconds


def view(bough: str, folder: Path, *words: str) -> Any:
    return json.loads(subprocess.check_output([bough, *words, "--format=json"], cwd=folder))


def peaks_in_tree(pid: int) -> dict[int, int]:
    """The peak resident KiB of a process and of its descendants, by pid."""
    peaks = {}
    with contextlib.suppress(OSError, IndexError):
        peaks[pid] = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            peaks.update(peaks_in_tree(int(child)))
    return peaks


def peak_megabytes(command: list[str], folder: Path) -> float:
    """The sum of the processes' own peaks, so shared pages count twice. Not a run to time."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks: dict[int, int] = {}
    while process.poll() is None:
        peaks.update(peaks_in_tree(process.pid))
        time.sleep(0.005)
    return sum(peaks.values()) * 1024 / 1e6


def ratio(above: list[float], below: list[float]) -> float:
    """The median of the rounds' own ratios."""
    return statistics.median(a / b for a, b in zip(above, below))


def print_table(columns: dict[str, dict[str, float]]) -> None:
    """Prints Markdown: a column for each workload, and the geometric mean."""
    print("| |", " | ".join(columns), "| geometric mean |")
    print("|---" + "|--:" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        values = [column[row] for column in columns.values()]
        values.append(statistics.geometric_mean(values))
        print(f"| {row} |", " | ".join(f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}" for value in values), "|")
