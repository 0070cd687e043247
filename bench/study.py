#!/usr/bin/python3
"""Repeats Rajagopalan and Malloy's study of phased branches on today's programs.

Prints Markdown tables and draws their Figures 1, 7, 8 and 9. Nothing here is timed.
"""

import argparse
import collections
import concurrent.futures
import csv
import io
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from study_programs import HERE, RECIPES, formula, record

Row = dict[str, str]
Site = tuple[str, str]
Tables = dict[str, dict[str, str]]
Curve = list[tuple[float, float]]

GRANULARITIES = ("1000", "500", "100")
PREDICTORS = {"2-bit": "bimodal:bits=14", "correlating": "gshare:bits=14", "TAGE": "tage"}
BUSY_PATHS = 10000


class Trace:
    def __init__(self, bough: str, path: Path) -> None:
        self.bough, self.path = bough, path

    def rows(self, *words: str) -> list[Row]:
        text = subprocess.check_output([self.bough, *words, "--format=csv", self.path], text=True)
        return list(csv.DictReader(io.StringIO(text)))

    def branches(self) -> dict[Site, Row]:
        return {(row["module"], row["address"]): row for row in self.rows("phases", "-g", "1000")}


def percent(part: float, whole: float = 1) -> str:
    return f"{100 * part / whole:.0f}%" if whole else ""


def is_phased(row: Row) -> bool:
    return row["phases"] != "1"


def is_beyond_chance(row: Row) -> bool:
    expected = float(row["phases_by_chance"]) - 1
    return int(row["phases"]) - 1 > expected + 3 * math.sqrt(expected)


def count_phases(trace: Trace, first: dict[Site, Row], second: dict[Site, Row]) -> Tables:
    summary = trace.rows("phases", "--summary")
    lengths = trace.rows("phases", "--lengths", "-g", "1000")
    fine = [row for row in trace.rows("phases", "-g", "100") if is_phased(row)]
    phased = [row for row in first.values() if is_phased(row)]
    both = [(is_phased(first[site]), is_phased(second[site])) for site in first.keys() & second.keys()]

    def median_length(heat: str, share: str) -> str:
        return next((f"{int(row['length']):,}" for row in lengths if row["heat"] == heat and float(row[share]) >= 0.5), "")

    return {
        "How many are phased": {
            "conditionals, millions": f"{sum(int(row['executed']) for row in first.values()) / 1e6:.0f}",
            "eligible at 1000": f"{len(first):,}",
            **{f"phased at {row['granularity']}": percent(float(row["phased_share"])) for row in summary},
            "by chance at 1000": percent(sum(not is_beyond_chance(row) for row in phased), len(phased)),
            "by chance at 100": percent(sum(not is_beyond_chance(row) for row in fine), len(fine)),
        },
        "How long phases are": {
            "median hot phase": median_length("hot", "phase_share"),
            "median cold phase": median_length("cold", "phase_share"),
            "the median hot execution's": median_length("hot", "executed_share"),
            **{title: percent(float(summary[0][column])) if summary[0][column] else "" for title, column in
               (("outside longest: run", "outside_longest_share"), ("hot", "hot_outside_share"), ("cold", "cold_outside_share"))},
        },
        "Another input": {
            "phased, first": percent(len(phased), len(first)),
            "phased, second": percent(sum(map(is_phased, second.values())), len(second)),
            "phased in both, of those in either": percent(sum(map(all, both)), sum(map(any, both))),
        },
    }


def construct_of(code: list[tuple[int, str, str]]) -> str:
    """What the branch that ends a block tests."""
    address, _, target = code[-1]
    if target.startswith("0x") and int(target.split()[0], 16) <= address:
        return "backward"
    for _, name, operands in reversed(code[:-1]):
        parts = operands.split(",")
        if "comis" in name:
            return "floats"
        if name.startswith("test"):
            return "null or zero" if parts[0] == parts[-1] else "bits"
        if name.startswith("cmp"):
            return "null or zero" if parts[0] == "$0x0" else "a constant" if parts[0][0] == "$" else "two values"
    return "other"


def count_constructs(trace: Trace, branches: dict[Site, Row], edges: list[Row]) -> Tables:
    """Packaged programs have no source lines, so constructs are told from their machine code."""
    starts: dict[str, dict[int, int]] = collections.defaultdict(dict)
    for edge in edges:
        if (edge["module"], edge["branch"]) in branches:
            starts[edge["module"]][int(edge["branch"], 16)] = int(edge["from"], 16)
    kinds: dict[str, list[bool]] = {kind: [] for kind in
                                    ("backward", "null or zero", "bits", "a constant", "two values", "floats", "other")}
    for module in trace.rows("info", "--modules"):
        name = Path(module["path"]).name
        if name not in starts or not Path(module["path"]).is_file():
            continue
        script = "".join(f"disassemble {start},{end + 1}\n" for end, start in starts[name].items())
        text = subprocess.run(["gdb", "-q", "-nx", "--readnever", module["path"]], input=script, text=True,
                              capture_output=True, check=True).stdout
        for dump in text.split("End of assembler dump.")[:-1]:
            code = [(int(a, 16), n, o.strip()) for a, n, o in re.findall(r"^ +0x(\w+)[^\t]*\t(\w+)(.*)", dump, re.M)]
            if code and (name, hex(code[-1][0])) in branches:
                row = branches[name, hex(code[-1][0])]
                kinds[construct_of(code)].append(is_phased(row) and is_beyond_chance(row))
    return {"Phased, by what the branch tests": {
        kind: f"{percent(sum(seen), len(seen))} of {len(seen)}" if len(seen) >= 10 else "" for kind, seen in kinds.items()}}


