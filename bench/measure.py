"""Timing and tabulating, for the benchmarks."""

import resource
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    wall: float
    cpu: float  # User and system, of the whole process tree.
    output: bytes


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path) -> Usage:
    cpu, start = children_cpu(), time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return Usage(time.perf_counter() - start, children_cpu() - cpu, result.stdout)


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
