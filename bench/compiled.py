"""Real programs that Debian ships as source, each with a training input and a test input."""

import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from measure import measure

SOURCES = Path(__file__).resolve().parent / "programs"
PHOTOS = "/usr/lib/python3/dist-packages/skimage/data"
FONTS = "/usr/share/fonts/truetype/dejavu"
CODES = "/usr/share/iso-codes/json"
TEXTS = "/usr/share/common-licenses"


class Program(NamedTuple):
    sources: list[str]
    training: list[str]
    test: list[str]

    def command(self, bough: str | None, *options: str) -> list[str]:
        """Compiles with clang -O2, or with bough in its place."""
        is_cxx = self.sources[0].endswith(".cc")
        compiler = [bough, "c++" if is_cxx else "cc"] if bough else ["clang++-19" if is_cxx else "clang-19"]
        return [*compiler, "-O2", *options, "-I/usr/share/duktape", *self.sources, "-lm"]


PROGRAMS = {
    "duktape": Program([f"{SOURCES}/duktape.c", "/usr/share/duktape/duktape.c"],
                       [f"{SOURCES}/duktape.js", "1", "2"], [f"{SOURCES}/duktape.js", "12345", "4"]),
    "images": Program([f"{SOURCES}/images.c"], [f"{PHOTOS}/chelsea.png"], [f"{PHOTOS}/astronaut.png"]),
    "json": Program([f"{SOURCES}/json.cc"], [f"{CODES}/iso_3166-2.json", "2"], [f"{CODES}/iso_639-3.json", "5"]),
    "fonts": Program([f"{SOURCES}/fonts.c"], [f"{FONTS}/DejaVuSansMono.ttf"], [f"{FONTS}/DejaVuSerif.ttf"]),
    "rapid": Program([f"{SOURCES}/rapid.cc"], [f"{CODES}/iso_3166-2.json", "5"], [f"{CODES}/iso_639-3.json", "30"]),
    "regex": Program([f"{SOURCES}/regex.cc"], [f"{TEXTS}/Apache-2.0", "10"], [f"{TEXTS}/GPL-3", "20"]),
    "sorting": Program([f"{SOURCES}/sorting.cc"], [f"{TEXTS}/GFDL-1.3", "4"], [f"{TEXTS}/GPL-3", "12"]),
}


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)}: {done.stderr.strip()}")
    return done.stdout


def build(folder: Path, name: str, command: list[str]) -> float:
    """Returns the seconds that it took."""
    start = time.perf_counter()
    run(folder, *command, "-o", name)
    return time.perf_counter() - start


def time_builds(folder: Path, names: list[str], words: list[str], rounds: int) -> dict[str, list[float]]:
    """The builds take turns, and must all print what the first does."""
    expected = measure([f"./{names[0]}", *words], folder).output
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for number in range(rounds):
        for name in reversed(names) if number % 2 else names:
            usage = measure([f"./{name}", *words], folder)
            if usage.output != expected:
                raise SystemExit(f"{name}: its output differs from that of {names[0]}")
            seconds[name].append(usage.wall)
    return seconds
