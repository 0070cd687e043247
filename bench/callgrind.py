"""Reads callgrind's files. As a program, prints one's totals as JSON."""

import collections
import json
import re
import sys
from pathlib import Path


def read_totals(path: Path) -> dict[str, dict[str, int]]:
    """By function: its calls, and its own and total instructions. The last is right only if it does not recur."""
    names: dict[str, str] = {}
    totals: dict[str, dict[str, int]] = collections.defaultdict(lambda: {"calls": 0, "instructions": 0, "total_instructions": 0})
    positions, function, callee, is_call = 1, "", "", False
    for line in path.read_text().splitlines():
        if line.startswith("positions:"):
            positions = len(line.split()) - 1
        elif named := re.match(r"(c?fn)=\((\d+)\)(?: (.*))?", line):
            name = names.setdefault(named[2], named[3])
            function, callee = (name, callee) if named[1] == "fn" else (function, name)
        elif line.startswith("calls="):
            totals[callee]["calls"] += int(line[len("calls="):].split()[0])
            is_call = True
        elif re.match(r"[-+*\d]", line) and len(line.split()) > positions:
            cost = int(line.split()[positions])
            totals[function]["total_instructions"] += cost
            totals[function]["instructions"] += 0 if is_call else cost
            is_call = False
    return totals


if __name__ == "__main__":
    print(json.dumps(read_totals(Path(sys.argv[1]))))
