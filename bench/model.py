#!/usr/bin/env python3
"""The report's model against the clock.

For each kernel, compares the time that a shuffled input adds to a sorted one with the time that the
report predicts from their mispredictions. Prints a Markdown table.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INPUTS = ("sorted", "shuffled")
TOLERANCE = 1.5


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def report(bough: Path, program: Path, kernel: str, order: str) -> dict[str, float]:
    trace = program.with_suffix(".bough")
    output_of(bough, "record", "-o", trace, "--", program, kernel, order)
    text = output_of(bough, "report", "--exact", "--format=json", "--function=kernel_*", trace)
    summary: dict[str, float] = json.loads(text)["summary"]
    return summary


def compare(bough: Path, program: Path, kernel: str, rounds: int) -> bool:
    """Each round records and times afresh, since a shared machine's speed drifts."""
    hard = report(bough, program, kernel, "shuffled")["mispredicts"]
    predictions, differences = [], []
    for _ in range(rounds):
        summary = report(bough, program, kernel, "sorted")
        easy = summary["mispredicts"]
        predictions.append((hard - easy) * summary["miss_ns"])
        fast, slow = (int(output_of(program, kernel, order)) for order in INPUTS)
        differences.append(slow - fast)
    predicted, measured = statistics.median(predictions), statistics.median(differences)
    ratio = predicted / measured if measured > 0 else float("inf")
    within = 1 / TOLERANCE <= ratio <= TOLERANCE
    print(
        f"| {kernel} | {easy:,} | {hard:,} | {predicted / 1e6:.1f} | {measured / 1e6:.1f} "
        f"| {ratio:.2f}{'' if within else ' (outside)'} |",
        flush=True,
    )
    return within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bough", type=Path, default=HERE.parent / "build" / "bough")
    parser.add_argument("--rounds", type=int, default=11, help="timings of each input (11)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "kernels"
        output_of("cc", "-O2", "-g", HERE / "model_kernels.c", "-o", program)
        print("| Kernel | Misses, sorted | Misses, shuffled | Predicted ms | Measured ms | Ratio |")
        print("|---|--:|--:|--:|--:|--:|")
        results = [
            compare(arguments.bough, program, kernel, arguments.rounds)
            for kernel in output_of(program).split()
        ]
    print(f"\n{sum(results)} of {len(results)} kernels are within a factor of {TOLERANCE}.")


if __name__ == "__main__":
    main()
