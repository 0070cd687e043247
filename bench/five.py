"""The five workloads that the benchmarks share."""

import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def prepare_workloads(folder: Path, times: int) -> dict[str, list[str]]:
    """Each does its work `times` over, in one process."""
    shutil.copytree(HERE / "workloads", folder, dirs_exist_ok=True)
    (folder / "text.txt").write_bytes(subprocess.check_output(["lua5.4", "gentext.lua"], cwd=folder))
    (folder / "gen.c").write_bytes(subprocess.check_output(["lua5.4", "genc.lua", str(9 * times)], cwd=folder))
    for name, separator in ("bench.lua", "\n"), ("bench.py", "\n"), ("bench.sql", "\n.open :memory:\n"):
        (folder / name).write_text(separator.join([(folder / name).read_text()] * times))
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return {
        "lua": ["lua5.4", "bench.lua"],
        "sqlite": ["sqlite3", "-batch", ":memory:", ".read bench.sql"],
        "python": ["/usr/bin/python3", "-S", "bench.py"],
        "xz": ["xz", "-6", "-T1", "-c", *["text.txt"] * times],
        "cc1": [cc1, "-quiet", "-nostdinc", "-O2", "-frandom-seed=1", "gen.c", "-o", "-"],
    }
