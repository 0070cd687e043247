#!/usr/bin/python3
"""Prints each labelled branch of textual IR that ran, with the counts that LLVM's profile gave it."""

import re
import sys

text = sys.stdin.read()
nodes = {name: re.findall(r"i32 (\d+)", body) for name, body in re.findall(r"^(!\d+) = !\{(.*)\}", text, re.M)}
for line in re.findall(r"^ *br i1 .*", text, re.M):
    weights, label = re.search(r"!prof (!\d+)", line), re.search(r"!branch_unique_num (!\d+)", line)
    if weights and label:
        print(*nodes[label[1]], *nodes[weights[1]])
