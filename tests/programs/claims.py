#!/usr/bin/env python3
"""Writes small files that claim huge sizes, with correct checksums, into the current folder."""
import pathlib
import struct
import subprocess
import zlib


def numbers(*values: int) -> bytes:
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def section(tag: bytes, payload: bytes, size: int = 0) -> bytes:
    header = tag + struct.pack("<II", size or len(payload), zlib.crc32(payload))
    return header + struct.pack("<I", zlib.crc32(header)) + payload


def trace(*sections: bytes) -> bytes:
    body = [section(b"HEAD", numbers(15)), section(b"THRD", numbers(1, 0, 0)), *sections]
    return b"\x89BOUGH\r\n\1\0\0\0" + b"".join(body) + section(b"DONE", numbers(len(body), 0, 0, 0))


def zeros(size: int) -> bytes:
    return b"\1" + subprocess.check_output(["zstd", "-c", f"--stream-size={size}"], input=bytes(size))


def claim(size: int) -> bytes:
    """A zstd frame that states its size and holds nothing."""
    return b"\1\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", size) + b"\1\0\0"


def profile(body: bytes) -> bytes:
    return b"\x89BOPRF\r\n" + struct.pack("<II", 1, zlib.crc32(body)) + body


def one_branch(nodes: int = 1, kind: int = 0, codes: bytes = b"\0\0") -> bytes:
    last = nodes - 1
    return trace(section(b"SITE", numbers(0, 0x20, 0, kind, 1, 2, 0, 0)),
                 section(b"EDGE", numbers(last, 0, 2 * last, 0, 1, 1, 1, 0)),
                 section(b"CHNK", numbers(1, 0, 0, 1, 1, last, 0) + codes))


BT9 = "BT9_SPA_TRACE_FORMAT\ntotal_instruction_count: 1\nbranch_instruction_count: 1\nBT9_NODES\nNODE 0 0 - 0 0\n"
for name, content in {
    "claims-section": trace(section(b"SITE", b"", 255 << 20)),
    "claims-table": trace(section(b"SITE", claim(255 << 20))),
    "claims-tables": trace(*[section(b"SITE", zeros(7 * 149000))] * 200),
    "claims-codes": one_branch(codes=claim(1 << 40)),
    "claims-strings": trace(section(b"POSN", numbers(0, (1 << 26) - 1))),
    "claims-sbbt": b"SBBT\n\1\0\0" + struct.pack("<QQQQ", 1 << 62, 1 << 61, 0x10801, 0x20001),
    "claims-bt9": (BT9 + "NODE 67108863 0x10 - 0 4 class: JMP+DIR+CND\n").encode(),
    "profile-body": profile(claim(1 << 30)),
    "profile-files": profile(numbers(0, 8, 1 << 62)),
    "far-node": one_branch(nodes=1 << 27),
    "conditional-mark": one_branch(kind=3),
    "untaken-mark": trace(section(b"SITE", numbers(0, 0, 0, 6, 2, 0, 0, 0, 0x20, 0, 0, 1, 2, 0, 0)),
                          section(b"EDGE", numbers(0, 0, 0, 0, 2, 0, 0, 9, 1, 0)),
                          section(b"CHNK", numbers(1, 0, 0, 2, 2, 0, 0, 0, 0, 0))),
}.items():
    pathlib.Path(name).write_bytes(content)