def count_flow(trace: Trace, branches: dict[Site, Row], edges: list[Row]) -> Tables:
    phased: dict[Site, dict[str, tuple[str, str]]] = collections.defaultdict(dict)
    for edge in edges:
        row = branches.get((edge["module"], edge["branch"]))
        if row and is_phased(row) and is_beyond_chance(row):
            phased[edge["module"], edge["address"]][edge["branch"]] = row["samples"], row["phases"]
    groups: dict[str, list[float]] = {name: [] for name in ("no phases", "phases", "equal phases", "no crossing", "crossing")}
    for function in trace.rows("paths", "--functions"):
        if int(function["paths"]) < BUSY_PATHS:
            continue
        shapes = list(phased[function["module"], function["address"]].values())
        names = ["phases" if shapes else "no phases", "crossing" if float(function["crossing_share"]) > 0.1 else "no crossing"]
        for name in names + ["equal phases"] * (len(set(shapes)) < len(shapes)):
            groups[name].append(float(function["definite_share"]))
    return {"Mean definite flow of busy functions": {
        name: f"{percent(statistics.mean(shares))} of {len(shares)}" if shares else "" for name, shares in groups.items()}}


def count_misses(trace: Trace) -> Tables:
    tables: Tables = {}
    for name, spec in PREDICTORS.items():
        rows = trace.rows("phases", "--misses", "-g", "1000", "-p", spec)
        for column, title in ("executed_share", "executions"), ("mispredicts_share", name):
            zones = [sum(float(row[column]) for row in rows if row["zone"] == zone) for zone in ("biased", "unbiased", "change")]
            tables.setdefault("Percent in biased phases / in unbiased ones / at changes", {})[title] = (
                " / ".join(f"{100 * share:.0f}" for share in zones))
    return tables


def study(bough: str, folder: Path, name: str) -> Tables:
    folder.mkdir()
    for number in 0, 1:
        record(bough, folder, name, RECIPES[name](folder, number), str(number))
    trace = Trace(bough, folder / "0")
    branches, edges = trace.branches(), trace.rows("paths", "--edges")
    return {**count_phases(trace, branches, Trace(bough, folder / "1").branches()),
            **count_constructs(trace, branches, edges), **count_flow(trace, branches, edges), **count_misses(trace)}


def plot(path: Path, x: str, y: str, curves: dict[str, Curve], settings: str = "", style: str = "lines") -> None:
    script = (f"set terminal svg size 560,320 background 'white' font 'sans,12'\nset key outside\n{settings}\n"
              f"set xlabel '{x}'\nset ylabel '{y}'\nplot " + ", ".join(f"'-' with {style} lw 2 title '{name}'" for name in curves) + "\n")
    script += "".join("".join(f"{a:g} {b:g}\n" for a, b in curve) + "e\n" for curve in curves.values())
    path.write_text(subprocess.check_output(["gnuplot"], input=script, text=True))


def draw_one_branch(trace: Trace, out: Path) -> None:
    page = trace.path.with_name("page.html")
    subprocess.run([trace.bough, "report", "--exact", "-p", PREDICTORS["2-bit"], "--html", page, trace.path],
                   check=True, capture_output=True)
    data = json.loads(page.read_text().split('type="application/json">')[1].split("</script>")[0])
    branch = next(finding for finding in data["findings"] if finding["cause"] == "phased")
    step = branch["timedExecutions"] / len(branch["takenPerMille"])
    taken, missed = ([(i * step, value / 10) for i, value in enumerate(branch[key])] for key in ("takenPerMille", "missedPerMille"))
    average = statistics.mean(value for _, value in taken)
    settings = "set yrange [0:100]\nset format x '%.0s%c'"
    plot(out / "figure-1.svg", "Executions", "Percent taken", {"sampled": taken, "average": [(x, average) for x, _ in taken]}, settings)
    plot(out / "figure-9.svg", "Executions", "Percent", {"taken": taken, "missed, 2-bit": missed}, settings)


def draw_figures(bough: str, place: Path, out: Path) -> None:
    draw_one_branch(Trace(bough, place / "iverilog/0"), out)
    cdfs = {name: Trace(bough, place / name / "0").rows("phases", "--cdf") for name in RECIPES}
    for size in GRANULARITIES:
        plot(out / f"figure-7-{size}.svg", f"Phases at most, at granularity {size}", "Percent of branches",
             {name: [(int(row["phases"]), 100 * float(row["share"])) for row in rows if row["granularity"] == size and int(row["phases"]) <= 200]
              for name, rows in cdfs.items()}, "set logscale x\nset yrange [*:100]", "steps")
    curves: dict[str, Curve] = {size: [] for size in GRANULARITIES}
    for variables in range(100, 201, 20):
        record(bough, place, "minisat", formula(place, variables), "sized")
        for row in Trace(bough, place / "sized").rows("phases", "--summary"):
            curves[row["granularity"]].append((variables, 100 * float(row["phased_share"])))
    plot(out / "figure-8.svg", "Variables for minisat", "Percent of branches phased", curves, "set yrange [0:*]", "linespoints")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bough", type=Path, default=HERE.parent / "build/bough")
    parser.add_argument("--figures", type=Path, default=HERE.parent / "docs/study", help="the folder to draw in")
    options = parser.parse_args()
    bough = str(options.bough.resolve())
    options.figures.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as place, concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(RECIPES, pool.map(lambda name: study(bough, Path(place, name), name), RECIPES)))
        for title, columns in results["minisat"].items():
            print(f"\n{title}:\n\n| |", " | ".join(columns), "|\n|---" + "|--:" * len(columns) + "|")
            for name, tables in results.items():
                print(f"| {name} |", " | ".join(tables[title].values()), "|", flush=True)
        draw_figures(bough, Path(place), options.figures)


if __name__ == "__main__":
    main()
