#!/usr/bin/env python3
"""Times the tutorial's change: stb_image decoding PNG files, before and after its patch."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+", metavar="PNG")
    parser.add_argument("--header", type=Path, default=Path("/usr/include/stb/stb_image.h"))
    parser.add_argument("--rounds", type=int, default=21, help="timings of each build (21)")
    arguments = parser.parse_args()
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
    if any(old[1] != new[1] for old, new in rounds):
        print("the patch changed the pixels", file=sys.stderr)
        return 1
    before_ms, after_ms = (1000 * statistics.median(pair[side][0] for pair in rounds) for side in (0, 1))
    gain = 1 - statistics.median(new[0] / old[0] for old, new in rounds)
    print(f"The patch saves {gain:.0%} of the time: {before_ms:.1f} ms before, and {after_ms:.1f} ms after.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
