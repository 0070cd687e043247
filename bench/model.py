#!/usr/bin/python3
"""The timing model against the clock."""

import argparse
import shlex
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from compiled import PHOTOS, PROGRAMS, Program, run
from five import HERE
from measure import measure, view

TOLERANCE = 1.5
KEPT_ASIDE = 8
BUILDS = {"gcc -O2": "gcc", "gcc -O3": "gcc", "gcc -Os": "gcc", "clang -O2": "clang-19"}
CALLGRIND = """valgrind -q --tool=callgrind --cache-sim=yes --branch-sim=yes --toggle-collect=measured --callgrind-out-file=counts
               --I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64""".split()


def estimates(bough: str, command: list[str], folder: Path, *options: str) -> dict[str, float]:
    measure([bough, "record", "--cache", *options, "--", *command], folder)
    summary = view(bough, folder, "functions", "--exact", "--by=module")["summary"]
    return {"bough": summary["cycles"], "instructions": summary["instructions"]}


def formulas(command: list[str], folder: Path) -> dict[str, float]:
    """Two that are in use, on callgrind's counts."""
    measure([*CALLGRIND, *command], folder)
    lines = dict(line.split(":", 1) for line in (folder / "counts").read_text().splitlines() if line.startswith(("events:", "totals:")))
    counts = Counter(dict(zip(lines["events"].split(), map(int, lines["totals"].split()))))
    first, last = (counts[f"I{level}mr"] + counts[f"D{level}mr"] + counts[f"D{level}mw"] for level in "1L")
    return {
        "1/5/35": counts["Ir"] + counts["Dr"] + counts["Dw"] - first + 5 * (first - last) + 35 * last,
        "with misses": counts["Ir"] + 10 * first + 100 * last + 10 * (counts["Bcm"] + counts["Bim"]),
    }


def least_times(commands: list[list[str]], rounds: int, time: Callable[[list[str]], float]) -> dict[str, float]:
    """By command. Each round runs them all, so a spell in which the machine is busy spoils few runs of any."""
    times = [[time(command) for command in commands] for _ in range(rounds)]
    return {shlex.join(command): min(column) for command, column in zip(commands, zip(*times))}


def compare_pair(options: argparse.Namespace, commands: list[list[str]], clocks: dict[str, float], folder: Path) -> dict[str, float]:
    """Each figure is side b's over side a's."""
    if len({measure(command, folder).output.split()[1] for command in commands}) > 1:
        raise SystemExit(f"{commands[0][1]}: the sides' results differ")
    a, b = ({"clock": clocks[shlex.join(command)],
             **estimates(options.bough, command, folder, "--within", "measured"),
             **({} if options.no_peer else formulas(command, folder))} for command in commands)
    return {key: b[key] / a[key] for key in a}


def agrees_in_direction(estimate: float, clock: float) -> bool:
    """A change of under 5% counts as none."""
    return (estimate > 1.05, estimate < 1 / 1.05) == (clock > 1.05, clock < 1 / 1.05)


def pairs(options: argparse.Namespace, folder: Path) -> None:
    groups: dict[str, dict[str, dict[str, float]]] = {}
    for source in [*options.words, HERE / "pairs.c"]:
        run(folder, "gcc", "-O2", "-g", "-fno-tree-vectorize", str(Path(source).resolve()), "-o", "pairs")
        names = run(folder, "./pairs").split()
        sides = {name: [["./pairs", name, side] for side in "ab"] for name in names}
        clocks = least_times(sum(sides.values(), []), options.rounds, lambda command: float(measure(command, folder).output.split()[0]))
        for index, name in enumerate(names):
            group = "others'" if source in options.words else "ours, kept aside" if index >= len(names) - KEPT_ASIDE else "ours"
            if group not in options.without:
                groups.setdefault(group, {})[name] = compare_pair(options, sides[name], clocks, folder)
    keys = list(next(iter(next(iter(groups.values())).values())))
    print("| Pair |", " | ".join(keys), "|\n|---" + "|--:" * len(keys) + "|")
    for group, rows in groups.items():
        for name, row in rows.items():
            print(f"| {name} |", " | ".join(f"{row[key]:.2f}" for key in keys), "|")
        scores = [f"{sum(agrees_in_direction(row[key], row['clock']) for row in rows.values())}, "
                  f"{sum(1 / TOLERANCE <= row[key] / row['clock'] <= TOLERANCE for row in rows.values())}" for key in keys[1:]]
        print(f"| **Of {len(rows)}, {group}: the clock's way, and within {TOLERANCE}** | |", " | ".join(scores), "|")


def compare_runs(options: argparse.Namespace, changes: list[tuple[str, dict[str, list[str]]]], folder: Path) -> None:
    """Each entry's first command is the one that its others are set against."""
    print("| Program | Change | Clock | bough | Instructions |\n|---|---|--:|--:|--:|")
    errors: dict[str, list[float]] = {"bough": [], "instructions": []}
    clocks = least_times([command for _, commands in changes for command in commands.values()], options.rounds,
                         lambda command: measure(command, folder).cpu)
    for program, commands in changes:
        figures = {name: {"clock": clocks[shlex.join(command)], **estimates(options.bough, command, folder)} for name, command in commands.items()}
        first, *others = figures
        for name in others:
            ratios = {key: value / figures[first][key] for key, value in figures[name].items()}
            print(f"| {program} | {name} |", " | ".join(f"{value - 1:+.1%}" for value in ratios.values()), "|", flush=True)
            for key, found in errors.items():
                found.append(abs(ratios[key] / ratios["clock"] - 1))
    print("| **Mean error** | | |", " | ".join(f"{statistics.mean(found):.1%}" for found in errors.values()), "|")


def builds(options: argparse.Namespace, folder: Path) -> None:
    png = Program([str(HERE.parent / "examples/png/decode.c")], [], [f"{PHOTOS}/{name}.png" for name in ("astronaut", "coffee", "ihc")])
    changes: dict[str, dict[str, list[str]]] = {}
    for name, program in {**PROGRAMS, "png": png}.items():
        for build, compiler in BUILDS.items():
            if program.sources[0].endswith(".cc"):
                compiler = compiler.replace("gcc", "g++").replace("clang", "clang++")
            path = f"./{name}-{build.replace(' ', '')}"
            if not (folder / path).exists():
                run(folder, compiler, build.split()[1], *program.command(None)[2:], "-o", path)
            changes.setdefault(name, {})[build] = [path, *program.test]
    if options.rounds > 0:
        compare_runs(options, list(changes.items()), folder)


def commits(options: argparse.Namespace, folder: Path) -> None:
    lines = [line.split("|") for line in Path(options.words[0]).read_text().splitlines() if line.strip()]
    compare_runs(options, [(name.strip(), {"": shlex.split(old), change.strip(): shlex.split(new)}) for name, change, old, new in lines], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["pairs", "builds", "commits"])
    parser.add_argument("words", nargs="*", metavar="FILE",
                        help="for pairs, more programs like pairs.c; for commits, lines of PROGRAM | CHANGE | OLD COMMAND | NEW COMMAND")
    parser.add_argument("--bough", type=lambda path: str(Path(path).resolve()), default=str(HERE.parent / "build/bough"))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--folder", type=Path, help="keep the builds here, and use those that it has")
    parser.add_argument("--no-peer", action="store_true", help="leave out the formulas, which are slow")
    parser.add_argument("--without", action="append", default=[], metavar="GROUP", help="leave out a group of pairs")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as name:
        {"pairs": pairs, "builds": builds, "commits": commits}[options.what](options, options.folder or Path(name))


if __name__ == "__main__":
    main()
