"""Usage: callgrind_totals.py FILE. Prints, as JSON by function, a callgrind file's own and total
instructions and its calls. Totals are of functions that do not recur."""

import collections
import json
import re
import sys

names = {}
totals = collections.defaultdict(lambda: {"calls": 0, "instructions": 0, "total_instructions": 0})
is_call = False
for line in open(sys.argv[1]):
    if line.startswith("positions:"):
        positions = len(line.split()) - 1
    elif named := re.match(r"(c?fn)=\((\d+)\)(?: (.*))?", line):
        name = names.setdefault(named[2], named[3])
        if named[1] == "fn":
            function = name
        else:
            callee = name
    elif line.startswith("calls="):
        totals[callee]["calls"] += int(line[6:].split()[0])
        is_call = True
    elif re.match(r"[-+*\d]", line) and len(line.split()) > positions:
        cost = int(line.split()[positions])
        totals[function]["total_instructions"] += cost
        totals[function]["instructions"] += 0 if is_call else cost
        is_call = False
print(json.dumps(totals))
