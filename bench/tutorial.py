#!/usr/bin/env python3
"""Times the tutorial's change: stb_image decoding PNG files, before and after its patch."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import measure, view

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "png"


def build(folder: Path, name: str) -> Path:
    program = folder / name
    command = ["cc", "-O2", "-g", f"-I{folder}", str(EXAMPLE / "decode.c"), "-lm", f"-o{program}"]
    subprocess.run(command, check=True)
    return program


def decode(program: Path, images: list[str]) -> tuple[float, bytes]:
    """Returns the seconds taken and the checksums printed."""
    start = time.perf_counter()
    checksums = subprocess.run([program, *images], check=True, stdout=subprocess.PIPE).stdout
    return time.perf_counter() - start, checksums


def modelled_milliseconds(bough: Path, program: Path, images: list[str]) -> tuple[float, float]:
    """Of the run, and of what the report says that its first advice saves."""
    measure([str(bough), "record", "--", str(program), *images], program.parent)
    report = view(str(bough), program.parent, "report", "--exact")
    saving = re.search(r"about ([\d.]+) ms", report["rows"][0]["advice"])
    return report["summary"]["cycles"] * report["summary"]["cycle_ns"] / 1e6, float(saving[1]) if saving else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+", metavar="PNG")
    parser.add_argument("--header", type=Path, default=Path("/usr/include/stb/stb_image.h"))
    parser.add_argument("--rounds", type=int, default=21, help="timings of each build (21)")
    parser.add_argument("--bough", type=Path, default=EXAMPLE.parent.parent / "build" / "bough")
    arguments = parser.parse_args()
    arguments.images = [str(Path(image).resolve()) for image in arguments.images]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stb").mkdir()
        shutil.copy(arguments.header, folder / "stb" / "stb_image.h")
        before = build(folder, "before")
        subprocess.run(["patch", "-sp1", "-d", folder, "-i", EXAMPLE / "paeth.patch"], check=True)
        after = build(folder, "after")
        rounds = [
            (decode(before, arguments.images), decode(after, arguments.images))
            for _ in range(arguments.rounds)
        ]
        (old, advised), (new, _) = (modelled_milliseconds(arguments.bough.resolve(), program, arguments.images) for program in (before, after))
    if any(first[1] != second[1] for first, second in rounds):
        print("the patch changed the pixels", file=sys.stderr)
        return 1
    before_ms, after_ms = (1000 * min(pair[side][0] for pair in rounds) for side in (0, 1))
    print(f"By the clock the patch saves {before_ms - after_ms:.1f} ms of {before_ms:.1f} ({1 - after_ms / before_ms:.0%}). The report's advice "
          f"promised {advised:.1f} ms, and the model of both builds gives {old - new:.1f} ms of {old:.1f} ({1 - new / old:.0%}).")
    return 0


if __name__ == "__main__":
    sys.exit(main())
