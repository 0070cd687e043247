#!/usr/bin/env python3
"""unpack.py FILE...: stores the packed parts of traces and profiles raw, where a fuzzer can change
them. Sizes and checksums are left wrong, since the harnesses mend them."""
import pathlib
import struct
import subprocess
import sys

PACKED = b"\x01\x28\xb5\x2f\xfd"


def unpacked(payload: bytes) -> bytes:
    before, found, after = payload.partition(PACKED)
    run = subprocess.run(["zstd", "-dcq"], input=found[1:] + after, capture_output=True) if found else None
    return before + b"\0" + run.stdout if run and run.returncode == 0 else payload


for path in map(pathlib.Path, sys.argv[1:]):
    data = path.read_bytes()
    if data.startswith(b"\x89BOPRF"):
        path.write_bytes(unpacked(data))
        continue
    result, offset = data[:12], 12
    while offset < len(data):
        (size,) = struct.unpack_from("<I", data, offset + 4)
        result += data[offset : offset + 16] + unpacked(data[offset + 16 : offset + 16 + size])
        offset += 16 + size
    path.write_bytes(result)
