"""The study's programs. Each is recorded on two inputs, numbered 0 and 1."""

import random
import subprocess
from pathlib import Path
from typing import Callable

HERE = Path(__file__).resolve().parent

Recipe = Callable[[Path, int], list[str]]


def written(folder: Path, name: str, text: str) -> str:
    (folder / name).write_text(text)
    return name


def formula(folder: Path, variables: int) -> list[str]:
    """Random 3-SAT at the hardest ratio."""
    chance, count = random.Random(variables), int(4.26 * variables)
    clauses = [" ".join(str(v * chance.choice((1, -1))) for v in chance.sample(range(1, variables + 1), 3)) + " 0"
               for _ in range(count)]
    return ["minisat", "-verb=0", written(folder, "formula.cnf", f"p cnf {variables} {count}\n" + "\n".join(clauses) + "\n")]


def iverilog(folder: Path, number: int) -> list[str]:
    chance, modules = random.Random(number), (150, 60)[number]
    text = ""
    for index in range(modules):
        cases = "".join(f"{way}: q <= (a {chance.choice('+-^&|*')} {chance.randrange(256)}) ^ (q >> {way % 7});\n"
                        for way in range((8, 40)[number]))
        text += (f"module m{index}(input clock, input [15:0] a, output reg [15:0] q);\n"
                 f"always @(posedge clock) case (a[5:0])\n{cases}default: q <= a;\nendcase\nendmodule\n")
    text += f"module top(input clock);\nwire [15:0] w[0:{modules}];\n"
    text += "".join(f"m{i} u{i}(clock, w[{i}], w[{i + 1}]);\n" for i in range(modules)) + "endmodule\n"
    return ["iverilog", "-o", "design.vvp", written(folder, "design.v", text)]


def protoc(folder: Path, number: int) -> list[str]:
    names = (["descriptor"], ["api", "type", "struct", "wrappers", "any"])[number]
    return ["protoc", "-I/usr/include", f"--cpp_out={folder}", *(f"google/protobuf/{name}.proto" for name in names)]


def povray(folder: Path, number: int) -> list[str]:
    chance = random.Random(number)
    shape = ("sphere {{ 0, 0.6", "torus {{ 0.6, 0.2")[number]
    text = ("camera { location <0, 3, -9> look_at 0 }\nlight_source { <5, 9, -9> rgb 1 }\n"
            "plane { y, -1 pigment { checker rgb 0, rgb 1 } }\n")
    for _ in range(25):
        text += (shape + " pigment {{ rgb <{}, 0.5, 0.5> }} finish {{ reflection 0.3 }} translate <{}, 0, {}> }}\n").format(
            chance.random(), chance.uniform(-5, 5), chance.uniform(-3, 6))
    return ["povray", "-D", "+WT1", "+W200", "+H150", "+Oscene.png", written(folder, "scene.pov", text)]


def scheduler(folder: Path, number: int) -> list[str]:
    subprocess.run(["g++", "-O2", "-g", HERE / "study/scheduler.cc", "-o", folder / "scheduler"], check=True)
    return ["./scheduler", ("200000", "30000")[number]]


def cc1plus(folder: Path, number: int) -> list[str]:
    source = ("#include <map>\nint f(std::map<int, long> &m, int k) { m[k]++; return m.erase(k + 1); }\n",
              "#include <algorithm>\nvoid f(int *a, int n) { std::sort(a, a + n); }\n")[number]
    subprocess.run(["g++", "-E", written(folder, "unit.cc", source), "-o", "unit.ii"], cwd=folder, check=True)
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return [compiler, "-quiet", "-fpreprocessed", "-O2", "unit.ii"]


def node(folder: Path, number: int) -> list[str]:
    text = ("const m = new Map(); for (let i = 0; i < 6e4; i++) m.set('k' + i * 7919 % 10007, [i]);"
            "console.log(JSON.parse(JSON.stringify([...m].sort())).length)",
            "let s = ''; for (let i = 0; i < 4e4; i++) s += i.toString(36) + ' ';"
            "console.log(s.replace(/[aeiou]\\w/g, x => x.toUpperCase()).split(' ').length)")[number]
    return ["node", written(folder, "script.js", text)]


RECIPES: dict[str, Recipe] = {
    "minisat": lambda folder, number: formula(folder, (200, 175)[number]),
    "iverilog": iverilog,
    "protoc": protoc,
    "povray": povray,
    "idraw": lambda folder, number: [("90", "30")[number]],
    "scheduler": scheduler,
    "cc1plus": cc1plus,
    "node": node,
}


def record(bough: str, folder: Path, name: str, words: list[str], trace: str) -> None:
    prefix = [bough, "record", "-o", trace, "--"]
    command = [str(HERE / "study/draw"), *words, *prefix] if name == "idraw" else [*prefix, *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in ((10, 20) if name == "minisat" else (0,)):
        raise SystemExit(f"{name} ended with status {done.returncode}: {done.stderr.strip()}")
